"""The immutable, sorted index of a graph's facts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Ints, Longs, frozen, offsets_of, run_starts
from hornbeam.runtime.errors import require

MAX_FACTS = 2**30 - 1

# Columns of `Adjacency.spans`.
BEGIN, END, DIRECTORY, LOWEST, BUCKETS, SHIFT = range(6)

_BUCKETS_PER_FACT = 4


class Adjacency(NamedTuple):
    """Each fact twice, as (label, source, target), sorted and without repeats.

    Predicate `p` has the directed labels `2p` and `2p + 1`, so the inverse of a label is `label ^ 1`.
    A label's facts lie from `spans[label, BEGIN]` to `spans[label, END]`. Its part of `directory` says where
    each bucket `(source - LOWEST) >> SHIFT` starts. A label that covers many nodes has a bucket for each,
    and a rare one has wide buckets, so the size follows the facts and never nodes x relations.
    """

    spans: Longs
    directory: Ints
    sources: Ints
    targets: Ints

    def pairs(self, label: int) -> tuple[Ints, Ints]:
        """The sources and targets of a label, sorted."""
        span = slice(self.spans[label, BEGIN], self.spans[label, END])
        return self.sources[span], self.targets[span]

    def distinct_sources(self, label: int) -> Ints:
        sources = self.pairs(label)[0]
        return sources[run_starts(sources)]

    @property
    def sizes(self) -> Longs:
        """The number of facts of each label."""
        return self.spans[:, END] - self.spans[:, BEGIN]


def build_adjacency(predicates: Sequence[tuple[Ints, Ints]]) -> Adjacency:
    """Index the (sources, targets) of each predicate, which may be in any order and may repeat."""
    capacity = sum(len(sources) for sources, _ in predicates)
    require(capacity <= MAX_FACTS, f"The graph has {capacity:,} facts; the limit is {MAX_FACTS:,}.")
    all_sources, all_targets = np.empty(2 * capacity, np.int32), np.empty(2 * capacity, np.int32)
    spans = np.zeros((2 * len(predicates), 6), np.int64)
    directories = [np.zeros(0, np.int32)]
    end = directory_size = 0
    for label in range(len(spans)):
        sources, targets = predicates[label >> 1][:: -1 if label & 1 else 1]
        keys = sources.astype(np.int64) << 32
        keys |= targets
        keys.sort()
        keys = keys[run_starts(keys)]
        begin, end = end, end + len(keys)
        all_sources[begin:end], all_targets[begin:end] = keys >> 32, keys & 0xFFFFFFFF
        lowest, shift, starts = _buckets(all_sources[begin:end])
        spans[label] = begin, end, directory_size, lowest, len(starts) - 1, shift
        directories.append((starts + begin).astype(np.int32))
        directory_size += len(starts)
    directory = np.concatenate(directories)
    return Adjacency(frozen(spans), frozen(directory), frozen(all_sources[:end]), frozen(all_targets[:end]))


def _buckets(sources: Ints) -> tuple[int, int, Longs]:
    if not len(sources):
        return 0, 0, np.zeros(1, np.int64)
    lowest = int(sources[0])
    shift = ((int(sources[-1]) - lowest) // max(_BUCKETS_PER_FACT * len(sources), 1024)).bit_length()
    return lowest, shift, offsets_of(np.bincount((sources - lowest) >> shift))
