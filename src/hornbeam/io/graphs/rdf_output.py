"""Writing facts as RDF."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from io import BytesIO
from itertools import chain, count
from typing import Any
from urllib.parse import quote

import polars as pl
import pyoxigraph as ox

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NODE, PROPERTIES, TRIPLE
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.iris import BLANK, EVIDENT_IRI, RDF_REIFIES, RDF_TYPE
from hornbeam.graph.values import TAGGED_TEXT, UNKNOWN, Value, datatype_of
from hornbeam.io.files import RDF_FORMATS, PathLike, ending_of
from hornbeam.io.graphs.scopes import blank_nodes
from hornbeam.io.streams import output_stream
from hornbeam.rules.syntax import LOCAL
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

_FACTS_AT_ONCE = 1 << 18


def checked_base(base: str | None) -> str | None:
    if base is not None and _iri(base) is None:
        raise HornbeamError(f'`base="{base}"` is not an IRI like http://example.org/.')
    return base


def rdf_namer(
    path: PathLike, base: str | None, schemes: Collection[str], doubtful: list[str]
) -> Callable[..., Any]:
    """A function from a name to its IRI or blank node. Those that only may be IRIs go in `doubtful`."""
    prefix = base if base is None or base.endswith(("/", "#", ":", "=", "_")) else base + "/"

    @cache
    def term(name: str, may_be_blank: bool = True) -> Any:
        if may_be_blank and name.startswith(BLANK):
            with suppress(ValueError):
                return ox.BlankNode(name.removeprefix(BLANK))
        is_meant = re.match(EVIDENT_IRI, name) or name.partition(":")[0] in schemes
        # Without a base, the whole graph must consist of IRIs, so such a name is likely one too.
        if (is_meant or base is None) and (iri := _iri(name)) is not None:
            if not is_meant:
                doubtful.append(name)
            return iri
        remedy = 'Give the IRI to put before such names, as in `base="http://example.org/"`.'
        require(prefix is not None, f'{path}: RDF names are IRIs, and "{name[:80]}" is not one. {remedy}')
        return ox.NamedNode(f"{prefix}{quote(name, safe='')}")

    return term


def write_rdf(
    facts: pl.DataFrame,
    path: PathLike,
    base: str | None,
    schemes: Collection[str],
    prefixes: Mapping[str, str],
) -> None:
    """A name with one of the `schemes` is an IRI, even if it does not look like one."""
    base = checked_base(base)
    held = facts.select(FACT_COLUMNS).filter(~pl.col("kind").is_in([NODE, UNKNOWN]))
    annotations = _annotations(facts, path, base)
    if len(annotations):
        held = held.unique(maintain_order=True)
    doubtful: list[str] = []
    term = rdf_namer(path, base, schemes, doubtful)

    def spelled(names: pl.Series, may_be_blank: bool = True) -> pl.Series:
        distinct = names.drop_nulls().unique(maintain_order=True)
        texts = [str(term(name, may_be_blank)) for name in distinct]
        return names.replace_strict(distinct, texts, default=None, return_dtype=pl.String)

    def lines(part: pl.DataFrame) -> bytes:
        """As N-Triples. Each name is spelled once, and not once for each of its facts."""
        subjects, relations, targets, kinds = part.cast(pl.String)
        is_value, relations = ~kinds.is_in([EDGE, LABEL]), relations.set(kinds == LABEL, RDF_TYPE)
        ends = [spelled(subjects), spelled(relations, False), spelled(targets.set(is_value, None))]
        if is_value.any():
            values = [
                str(rdf_literal(*value)) for value in part.filter(is_value)["object", "kind"].iter_rows()
            ]
            ends[2].scatter(is_value.arg_true(), values)
        table = pl.DataFrame(ends).with_columns(end=pl.lit("."))
        table.write_csv(text := BytesIO(), include_header=False, separator=" ", quote_style="never")
        return text.getvalue()

    def annotating() -> Iterator[ox.Triple]:
        taken, last = blank_nodes(held), None
        reifiers = (ox.BlankNode(f"edge-{n}") for n in count(1) if f"{BLANK}edge-{n}" not in taken)
        for row, subject, relation, target, name, kind, text in annotations.iter_rows():
            if row != last:
                last, reifier = row, next(reifiers)
                edge = ox.Triple(term(subject), term(relation, False), term(target))
                yield ox.Triple(reifier, ox.NamedNode(RDF_REIFIES), edge)
            yield ox.Triple(reifier, term(name, False), rdf_literal(text, kind))

    with output_stream(path) as stream:
        syntax = getattr(ox.RdfFormat, RDF_FORMATS[ending_of(path)])
        texts = map(lines, held.iter_slices(_FACTS_AT_ONCE))
        if syntax in (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS):
            stream.writelines(texts)  # Then only the annotations are left.
        triples = chain.from_iterable(ox.parse(text, ox.RdfFormat.N_TRIPLES, lenient=True) for text in texts)
        ox.serialize(
            chain(triples, annotating() if len(annotations) else ()),
            stream,
            syntax,
            prefixes={name: iri for name, iri in prefixes.items() if _iri(iri) and iri != LOCAL},
        )
    if doubtful:
        notice(
            f'{path}: took {counted(len(doubtful), "name")} such as "{doubtful[0][:80]}" for IRIs. '
            "With `base=`, they are written under it."
        )
    for kind, what in ((NODE, "node"), (UNKNOWN, "unknown value")):
        if number := int((facts["kind"] == kind).sum()):
            reason = " with no fact" if kind == NODE else ""
            notice(f"{path}: left out {counted(number, what)}{reason}, which RDF cannot hold. A table can.")


def _annotations(facts: pl.DataFrame, path: PathLike, base: str | None) -> pl.DataFrame:
    """`row subject relation object name kind text` for each value of an edge property that RDF can name."""
    if PROPERTIES not in facts.columns:
        return pl.DataFrame()
    values = unpacked(facts[PROPERTIES])
    if base is None and (unnamed := [name for name in values["name"].unique().sort() if _iri(name) is None]):
        notice(
            f"{path}: left out the edge properties {', '.join(unnamed[:12])}. With `base=`, they get IRIs."
        )
        values = values.remove(pl.col("name").is_in(unnamed))
    if len(values):
        notice(f"{path}: edge properties are RDF 1.2 annotations, which a parser of RDF 1.1 refuses.")
    return pl.concat([values[["row"]], facts[TRIPLE][values["row"]], values.drop("row")], how="horizontal")


def _iri(name: str) -> ox.NamedNode | None:
    try:
        return ox.NamedNode(name)
    except ValueError:
        return None


def rdf_literal(text: str, kind: str) -> ox.Literal:
    try:
        if kind.startswith(TAGGED_TEXT):
            language, _, direction = kind.removeprefix(TAGGED_TEXT).partition("--")
            base_direction = ox.BaseDirection(direction) if direction else None
            return ox.Literal(text, language=language, direction=base_direction)
        return ox.Literal(text, datatype=ox.NamedNode(datatype_of(Value(kind, text))))
    except ValueError as error:
        message = f'RDF has no values of the kind "{kind}" ({error}). Write a table instead.'
        raise HornbeamError(message) from None
