"""Deducing on a Dask cluster."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.distributed.chase import TeamChase
from hornbeam.deduction.distributed.shares import Share
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.graphs.reading import read, read_facts
from hornbeam.io.sources import is_folder, node_tables
from hornbeam.io.tables.parquet import parquet_files
from hornbeam.rules.syntax import Rule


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
    graph: Any,
    rules: Sequence[Rule],
    predictors: Mapping[str, Any] | None,
    max_facts: int | None,
    threads: int | None,
    partition: str | None,
) -> TeamChase:
    graph, notation = ParquetFolder(graph) if is_folder(graph) else graph, None
    if isinstance(graph, ParquetFolder):
        options = dict(vars(graph))
        path, nodes = options.pop("path"), options.pop("nodes")
        share = _folder_share(path, nodes, ReadOptions(**options))
        bound = attached(predictors, cache(lambda: read(path, nodes=nodes, **options)), threads)
    else:
        graph = read(graph)
        share, bound = Share(read_facts([graph])), attached(predictors, graph, threads)
        notation = graph.notation
    with ExitStack() as resources:
        team = resources.enter_context(cluster.team())
        chase = TeamChase(team, share, rules, bound, max_facts, partition, notation)
        chase.resources.push(resources.pop_all())
        return chase


def _folder_share(path: PathLike, nodes: Any, options: ReadOptions) -> Share:
    """The workers read the folders, and the client reads any other table of nodes."""
    tables = node_tables(nodes)
    return Share(
        facts=Reader(options).read([], [table for table in tables if not is_folder(table)]).facts,
        files=parquet_files(path),
        node_files=[file for table in tables if is_folder(table) for file in parquet_files(table)],
        options=options,
    )
