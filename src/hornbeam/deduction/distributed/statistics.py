"""The sizes of a whole graph's labels, for planning."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.distributed.placement import Pairs
from hornbeam.runtime.arrays import Floats

_TYPICAL_FANOUT = 4.0


@dataclass(frozen=True)
class Statistics:
    sums: Floats
    """By directed label: its facts, and the sum of its sources' squared degrees on each member."""

    @property
    def total(self) -> float:
        return float(self.sums[::2, 0].sum())

    def size(self, label: int) -> float:
        return float(self.sums[label, 0]) if label < len(self.sums) else 0

    def fanout(self, label: int) -> float:
        """As `Store.fanout`."""
        return float(self.sums[label, 1]) / self.size(label) if self.size(label) else _TYPICAL_FANOUT


def shared_statistics(
    seat: Seat, facts: Mapping[int, Pairs], joined: Container[int], labels: int
) -> Exchanges[Statistics]:
    """Degrees are counted only for the labels that are `joined`."""
    sums = np.zeros((labels, 2))
    for label, pairs in facts.items():
        for side, ends in enumerate(pairs):
            degrees = np.unique(ends, return_counts=True)[1] if label in joined else np.ones(1)
            sums[label | side] = len(ends), np.square(degrees, dtype=np.float64).sum()
    return Statistics(np.sum((yield from seat.gather(sums)), axis=0))
