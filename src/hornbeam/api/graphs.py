"""Reading, writing and describing graphs."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from hornbeam.api.graph_info import GraphInfo, describe
from hornbeam.formats.cleaning import plain_edges
from hornbeam.formats.facts import write_facts
from hornbeam.formats.files import FACT_ENDINGS, PathLike, check_output
from hornbeam.formats.networks import facts_network
from hornbeam.formats.sources import Reader, flatten, is_path
from hornbeam.graph import NODE, Graph
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice


def read(
    *sources: Any,
    nodes: Any = None,
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
) -> Graph:
    """Read one graph from any number of sources.

    Args:
        sources: Paths, Polars or pandas frames, NetworkX graphs, iterables of triples, `Graph`s, or lists
            of these.
        nodes: A table of nodes with labels and attributes, as a path or a frame, or a list of such tables.
        columns: The subject, relation and object columns, by name or by position from 1.
        header: Whether tables have a header. By default the usual column names make one.
        encoding: The encoding of text files.
        skip_bad_rows: List malformed rows in a notice and go on, where they would be an error.
    """
    require(bool(sources) or nodes is not None, "Name a file, a frame or some triples to read.")
    parts, tables = list(flatten(sources)), _node_tables(nodes)
    if len(parts) == 1 and isinstance(parts[0], Graph) and not tables:
        return parts[0]
    facts = Reader(columns, header, encoding, skip_bad_rows).read(parts, tables)
    if facts.is_empty() and (files := [str(part) for part in parts + tables if is_path(part)]):
        raise HornbeamError(f"There are no facts in {', '.join(files)}. Check that the rows were saved.")
    graph = Graph.from_facts(facts)
    if duplicates := int((facts["kind"] != NODE).sum()) - len(graph):
        notice(f"Dropped {counted(duplicates, 'duplicate')}: a repeated fact counts once.")
    return graph


def read_facts(
    *sources: Any,
    nodes: Any = None,
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
) -> pl.DataFrame:
    """What `read` would index: the text columns `subject relation object kind`, in the order of the input.

    Duplicates stay, and a header alone gives no rows.
    """
    is_simple = len(sources) == 1 and nodes is None and columns is None and header is None
    if is_simple and (plain := plain_edges(sources[0])) is not None:
        return plain
    reader = Reader(columns, header, encoding, skip_bad_rows)
    return reader.read(flatten(sources), _node_tables(nodes)).cast(pl.String)


def _node_tables(nodes: Any) -> list[Any]:
    return [] if nodes is None else list(flatten([nodes]))


def write(graph: Graph, path: PathLike, base: str | None = None) -> None:
    """Write a graph as `.tsv .csv .parquet .jsonl .xlsx .nt` or `.ttl`, atomically.

    In RDF, `base` is the IRI that goes before each name that is not one.
    """
    check_output(path, FACT_ENDINGS)
    write_facts(read(graph).to_frame(), path, base)


def info(graph: Graph) -> GraphInfo:
    """What a graph holds, and what looks wrong in it."""
    return describe(read(graph))


def to_networkx(graph: Graph) -> Any:
    """The graph as a `networkx.MultiDiGraph`, which `read` turns into the same graph again.

    An edge's key and its `relation` are its relation. A node has its `labels` and its attributes.
    """
    return facts_network(read(graph).to_frame())
