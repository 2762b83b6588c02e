"""A fragment as the source of facts for operations. Every call is one that all members make."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.flow import Flow
from hornbeam.deduction.distributed.loading import Loaded
from hornbeam.deduction.distributed.routing import AT_VALUE, HERE
from hornbeam.deduction.distributed.stages import StagePlanner, Stages
from hornbeam.deduction.distributed.value_keys import keys_of, values_of
from hornbeam.graph.names import Names
from hornbeam.graph.notation import NO_SPELLINGS
from hornbeam.matching.evaluation import SEED_ROW
from hornbeam.matching.pattern import Pattern, fresh_variable
from hornbeam.runtime.arrays import Ints, rows_of

_MEMBER = fresh_variable()


class TeamSource:
    repeats_matches = True
    spellings = NO_SPELLINGS

    def __init__(self, loaded: Loaded, planner: StagePlanner, new_flow: Callable[[Stages], Flow]) -> None:
        self.loaded, self.seat, self._planner, self._new_flow = loaded, loaded.seat, planner, new_flow

    def scan(self, pattern: Pattern, wanted: Sequence[int]) -> Exchanges[Ints]:
        """The matches of a pattern that end on this member."""
        seeds = np.empty((int(self.seat.number == 0), 0), np.int32)
        return (
            yield from self._run(
                self._planner.plan_search(pattern, [], [0, *wanted], HERE), seeds, len(wanted)
            )
        )

    def search(
        self, pattern: Pattern, seed: Sequence[int], rows: Ints, wanted: Sequence[int]
    ) -> Exchanges[Ints]:
        # A value's owner is its id modulo the team's size, so a member's number leads a row back to it.
        own = [_MEMBER, SEED_ROW]
        stages = self._planner.plan_search(pattern, [*own, *seed], [*own, *wanted], AT_VALUE)
        seeds = rows_of(self.seat.number, np.arange(len(rows)), *rows.T)
        return (yield from self._run(stages, seeds, 1 + len(wanted)))

    def _run(self, stages: Stages, seeds: Ints, width: int) -> Exchanges[Ints]:
        first = np.full(len(seeds), stages.first_stage)
        found = yield from self._new_flow(stages).search(rows_of(first, *seeds.T))
        return np.concatenate([np.empty((0, width), np.int32), *(rows[:, 2 : 2 + width] for rows in found)])

    def names(self, ids: Ints) -> Exchanges[pl.Series]:
        return self.loaded.nodes.decode(ids)

    def values(self, ids: Ints) -> Exchanges[pl.DataFrame]:
        return values_of((yield from self.loaded.values.decode(ids)))

    def intern(self, values: pl.DataFrame) -> Exchanges[Ints]:
        every = Names.of(*(yield from self.seat.gather(keys := keys_of(values))))
        return (yield from self.loaded.values.encode(every.series, add=True))[every.encode(keys)]
