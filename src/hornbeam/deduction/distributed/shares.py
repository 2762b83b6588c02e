"""What each member reads: its Parquet files, and its slice of the tables that the client holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.notation import NO_SPELLINGS, split_spellings
from hornbeam.graph.numbering import NumberedFacts, number_facts
from hornbeam.graph.value_table import ValueTable
from hornbeam.graph.values import TEXT, UNKNOWN
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA
from hornbeam.io.graphs.column_kinds import as_text
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.graphs.triples import table_facts
from hornbeam.io.sources import grid_of
from hornbeam.runtime.arrays import Ints


@dataclass(frozen=True)
class Share:
    """A graph's input, or a part of it. The files are one table, so `#1` is one unknown value in all."""

    facts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=FACTS_SCHEMA))
    files: Sequence[Path] = ()
    node_files: Sequence[Path] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    predicted: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By predictor, the edges that it has listed or said yes to."""
    numbered: NumberedFacts | None = None
    """In place of all the tables, a graph that the client has read. Its pairs are sorted."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        pairs = list(map(graph.adjacency.pairs, range(0, len(graph.adjacency.spans), 2)))
        names = graph.nodes, graph.relations, graph.labels, graph.attributes, graph.values
        return cls(numbered=NumberedFacts(*names, pairs, graph.listed_nodes))

    def divided(self, members: int) -> list[Self]:
        def rows(frame: pl.DataFrame, member: int) -> pl.DataFrame:
            return frame[len(frame) * member // members : len(frame) * (member + 1) // members]

        files, node_files = _dealt(self.files, members), _dealt(self.node_files, members)
        return [
            replace(
                self,
                facts=rows(self.facts, member),
                files=files[member],
                node_files=node_files[member],
                predicted={name: rows(edges, member) for name, edges in self.predicted.items()},
                numbered=self.numbered and _slice_of(self.numbered, member, members),
            )
            for member in range(members)
        ]

    def read(self, seat: Seat) -> Exchanges[tuple[NumberedFacts, pl.DataFrame]]:
        """The facts, and the spellings that this member has read."""
        if self.numbered:
            return self.numbered, NO_SPELLINGS
        table, spellings = split_spellings((yield from self._table(seat)))
        return number_facts(table), spellings

    def _table(self, seat: Seat) -> Exchanges[pl.DataFrame]:
        parts = [self.facts[FACT_COLUMNS].cast(pl.Categorical)]
        for file in self.files:
            grid = grid_of(file, "utf-8", triples=True)
            parts.append(table_facts(grid, self.options).facts[FACT_COLUMNS])
            grid.bad.settle(self.options.skip_bad_rows)
        parts.append(described := Reader(self.options).read([], self.node_files).facts)
        # An attribute that is text in one member's tables of nodes is text in all.
        told = yield from seat.gather(set(described.filter(kind=TEXT)["relation"].unique()))
        facts = as_text(pl.concat(parts), texts) if (texts := set().union(*told)) else pl.concat(parts)
        return (yield from _with_numbered_unknowns(seat, facts))


def _slice_of(graph: NumberedFacts, member: int, members: int) -> NumberedFacts:
    """The facts of one range of the nodes, with only the names and values that they need."""
    bounds = (len(graph.nodes) * np.array([member, member + 1]) // members).astype(np.int32)

    def in_range(ordered: Ints) -> slice:
        return slice(*np.searchsorted(ordered, bounds))

    sources = [subjects[in_range(subjects)] for subjects, _ in graph.pairs]
    targets = [objects[in_range(subjects)] for subjects, objects in graph.pairs]
    edges, listed = len(graph.relations), graph.listed_nodes[in_range(graph.listed_nodes)]
    nodes, node_ids = _only_used(graph.nodes, [np.arange(*bounds), *targets[:edges]])
    values, value_ids = _only_used(graph.values.keys, targets[edges + 1 :])
    targets[:edges] = map(node_ids.take, targets[:edges])
    targets[edges + 1 :] = map(value_ids.take, targets[edges + 1 :])
    pairs = list(zip(map(node_ids.take, sources), targets, strict=True))
    return graph._replace(nodes=nodes, values=ValueTable(values), pairs=pairs, listed_nodes=node_ids[listed])


def _only_used(names: Names, columns: Sequence[Ints]) -> tuple[Names, Ints]:
    """The names that some columns use, and by old id the new one."""
    is_used = np.zeros(len(names), np.bool_)
    for ids in columns:
        is_used[ids] = True
    return Names(names.decode(np.flatnonzero(is_used))), np.cumsum(is_used, dtype=np.int32) - 1


def _dealt(files: Sequence[Path], members: int) -> list[list[Path]]:
    """Runs of files with about the same number of bytes."""
    sizes = np.array([file.stat().st_size + 1 for file in files], np.int64)
    takers = (np.cumsum(sizes) - sizes // 2 - 1) * members // max(sizes.sum(), 1)
    return [[files[at] for at in np.flatnonzero(takers == member).tolist()] for member in range(members)]


def _with_numbered_unknowns(seat: Seat, facts: pl.DataFrame) -> Exchanges[pl.DataFrame]:
    """Give each bare `#` a number of its own, after the highest that any member read."""
    rows = (facts["kind"] == UNKNOWN).arg_true()
    numbers = facts["object"].gather(rows).cast(pl.String).str.slice(1).cast(pl.Int64, strict=False)
    told = yield from seat.gather((int(numbers.fill_null(0).to_numpy().max(initial=0)), numbers.null_count()))
    if not len(rows):
        return facts
    last = max(highest for highest, _ in told) + sum(bare for _, bare in told[: seat.number])
    numbers = numbers.fill_null(numbers.is_null().cum_sum().cast(pl.Int64) + last)
    objects = facts["object"].cast(pl.String).scatter(rows, "#" + numbers.cast(pl.String))
    return facts.with_columns(objects.cast(pl.Categorical))
