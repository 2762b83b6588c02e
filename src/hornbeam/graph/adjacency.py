"""The immutable, sorted index of a graph's facts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.runtime.arrays import Ints, Longs, Longs2D, frozen, offsets_of, run_starts
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers

MAX_FACTS = 2**30 - 1

# Columns of `Adjacency.spans`.
BEGIN, END, DIRECTORY, LOWEST, BUCKETS, SHIFT = range(6)

_BUCKETS_PER_FACT = 4
_FACTS_PER_THREAD = 20_000


class Adjacency(NamedTuple):
    """Each fact twice, as (arc, source, target), sorted and without repeats.

    An arc's facts lie from `spans[arc, BEGIN]` to `spans[arc, END]`. Its part of `directory` says where
    each bucket `(source - LOWEST) >> SHIFT` starts. An arc that covers many nodes has a bucket for each,
    and a rare one has wide buckets, so the size follows the facts and never nodes x relations.
    """

    spans: Longs2D
    directory: Ints
    sources: Ints
    targets: Ints

    def pairs(self, arc: int) -> tuple[Ints, Ints]:
        """The sources and targets of an arc, sorted."""
        span = slice(self.spans[arc, BEGIN], self.spans[arc, END])
        return self.sources[span], self.targets[span]

    def distinct_sources(self, arc: int) -> Ints:
        sources = self.pairs(arc)[0]
        return sources[run_starts(sources)]

    @property
    def sizes(self) -> Longs:
        return self.spans[:, END] - self.spans[:, BEGIN]


def build_adjacency(predicates: Sequence[tuple[Ints, Ints]]) -> Adjacency:
    """Index the (sources, targets) of each predicate, which may be in any order and may repeat."""
    arcs = [pairs[::step] for pairs in predicates for step in (1, -1)]
    room = offsets_of(np.array([len(pairs[0]) for pairs in arcs], np.int64))
    require(room[-1] <= 2 * MAX_FACTS, f"The graph has {room[-1] // 2:,} facts; the limit is {MAX_FACTS:,}.")
    sources, targets = np.empty(room[-1], np.int32), np.empty(room[-1], np.int32)

    def index(arc: int) -> tuple[int, int, Ints]:
        size = _sort_pairs(arcs[arc][0], arcs[arc][1], sources[room[arc] :], targets[room[arc] :])
        return _buckets(sources[room[arc] :][:size])

    spans, directories = np.zeros((len(arcs), 6), np.int64), [np.zeros(0, np.int32)]
    end = directory_size = 0
    with Workers(pl.thread_pool_size()) as workers:
        is_large, numbers = room[-1] > _FACTS_PER_THREAD * len(arcs), range(len(arcs))
        indexed = workers.map(index, numbers) if is_large else list(map(index, numbers))
    for arc, (lowest, shift, starts) in enumerate(indexed):
        begin, end = end, end + int(starts[-1])
        if begin < room[arc]:  # Repeats left a gap.
            for column in (sources, targets):
                column[begin:end] = column[room[arc] :][: end - begin]
        spans[arc] = begin, end, directory_size, lowest, len(starts) - 1, shift
        directories.append(starts + np.int32(begin))
        directory_size += len(starts)
    directory = np.concatenate(directories)
    return Adjacency(frozen(spans), frozen(directory), frozen(sources[:end]), frozen(targets[:end]))


def _sort_pairs(sources: Ints, targets: Ints, sorted_sources: Ints, sorted_targets: Ints) -> int:
    """Write the distinct pairs in order, and return their number. Each is sorted as one 64-bit key."""
    keys = np.empty(len(sources), "<i8")
    keys.view("<i4")[1::2], keys.view("<i4")[::2] = sources, targets
    keys.sort()
    if not (is_first := run_starts(keys)).all():
        keys = keys[is_first]
    sorted_sources[: len(keys)], sorted_targets[: len(keys)] = keys.view("<i4")[1::2], keys.view("<i4")[::2]
    return len(keys)


def _buckets(sources: Ints) -> tuple[int, int, Ints]:
    """An arc's `LOWEST`, its `SHIFT` and its bucket starts."""
    if not len(sources):
        return 0, 0, np.zeros(1, np.int32)
    lowest = int(sources[0])
    shift = ((int(sources[-1]) - lowest) // max(_BUCKETS_PER_FACT * len(sources), 1024)).bit_length()
    lasts = np.append(np.flatnonzero(sources[1:] != sources[:-1]), len(sources) - 1)
    buckets = (sources[lasts] - lowest) >> shift
    ends_bucket = np.append(buckets[1:] != buckets[:-1], True)
    starts = np.zeros(buckets[-1] + 2, np.int32)
    starts[buckets[ends_bucket] + 1] = lasts[ends_bucket] + 1
    return lowest, shift, np.maximum.accumulate(starts, out=starts)
