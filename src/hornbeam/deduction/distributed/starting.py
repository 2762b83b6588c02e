"""Deducing on a Dask cluster."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.backend import ChaseInputs
from hornbeam.deduction.distributed.chase import TeamChase
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.distributed.stored_graph import StoredGraph, updated
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import Notation
from hornbeam.io.files import PathLike, check_input
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.graphs.reading import read
from hornbeam.io.sources import is_folder, is_path, node_tables
from hornbeam.io.tables.parquet import parquet_files
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.errors import require


@dataclass(frozen=True)
class ParquetFolder:
    """A graph that the workers read themselves: every `.parquet` file in and below a folder.

    The other fields are those of `read`. A table of nodes may be such a folder too.
    """

    path: PathLike
    nodes: Any = None
    columns: str | Sequence[str | int] | None = None
    skip_bad_rows: bool = False
    default_relation: str | None = None
    null: str | Sequence[str] | None = None


def chase_on_cluster(
    cluster: Cluster,
    graph: Graph | ParquetFolder,
    rules: Sequence[Rule],
    predictors: Mapping[str, Any] | None,
    max_facts: int | None,
    threads: int | None,
    partition: str | None,
    quiet: bool = False,
) -> TeamChase:
    if isinstance(graph, ParquetFolder):
        options = dict(vars(graph))
        path, nodes = options.pop("path"), options.pop("nodes")
        share = _folder_share(path, nodes, ReadOptions(**options))
        stamps, notation = _stamps(path, nodes), Notation(null_words=frozenset(share.options.null_words))

        def read_again() -> Graph:
            require(_stamps(path, nodes) == stamps, f"{path} or its nodes have changed since they were read.")
            return read(path, nodes=nodes, source_rows=False, **options)

        stored = StoredGraph(read_again)
    else:
        share, stored, notation = Share.of(graph), StoredGraph(lambda: graph), graph.notation
    bound = attached(predictors, stored.current, threads)
    with ExitStack() as resources:
        team = resources.enter_context(cluster.team())
        chase = TeamChase(team, share, stored, rules, bound, max_facts, partition, notation)
        chase.run(quiet)
        chase.resources.push(resources.pop_all())
        return chase


def graph_for_cluster(source: Any) -> Graph | ParquetFolder:
    """Workers read a folder, and the client reads anything else."""
    if isinstance(source, ParquetFolder):
        return source
    return ParquetFolder(source) if is_folder(source) else read(source)


def store_on_cluster(
    cluster: Cluster, partition: str | None, inputs: ChaseInputs, add: pl.DataFrame, remove: pl.DataFrame
) -> TeamChase:
    """A store's chase. The two tables are its journal."""
    graph = updated(inputs.graph, add, remove) if len(add) or len(remove) else inputs.graph
    return chase_on_cluster(cluster, graph, *inputs[1:], None, partition, quiet=True)


def _stamps(path: PathLike, nodes: Any) -> list[tuple[Path, int, int]]:
    """Each input file, with its size and the time of its last change."""
    places = [place for place in (path, *node_tables(nodes)) if is_path(place)]
    files = [file for k in places for file in (parquet_files(k) if is_folder(k) else [check_input(k)])]
    return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _folder_share(path: PathLike, nodes: Any, options: ReadOptions) -> Share:
    """The workers read the folders, and the client reads any other table of nodes."""
    tables = node_tables(nodes)
    return Share(
        facts=Reader(options).read([], [table for table in tables if not is_folder(table)]).facts,
        files=parquet_files(path),
        node_files=[file for table in tables if is_folder(table) for file in parquet_files(table)],
        options=options,
    )
