"""A summary of a graph, with the signs of a badly made one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from hornbeam.graph.columns import PROPERTIES
from hornbeam.graph.datatypes import are_ill_typed
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.values import TAGGED_TEXT, TEXT, UNKNOWN, XSD
from hornbeam.io.notebook import tables_html
from hornbeam.rules.syntax import quoted
from hornbeam.runtime.messages import counted

_ROWS_SHOWN, _EXAMPLES = 15, 3
_PLACEHOLDERS = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "\\n", "#ref!", "#value!", "#name?"]
_GARBLED = "\ufffd|[\u00c2\u00c3][\u0080-\u00bf]|\u00e2\u20ac"


@dataclass(frozen=True, eq=False)
class GraphInfo:
    """What `hornbeam.info` returns. Printing it gives the report."""

    nodes: int
    edges: int
    relations: pl.DataFrame
    """`relation edges subjects objects`, largest first."""
    labels: pl.DataFrame
    """`label nodes`, largest first."""
    attributes: pl.DataFrame
    """`attribute values nodes kinds`, largest first."""
    warnings: list[str]
    edge_properties: pl.DataFrame
    """`property relation edges kinds`, largest first."""

    def _sizes(self) -> str:
        sizes = {"node": self.nodes, "edge": self.edges, "relation": len(self.relations)}
        sizes |= {"label": len(self.labels), "attribute": len(self.attributes)}
        return ", ".join(counted(size, noun) for noun, size in sizes.items())

    def _repr_html_(self) -> str:
        tables = {"relation": self.relations, "label": self.labels, "attribute": self.attributes}
        tables |= {"edge property": self.edge_properties} if len(self.edge_properties) else {}
        return tables_html(tables, [self._sizes(), *self.warnings])

    def __repr__(self) -> str:
        frames = self.relations, self.labels, self.attributes, self.edge_properties
        tables = [_table(frame) for frame in frames if len(frame)]
        verdict = "\n".join(f"Warning: {warning}" for warning in self.warnings) or "Nothing looks wrong."
        return "\n\n".join([self._sizes(), *tables, verdict])


def _table(frame: pl.DataFrame) -> str:
    columns = []
    for column in frame.head(_ROWS_SHOWN):
        numeric = column.dtype.is_numeric()
        cells = [column.name, *(f"{cell:,}" if numeric else _one_line(cell) for cell in column)]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    more = [f"and {len(frame) - _ROWS_SHOWN:,} more"] if len(frame) > _ROWS_SHOWN else []
    return "\n".join(["  ".join(row).rstrip() for row in zip(*columns, strict=True)] + more)


def _one_line(name: str) -> str:
    name = name if name.isprintable() else quoted(name)
    return name if len(name) <= 70 else f"{name[:25]}...{name[-42:]}"


def describe(graph: Graph) -> GraphInfo:
    adjacency, sizes = graph.adjacency, graph.adjacency.sizes

    def ends(labels: range) -> pl.Series:
        return pl.Series([len(adjacency.distinct_sources(label)) for label in labels], dtype=pl.Int64)

    def largest_first(**columns: object) -> pl.DataFrame:
        name, size, *_ = columns
        return pl.DataFrame(columns).sort(size, name, descending=[True, False])

    forward = range(0, graph.type_arc, 2)
    valued = range(graph.attribute_arc(0), len(sizes), 2)
    relations = largest_first(
        relation=graph.relations.series,
        edges=sizes[list(forward)],
        subjects=ends(forward),
        objects=ends(range(1, graph.type_arc, 2)),
    )
    members = np.bincount(adjacency.pairs(graph.type_arc)[1], minlength=len(graph.labels))
    kinds = [graph.values.decode(adjacency.distinct_sources(label + 1))["kind"] for label in valued]
    attributes = largest_first(
        attribute=graph.attributes.series,
        values=sizes[list(valued)],
        nodes=ends(valued),
        kinds=pl.Series([_kinds_text(found) for found in kinds], dtype=pl.String),
    )
    labels = largest_first(label=graph.labels.series, nodes=members)
    warnings = [
        *_shape_warnings(graph),
        *_name_warnings(graph),
        *_kind_warnings(attributes),
        *_literal_warnings(graph),
    ]
    return GraphInfo(
        len(graph.nodes), graph.edge_count, relations, labels, attributes, warnings, _edge_properties(graph)
    )


def _edge_properties(graph: Graph) -> pl.DataFrame:
    values = unpacked(graph.edge_properties[PROPERTIES])
    values = values.with_columns(graph.edge_properties["relation"].gather(values["row"]), property="name")
    found = values.group_by("property", "relation").agg(
        edges=pl.col("row").n_unique(), kinds=pl.col("kind").unique()
    )
    found = found.with_columns(kinds=pl.Series(list(map(_kinds_text, found["kinds"])), dtype=pl.String))
    return found.sort("edges", "property", "relation", descending=[True, False, False])


def _kinds_text(kinds: pl.Series) -> str:
    return ", ".join(sorted({TEXT if kind.startswith(TAGGED_TEXT) else kind for kind in kinds.unique()}))


def _examples(names: pl.Series) -> str:
    return ", ".join(quoted(name[:60]) for name in names.head(_EXAMPLES))


def _shape_warnings(graph: Graph) -> Iterator[str]:
    _, subjects, objects = graph.edges().T
    if not len(subjects):
        yield "There are no edges, and rules are mined from edges."
        return
    degrees = np.bincount(np.concatenate([subjects, objects]), minlength=len(graph.nodes))
    if (
        len(graph.relations) > 10
        and len(graph.relations) > min(len(np.unique(end)) for end in (subjects, objects)) * 2
    ):
        yield "There are far more relations than nodes at one end. Is the order of the columns S,R,O?"
    uses = graph.adjacency.sizes[: graph.type_arc : 2]
    if (degrees[subjects] == 1).all() and len(subjects) > 2 and len(uses) > 1 and uses.min() == 1:
        yield (
            "Each subject is in one edge only, and some relations are too. If this is a table of things, and "
            "not of triples, name its first column id and pass it with `nodes=`."
        )
    elif degrees.max() == 1:
        yield "No two edges share a node, so there are no rules to find."
    if len(loops := subjects[subjects == objects]):
        examples = _examples(graph.nodes.decode(np.unique(loops)))
        yield f"{counted(len(loops), 'edge')} from a node to itself, as at {examples}."
    if len(alone := np.flatnonzero(degrees == 0)):
        examples = _examples(graph.nodes.decode(alone))
        yield f"{counted(len(alone), 'node')} without an edge, such as {examples}."
    # A table need not cover every sort of node, so only the ends of relations that it has a part of count.
    is_listed, is_lacking = np.zeros((2, len(graph.nodes)), np.bool_)
    is_listed[graph.listed_nodes] = True
    for ends in map(graph.adjacency.distinct_sources, range(graph.type_arc if is_listed.any() else 0)):
        is_lacking[ends] |= is_listed[ends].any() & ~is_listed[ends]
    if len(lacking := np.flatnonzero(is_lacking)):
        examples = _examples(graph.nodes.decode(lacking))
        yield f"The table of nodes lacks {counted(len(lacking), 'node')} that edges name: {examples}."


def _name_warnings(graph: Graph) -> Iterator[str]:
    groups = {"node": graph.nodes, "relation": graph.relations, "label": graph.labels}
    for noun, names in (groups | {"attribute": graph.attributes}).items():
        if len(twins := _near_twins(names)):
            yield (
                f"{counted(len(twins), noun + ' name')} spelled in several ways, which count as different: "
                + "; ".join(_examples(spellings) for spellings in twins.head(_EXAMPLES))
                + "."
            )
        series = names.series
        if len(odd := series.filter(series.str.to_lowercase().is_in(_PLACEHOLDERS))):
            yield f"{_examples(odd)} may stand for a missing value, but is read as one {noun} like any other."
        if len(odd := series.filter(series.str.contains(_GARBLED))):
            yield f"{counted(len(odd), noun + ' name')} garbled by a wrong encoding: {_examples(odd)}."


def _near_twins(names: Names) -> pl.Series:
    """Groups of names that differ only in case, spacing, invisible characters, brackets, quotes or `.0`."""
    name = pl.col("name")
    key = name.str.to_lowercase().str.replace_all(r"""^[<"']|[>"']$|\.0$|\p{Cf}""", "")
    key = key.str.replace_all(r"[\s_]+", " ")
    twins = names.series.to_frame("name").with_columns(key=key).filter(pl.col("key").is_duplicated())
    return twins.group_by("key").agg(name.sort()).sort("key")["name"]


def _kind_warnings(attributes: pl.DataFrame) -> Iterator[str]:
    mixed = [name for name, _, _, kinds in attributes.rows() if len(set(kinds.split(", ")) - {UNKNOWN}) > 1]
    if mixed:
        examples = _examples(pl.Series(mixed))
        yield f"{counted(len(mixed), 'attribute')} with values of several kinds: {examples}."


def _literal_warnings(graph: Graph) -> Iterator[str]:
    spellings = graph.notation.spellings.select(kind="datatype", text="written")
    written = pl.concat([graph.values.decode(np.arange(len(graph.values))), spellings])
    written = written.filter(pl.col("kind").str.starts_with(XSD)).unique().sort("kind", "text")
    for (datatype,), values in written.partition_by("kind", as_dict=True).items():
        if len(wrong := values["text"].filter(are_ill_typed(str(datatype), values["text"]))):
            name = str(datatype).replace(XSD, "xsd:")
            yield f"{counted(len(wrong), 'literal')} that {name} does not allow: {_examples(wrong)}."
