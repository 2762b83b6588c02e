"""Deducing on a Dask cluster."""

import os
import shutil
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.api.deduction import Deduction, as_fact
from hornbeam.api.graphs import read, read_facts
from hornbeam.api.predictors import attached
from hornbeam.cluster.connection import Cluster
from hornbeam.deduction.conflicts import CONFLICT_COLUMNS, find_conflicts
from hornbeam.deduction.distributed.chase import TeamChase
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.feedback import feedback_table
from hornbeam.deduction.proof import Proof
from hornbeam.deduction.why import Miss, prove
from hornbeam.formats.files import PathLike
from hornbeam.formats.sources import flatten, is_path
from hornbeam.rules.printer import format_literal
from hornbeam.rules.syntax import Contradiction, Label, Literal, Predicts, Rule, Same
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted


@dataclass(frozen=True)
class ParquetFolder:
    """A graph that the workers read themselves: every `.parquet` file in and below a folder.

    The other fields are those of `read`. A table of nodes may be such a folder too.
    """

    path: PathLike
    nodes: Any = None
    columns: str | Sequence[str | int] | None = None
    skip_bad_rows: bool = False


def is_folder(source: Any) -> bool:
    return is_path(source) and Path(source).expanduser().is_dir()


def check_output_folder(path: PathLike) -> Path:
    folder = Path(os.path.realpath(Path(path).expanduser()))
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    require(is_free, f"{path} exists, and is not an empty folder. Choose another name.")
    require(folder.parent.is_dir(), f"{path}: the folder {folder.parent} does not exist. Create it first.")
    require(os.access(folder.parent, os.W_OK), f"{path}: the folder {folder.parent} is read-only.")
    return folder


class _Unexplained(Miss):
    def __str__(self) -> str:
        return f"{format_literal(self.fact)} does not follow. A cluster does not look for the nearest miss."


class ClusterDeduction(Deduction):
    """A `Deduction` that lives on the workers, until `close` or the end of a `with` block."""

    def __init__(self, chase: TeamChase, resources: ExitStack) -> None:
        self._team_chase = chase
        self._release = weakref.finalize(self, resources.close)

    def close(self) -> None:
        """Free the workers' memory, and stop the workers that `deduce` started. Fetched tables stay."""
        self._release()

    def iter_facts(self) -> Iterator[pl.DataFrame]:
        yield from self._team_chase.facts()

    def write_parts(self, path: PathLike) -> int:
        """Have the workers write `facts` as a new folder of Parquet files, and return the number of rows."""
        folder = check_output_folder(path)
        temporary = folder.with_name(f".hornbeam-{os.urandom(6).hex()}")
        temporary.mkdir()
        try:
            self._team_chase.write_parts(temporary)
            rows = self._team_chase.size()
            temporary.replace(folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
        return rows

    def count(self, relation: str) -> int:
        return self._team_chase.count(relation)

    @cached_property
    def has_conflicts(self) -> bool:
        return len(self.conflicts) > 0

    @cached_property
    def _conflicts(self) -> tuple[pl.DataFrame, list[Proof]]:
        if (chase := self._team_chase.behind_conflicts()) is None:
            return pl.DataFrame(schema=dict.fromkeys(CONFLICT_COLUMNS, pl.String)), []
        return find_conflicts(chase)

    @property
    def feedback(self) -> pl.DataFrame:
        return feedback_table(self._team_chase.behind_feedback(), self.conflict_proofs)

    def why(self, fact: str | Literal | tuple[str, str, str]) -> Proof | Miss:
        literal = as_fact(fact)
        if isinstance(literal, Contradiction | Same):
            return self._conflict_proof(literal) or _Unexplained(literal)
        require(
            not isinstance(literal, Predicts) and not (isinstance(literal, Label) and literal.label is None),
            "On a cluster, ask about an edge, a label or an attribute.",
        )
        return prove(self._team_chase.behind_fact(literal), literal) or _Unexplained(literal)

    def _tables(self, add: Any, remove: Any, to: Any) -> tuple[pl.DataFrame, pl.DataFrame]:
        require(to is None, "On a cluster, give the change as add= and remove=, or deduce the new graph.")
        return super()._tables(add, remove, to)

    def _apply(self, add: pl.DataFrame, remove: pl.DataFrame, quiet: bool = False) -> pl.DataFrame:
        for table in ("facts", "has_conflicts", "_conflicts"):
            vars(self).pop(table, None)
        return self._team_chase.update(add, remove)

    def save(self, path: PathLike, *, keep_going: bool = False) -> None:
        raise HornbeamError("A store belongs to one machine. Deduce without a cluster to save one.")

    def __repr__(self) -> str:
        if not self._release.alive:
            return "<Deduction on a cluster: closed>"
        parts = counted(self._team_chase.size(), "new fact"), counted(len(self.conflicts), "conflict")
        return f"<Deduction on {counted(self._team_chase.team.size, 'worker')}: {', '.join(parts)}>"


def deduce_on_cluster(
    cluster: Cluster,
    graph: Any,
    rules: Sequence[Rule],
    predictors: Mapping[str, Any] | None,
    max_facts: int | None,
    threads: int | None,
    partition: str | None,
) -> ClusterDeduction:
    graph = ParquetFolder(graph) if is_folder(graph) else graph
    if isinstance(graph, ParquetFolder):
        share = _folder_share(graph)
        reading: dict[str, Any] = {"columns": graph.columns, "skip_bad_rows": graph.skip_bad_rows}
        nodes = [*share.node_files, *_node_tables(graph)]
        bound = attached(predictors, cache(lambda: read(*share.files, nodes=nodes, **reading)), threads)
    else:
        graph = read(graph)
        share, bound = Share(read_facts([graph])), attached(predictors, graph, threads)
    with ExitStack() as resources:
        team = resources.enter_context(cluster.team())
        chase = TeamChase(team, share, rules, bound, max_facts, partition)
        return ClusterDeduction(chase, resources.pop_all())


def _folder_share(folder: ParquetFolder) -> Share:
    sources = [] if folder.nodes is None else list(flatten([folder.nodes]))
    share = Share(
        files=_parquet_files(folder.path),
        node_files=[file for source in sources if is_folder(source) for file in _parquet_files(source)],
        columns=folder.columns,
        skip_bad_rows=folder.skip_bad_rows,
    )
    if tables := _node_tables(folder):
        return replace(share, facts=read_facts(nodes=tables, skip_bad_rows=folder.skip_bad_rows))
    return share


def _node_tables(folder: ParquetFolder) -> list[Any]:
    """Those that the client reads."""
    return [] if folder.nodes is None else [s for s in flatten([folder.nodes]) if not is_folder(s)]


def _parquet_files(path: PathLike) -> list[Path]:
    """Names that start with `.` or `_` are other tools' notes and unfinished files."""
    folder = Path(path).expanduser().absolute()
    require(folder.is_dir(), f"{path}: there is no such folder. Check the spelling.")
    found = (file.relative_to(folder) for file in folder.rglob("*.parquet") if file.is_file())
    files = sorted(folder / file for file in found if not any(part[0] in "._" for part in file.parts))
    require(bool(files), f"{path} holds no .parquet files. Name its files, or convert them.")
    return files
