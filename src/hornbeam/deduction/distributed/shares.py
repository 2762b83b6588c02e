"""What each member reads: its Parquet files, and its slice of the tables that the client holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.values import TEXT, UNKNOWN
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA
from hornbeam.io.graphs.column_kinds import as_text
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.graphs.triples import table_facts
from hornbeam.io.sources import grid_of


@dataclass(frozen=True)
class Share:
    """A graph's input, or a part of it. The files are one table, so `#1` is one unknown value in all."""

    facts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=FACTS_SCHEMA))
    files: Sequence[Path] = ()
    node_files: Sequence[Path] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    predicted: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """By predictor, the edges that it has listed or said yes to."""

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
            )
            for member in range(members)
        ]

    def read(self, seat: Seat) -> Exchanges[pl.DataFrame]:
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
