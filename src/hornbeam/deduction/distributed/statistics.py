"""The sizes and symmetries of a whole graph's arcs, for planning."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.distributed.placement import Owners, Pairs, joined_pairs
from hornbeam.runtime.arrays import Floats, run_starts
from hornbeam.runtime.sorted_keys import pair_keys

_TYPICAL_FANOUT = 4.0


@dataclass(frozen=True)
class TeamStatistics:
    sums: Floats
    """By arc: its facts, and the sum of its sources' squared degrees on each member."""

    @property
    def total(self) -> float:
        return float(self.sums[::2, 0].sum())

    def size(self, arc: int) -> float:
        return float(self.sums[arc, 0]) if arc < len(self.sums) else 0

    def fanout(self, arc: int) -> float:
        """As `FactBase.fanout`."""
        return float(self.sums[arc, 1]) / self.size(arc) if self.size(arc) else _TYPICAL_FANOUT


def shared_statistics(
    seat: Seat, facts: Mapping[int, Pairs], joined: Container[int], arcs: int
) -> Exchanges[TeamStatistics]:
    """Degrees are counted only for the arcs that are `joined`."""
    sums = np.zeros((arcs, 2))
    for arc, pairs in facts.items():
        for side, ends in enumerate(pairs):
            degrees = np.unique(ends, return_counts=True)[1] if arc in joined else np.ones(1)
            sums[arc | side] = len(ends), np.square(degrees, dtype=np.float64).sum()
    return TeamStatistics(np.sum((yield from seat.gather(sums)), axis=0))


def symmetric_among(owners: Owners, facts: Mapping[int, Pairs], arcs: list[int]) -> Exchanges[set[int]]:
    """The arcs that store each edge in both directions. `facts` is those whose sources this member owns."""
    symmetric = set()
    for arc in arcs:
        sources, targets = own = facts.get(arc, joined_pairs([]))
        turned = joined_pairs((yield owners.divided((targets, sources), owners.of_nodes[targets])))
        ours, theirs = (np.sort(pair_keys(*pairs)) for pairs in (own, turned))
        is_same = np.array_equal(ours[run_starts(ours)], theirs[run_starts(theirs)])
        if all((yield from owners.seat.gather(is_same))):
            symmetric.add(arc)
    return symmetric
