"""The fields that hold the names, attributes and labels of a kind of node."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from hornbeam.deduplication.columns import DESCRIBING, NAMING, text_columns
from hornbeam.deduplication.dependence import GIVEN_NAME
from hornbeam.deduplication.fields import Field, Role, pairs_of, positions_of, set_field
from hornbeam.deduplication.words import index_texts, plain
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.runtime.arrays import Ints, run_starts

_SOME_NAME, _PART_OF_NAME = re.compile(r"(?i)(?:name|title)$"), re.compile(r"(?i)last|sur|family|middle")
_SAMPLE, _PROSE_WORDS, _MANY_VALUES = 1000, 14, 2.5


def value_fields(graph: Graph, nodes: Ints, labels_are_names: bool) -> list[Field]:
    """Names come first, then other texts by their variety, then sets. Nodes are numbered by position."""
    positions, count = positions_of(graph, nodes), len(nodes)
    tables = text_columns(graph, positions, labels_are_names)
    for name in _parts_of_others(tables, count):
        del tables[name]
    names = _naming(tables)
    for name in names[:1]:
        aliases = [
            _aliases(tables[name], table) for other, table in tables.items() if DESCRIBING.search(other)
        ]
        tables[name] = pl.concat([tables[name], *aliases]).sort("node", maintain_order=True)
    fields = [_field(name, tables.pop(name), name in names, count) for name in list(tables)]
    owners, labels = pairs_of(graph, graph.type_arc, positions)
    if not labels_are_names and len(np.unique(labels)) > 1:
        fields.append(set_field("labels", Role.TERMS, owners, labels, count))
    return _with_copies(sorted(fields, key=lambda field: (field.role.value, -len(field.bags.weights))))


def _naming(tables: dict[str, pl.DataFrame]) -> list[str]:
    """The columns that name a node. Without a plain `name`, one such as `productName` may, if it varies."""
    others = (
        name
        for name, table in tables.items()
        if _SOME_NAME.search(name)
        and not (GIVEN_NAME.search(name) or _PART_OF_NAME.search(name))
        and table["plain"].n_unique() > len(table) / 3
    )
    return [name for name in tables if NAMING.search(name)] or sorted(
        others, key=lambda name: -tables[name]["plain"].n_unique()
    )[:1]


def _parts_of_others(tables: dict[str, pl.DataFrame], count: int) -> set[str]:
    """The columns that make up another, as a given name and a surname do a name. They would count twice.

    Words that most nodes have are ignored, so a URL that ends in the node's name is such a column too.
    """
    step, words = max(count // _SAMPLE, 1), {}
    for name, table in tables.items():
        rows = table.filter(pl.col("node") % step == 0)["node", "plain"].iter_rows()
        held = {(node, word) for node, text in rows for word in text.split()}
        counts, most = Counter(word for _, word in held), max(len({node for node, _ in held}) / 2, 10)
        words[name] = {(node, word) for node, word in held if counts[word] <= most}
    parts: set[str] = set()
    for whole in sorted(words, key=lambda name: (not NAMING.search(name), -len(words[name]))):
        others = words.keys() - parts - {whole} if whole not in parts else set()
        inner = {name for name in others if len(words[name] & words[whole]) >= max(0.8 * len(words[name]), 1)}
        if len(set().union(*(words[name] for name in inner))) >= 0.6 * len(words[whole]):
            parts |= inner
    return parts


def _aliases(names: pl.DataFrame, descriptions: pl.DataFrame) -> pl.DataFrame:
    """The first longer form of a node's name in its description: `Ada Alder` for the node `Alder`."""
    text = pl.col("text")
    phrases = text.str.extract_all(r"\p{Lu}[\pL.'\u2019-]*(?: (?:of |to )?\p{Lu}[\pL'\u2019-]*)+")
    found = descriptions.select("node", phrases).explode("text").drop_nulls().with_columns(plain=plain(text))
    found = found.join(names["node", "plain"], "node", maintain_order="left")
    alias, name = (pl.col(side).str.strip_prefix("the ").str.split(" ") for side in ("plain", "plain_right"))
    is_longer = (name.list.set_difference(alias).list.len() == 0) & (alias.list.len() > name.list.len())
    return found.filter(is_longer).drop("plain_right").unique("node", keep="first", maintain_order=True)


def _field(name: str, table: pl.DataFrame, is_name: bool, count: int) -> Field:
    firsts = table.filter(run_starts(table["node"].to_numpy()))
    is_prose = table["plain"].str.count_matches(" ").sum() > _PROSE_WORDS * len(table)
    if not is_name and (is_prose or len(table) > _MANY_VALUES * len(firsts)):
        terms = table.select("node", pl.col("plain").str.split(" ")).explode("plain") if is_prose else table
        return set_field(
            name, Role.TERMS, terms["node"].to_numpy(), Names.numbered(terms["plain"])[1][0], count
        )
    index, held, words = index_texts(table, count)
    shown = pl.repeat(None, count, dtype=pl.String, eager=True).scatter(firsts["node"], firsts["text"])
    return Field(
        name,
        Role.NAME if is_name else Role.VALUE,
        held,
        index.bags,
        index,
        words,
        shown,
        _is_sequence(table["plain"]),
    )


def _is_sequence(texts: pl.Series) -> bool:
    """Whether these are codes or times that seldom repeat, and often lie within two edits of the next."""
    texts = texts.sort()
    places = np.arange(0, len(texts) - 1, max(len(texts) // _SAMPLE, 1))
    these, following = texts.gather(places), texts.gather(places + 1)
    distances = process.cpdist(these.to_list(), following.to_list(), scorer=OSA.distance, score_cutoff=2)
    is_near = (distances > 0) & (distances <= 2) & these.str.contains(r"\d").to_numpy()
    return len(places) >= 10 and bool(is_near.mean() > max(0.3, 10 * (distances == 0).mean()))


def _with_copies(fields: list[Field]) -> list[Field]:
    forms = [field.first_forms for field in fields if field.texts is not None]
    if len(forms) < 2:
        return fields
    has_several = pl.sum_horizontal(pl.all() >= 0) > 1
    copies = pl.DataFrame(forms).select(
        pl.when(has_several).then(pl.len().over(pl.struct(pl.all()))).otherwise(0)
    )
    return [replace(fields[0], copies=copies.to_series().to_numpy().astype(np.int32)), *fields[1:]]
