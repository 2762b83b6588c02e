"""The names and attribute values of a kind of node, as tables `node text plain`."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.deduplication.fields import pairs_of
from hornbeam.deduplication.words import last_part, plain, plain_name
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import NUMBER, UNKNOWN
from hornbeam.runtime.arrays import Ints

NAMING = re.compile(r"(?i)(?:^|[/#:])(?:(?:own|full|display|pref)[_ ]?)?(?:name|title|label)$")
DESCRIBING = re.compile(r"(?i)(?:^|[/#:])(?:description|abstract|comment|summary)$")
_BOOKKEEPING = re.compile(
    r"(?i)(?:^|[/#:])(?:degree|frequency|pagerank|(?:source|chunk|text_unit)(?:_?ids?)?"
    r"|(?:last_?|date_?)?(?:created|updated|modified|imported)(?:_?(?:at|on|date))?)$"
)
"""Attributes of the record and not of the thing, in which duplicates differ as a rule."""
_KEY = r"^\S*\d\S*$|^\w+ ?\d+$|^\w+/"
_MOST_ATTRIBUTES = 40
_NO_VALUE = ["", "n a", "null", "none", "nan", "unknown"]


def text_columns(graph: Graph, positions: Ints, labels_are_names: bool) -> dict[str, pl.DataFrame]:
    """Each is sorted by node. A node's own name is left out if it is a key, or if another column names it."""
    text, nodes = pl.col("text"), np.flatnonzero(positions >= 0)
    tables = dict(_attributes(graph, positions))
    if labels_are_names:
        owners, labels = pairs_of(graph, graph.type_arc, positions)
        table = pl.DataFrame({"node": owners, "text": graph.labels.decode(labels)})
        tables["label"] = table.with_columns(plain=plain(text))
    if not any(NAMING.search(name) and len(table) > 0.8 * len(nodes) for name, table in tables.items()):
        own = pl.DataFrame({"node": positions[nodes], "text": graph.nodes.decode(nodes)})
        own = own.remove(text.str.starts_with("_:")).with_columns(last_part(text))
        if own["text"].str.contains(_KEY).sum() < 0.6 * len(own):
            tables["own name" if "name" in tables else "name"] = own.with_columns(plain=plain_name(text))
    tables = {name: table.remove(pl.col("plain").is_in(_NO_VALUE)) for name, table in tables.items()}
    return {name: table for name, table in tables.items() if table["node"].n_unique() > 1}


def _attributes(graph: Graph, positions: Ints) -> Iterator[tuple[str, pl.DataFrame]]:
    arcs = {name: graph.attribute_arc(number) for number, name in enumerate(graph.attributes)}
    pairs = {
        name: pairs_of(graph, arc, positions) for name, arc in arcs.items() if not _BOOKKEEPING.search(name)
    }
    text, kind = pl.col("text"), pl.col("kind")
    # A fraction is cut to six digits, since copies of a measurement are seldom rounded alike.
    rounded = text.cast(pl.Float64, strict=False).round_sig_figs(6).cast(pl.String)
    number = pl.when(text.str.contains(".", literal=True)).then(rounded).otherwise(text)
    for name in sorted(pairs, key=lambda name: -len(pairs[name][0]))[:_MOST_ATTRIBUTES]:
        owners, values = pairs[name]
        if len(values) and (NAMING.search(name) or (values != values[0]).any()):
            table = graph.values.decode(values).with_columns(node=owners).filter(kind != UNKNOWN)
            if not _is_serial(table["text"]):
                yield (
                    name,
                    table.select(
                        "node", text, plain=pl.when(kind == NUMBER).then(number).otherwise(plain(text))
                    ),
                )


def _is_serial(texts: pl.Series) -> bool:
    """Whether these are row numbers or UUIDs, which differ between duplicates as between all nodes."""
    if texts.n_unique() < len(texts):
        return False
    if texts.str.contains(r"(?i)^[0-9a-f-]{24,}$").all():
        return True
    numbers = texts.str.extract(r"^\D{0,10}(\d{1,15})$").cast(pl.Int64, strict=False)
    return len(texts) >= 10 and not numbers.has_nulls() and np.median(np.diff(numbers.sort().to_numpy())) <= 5
