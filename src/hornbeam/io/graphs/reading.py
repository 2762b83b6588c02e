"""`hornbeam.read`, which every function that takes a graph calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, NODE, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.graphs.options import ReadArguments, ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.sources import flatten, is_path, node_tables
from hornbeam.runtime.errors import HornbeamError, did_you_mean, require
from hornbeam.runtime.messages import counted, notice


def read(
    *sources: Any,
    nodes: Any = None,
    show: str | Sequence[str] | None = None,
    source_rows: bool = True,
    **options: Unpack[ReadArguments],
) -> Graph:
    """Read one graph from any number of sources.

    Args:
        sources: Paths, database URLs, mappings, Polars or pandas frames, NetworkX graphs, iterables of
            triples, `Graph`s, or lists of these. A folder stands for its Parquet files.
        nodes: A table of nodes with labels and attributes, as a path or a frame, or a list of such tables.
        show: The attributes that name nodes in findings and pages. A node takes the first that it has.
        source_rows: Remember each fact's file and row, for findings. It takes 20 bytes a fact.
        columns: The subject, relation and object columns, by name or by position from 1.
        header: Whether tables have a header. By default the usual column names make one.
        encoding: The encoding of text files; UTF-8 by default.
        skip_bad_rows: List malformed rows in a notice and go on, where they would be an error.
        default_relation: The relation of the rows that have none.
        null: Words such as `n/a` that stand for no value.
        base: What RDF's relative IRIs are resolved against.
        separator: The character between cells, or `tab` or `space`. By default it is detected.
        lenient: Take RDF whose IRIs or language tags are invalid.
        edge_properties: Whether to keep the properties of edges.
    """
    require(bool(sources) or nodes is not None, "Name a graph to read, or a table of nodes with `nodes=`.")
    parts, tables = list(flatten(sources)), node_tables(nodes)
    if len(parts) == 1 and isinstance(parts[0], Graph) and not tables:
        return _showing(parts[0], show)
    reader, files = Reader(ReadOptions(**options)), [str(part) for part in parts + tables if is_path(part)]
    facts, notation, _ = reader.read(parts, tables)
    if facts.is_empty() and files and not reader.denied_rows:
        raise HornbeamError(f"There are no facts in {', '.join(files)}. Check that the rows were saved.")
    if not source_rows:
        reader.origins.clear()  # Memory peaks while the facts are indexed.
    graph = Graph.from_facts(facts, replace(notation, origins=tuple(reader.origins)))
    respellings = graph.notation.spellings.select(~pl.struct(FACT_COLUMNS).is_first_distinct()).to_series()
    parallel = len(graph.edge_properties) - graph.edge_properties.n_unique(TRIPLE)
    if duplicates := int((facts["kind"] != NODE).sum()) - len(graph) - int(respellings.sum()) - parallel:
        notice(f"Dropped {counted(duplicates, 'duplicate')}: a repeated fact counts once.")
    return _showing(graph, show)


def _showing(graph: Graph, show: str | Sequence[str] | None) -> Graph:
    names = (show,) if isinstance(show, str) else tuple(show or ())
    for name in names:
        if name not in graph.attributes:
            advice = did_you_mean(name, graph.attributes) or " `hornbeam info` lists them."
            raise HornbeamError(f'`show=` names "{name}", and the graph has no such attribute.{advice}')
    return replace(graph, notation=replace(graph.notation, shown=names)) if names else graph


def read_facts(*sources: Any, nodes: Any = None, **options: Unpack[ReadArguments]) -> pl.DataFrame:
    """What `read` would index: the text columns `subject relation object kind`, in the order of the input.

    `properties` follows if some edge has any. Duplicates stay, and a header alone gives no rows.
    """
    return Reader(ReadOptions(**options)).read_as_text(sources, nodes).facts
