"""Quantiles within groups, each with one member left out, in constant time a question."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.runtime.arrays import Floats, Longs, run_starts
from hornbeam.runtime.sorted_keys import pair_keys


class Groups:
    """Values grouped by key. The *members* are the positions in the two arrays."""

    def __init__(self, keys: Longs, values: Floats) -> None:
        by_value = np.argsort(values)
        self.keys, self.group_of = np.unique(keys, return_inverse=True)
        ranked = np.sort(pair_keys(self.group_of[by_value], np.arange(len(keys))))
        self.order = by_value[ranked & 0xFFFFFFFF]
        self.values = np.append(values[self.order], 0.0)  # The last entry serves empty groups.
        self.begins = np.append(np.flatnonzero(run_starts(ranked >> 32)), len(keys))

    def others(self) -> "Peers":
        """For each member, the rest of its group."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return Peers(self, self.begins[self.group_of], np.diff(self.begins)[self.group_of] - 1, places)

    def whole(self, keys: Longs) -> "Peers":
        """The group of each key, which may be empty."""
        begins, ends = (self.begins[np.searchsorted(self.keys, keys, side)] for side in ("left", "right"))
        return Peers(self, begins, ends - begins, ends + 1)


class Peers:
    """Ranges of the sorted values, each of which skips one place."""

    def __init__(self, groups: Groups, begins: Longs, counts: Longs, skipped: Longs) -> None:
        self._groups, self._begins, self.counts, self._skipped = groups, begins, counts, skipped

    def _places(self, ranks: NDArray[Any]) -> Longs:
        places = self._begins + ranks.astype(np.int64)
        return np.where(self.counts > 0, places + (places >= self._skipped), -1)

    def quantile(self, level: float) -> Floats:
        """As `np.quantile`, and 0 where there are no peers."""
        ranks = level * (self.counts - 1)
        below, above = (self._groups.values[self._places(rank)] for rank in (ranks, np.ceil(ranks)))
        return np.asarray(below + (above - below) * (ranks % 1))

    def width(self) -> Floats:
        """Half the range that holds the middle three quarters."""
        return (self.quantile(0.875) - self.quantile(0.125)) / 2

    def member(self, level: float) -> Longs:
        """The member at a quantile, or just below. It is arbitrary where there are no peers."""
        return np.append(self._groups.order, 0)[self._places(level * (self.counts - 1))]
