"""Names numbered in their order across a team, of which each member holds one range."""

from itertools import pairwise

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.graph.names import ABSENT, Names, sorted_distinct
from hornbeam.runtime.arrays import Ints, offsets_of
from hornbeam.runtime.errors import require
from hornbeam.storage.auxiliary import FIRST_TOKEN

SAMPLES_PER_MEMBER = 1024


class Directory:
    """Names added after loading get the ids above all ranges, and every member holds them."""

    def __init__(self, seat: Seat, own: pl.Series, bounds: Ints) -> None:
        self.seat, self.own, self.bounds = seat, own, bounds
        self.first, self.in_ranges = int(bounds[seat.number]), int(bounds[-1])
        self.added = Names(own.clear())
        self._added_places = np.empty(0, np.int32)

    def __len__(self) -> int:
        return self.in_ranges + len(self.added)

    def cut(self, ids: Ints) -> list[slice]:
        """The part of sorted ids in each member's range."""
        return [slice(*ends) for ends in pairwise(np.searchsorted(ids, self.bounds).tolist())]

    def places(self, ids: Ints) -> Ints:
        """Sort keys for the names of ids. An added name ties with a neighbour in the ranges."""
        places, is_added = ids.copy(), ids >= self.in_ranges
        places[is_added] = self._added_places[ids[is_added] - self.in_ranges]
        return places

    def decode(self, ids: Ints) -> Exchanges[pl.Series]:
        """The names of ids, fetched from the members that hold them."""
        positions = ids - self.first
        others = np.flatnonzero((positions < 0) | (positions >= len(self.own)))
        distinct, numbers = np.unique(ids[others], return_inverse=True)
        positions[others] = len(self.own) + numbers
        asked = yield [distinct[part] for part in self.cut(distinct)]
        names = yield [self.own.gather(wanted - self.first) for wanted in asked]
        added = self.added.decode(distinct[distinct >= self.in_ranges] - self.in_ranges)
        return pl.concat([self.own, pl.concat([*names, added], rechunk=True)])[positions]

    def encode(self, names: pl.Series, add: bool = False) -> Exchanges[Ints]:
        """The ids of names that every member is given. A new one is added, or else gives `ABSENT`."""
        found = Names(self.own).encode(names)
        own = np.where(found == ABSENT, ABSENT, found + self.first), _positions(self.own, names)
        answers = np.array((yield from self.seat.gather(own)), np.int32)
        ids, places = answers[:, 0].max(axis=0), answers[:, 1].sum(axis=0)
        missed = np.flatnonzero(ids == ABSENT)
        later = (self.added.add_all if add else self.added.encode)(names.gather(missed))
        ids[missed] = np.where(later == ABSENT, ABSENT, later + self.in_ranges)
        if add:
            self._added_places = np.pad(self._added_places, (0, len(self.added) - len(self._added_places)))
            self._added_places[later] = np.minimum(places[missed], self.in_ranges - 1)
        return ids  # type: ignore[no-any-return]


def numbered(
    seat: Seat, names: pl.Series, sample: pl.Series | None = None
) -> Exchanges[tuple[Directory, Ints]]:
    """The directory of all members' names, by sample sort, and the ids of this member's `names`.

    The ranges get equal shares of the members' samples, which are by default drawn evenly from the names.
    """
    distinct, positions = sorted_distinct(names.rename("name"))
    if sample is None:
        sample = distinct.gather_every(len(distinct) // SAMPLES_PER_MEMBER + 1)
    samples = pl.concat((yield from seat.gather(sample))).sort()
    cuts = [0] * (seat.size - 1)
    if len(samples) and cuts:
        splitters = samples.gather(np.arange(1, seat.size) * len(samples) // seat.size)
        cuts = _positions(distinct, splitters).tolist()
    received = yield [distinct[begin:end] for begin, end in pairwise([0, *cuts, len(distinct)])]
    own, places = sorted_distinct(pl.concat(received))
    replies = yield [
        (len(own), places[begin:end])
        for begin, end in pairwise(offsets_of(np.array(list(map(len, received)))))
    ]
    bounds = offsets_of(np.array([size for size, _ in replies]))
    require(bounds[-1] < FIRST_TOKEN, f"A cluster takes fewer than {FIRST_TOKEN:,} nodes, or values.")
    ids = np.concatenate([places + int(first) for (_, places), first in zip(replies, bounds, strict=False)])
    return Directory(seat, own, bounds.astype(np.int32)), ids[positions]


def _positions(ordered: pl.Series, names: pl.Series) -> Ints:
    return ordered.search_sorted(names).to_numpy().astype(np.int32)
