"""Making a round's new facts into the next one's seeds: fewer of them, in an order that suits the cache."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.matching.pattern import POSITIVE
from hornbeam.matching.program import Plan
from hornbeam.runtime.arrays import Bytes, Ints, Longs
from hornbeam.runtime.kernels import kernel
from hornbeam.storage.fact_base import FactBase

_MOST_BUCKET_BITS = 16
_MOST_GATES, _PLANS_PER_GATE = 16, 8


class SeedFilter(NamedTuple):
    """Which new facts could start a match, as far as the arcs that gain no facts can tell."""

    numbers: Ints
    """By arc, its gate, or -1."""
    passes: Bytes
    """By gate, end of the fact and id: a bit for each plan that the id could satisfy."""


NO_FILTER = SeedFilter(np.empty(0, np.int32), np.empty((0, 2, 0), np.uint8))


def make_seed_filter(
    base: FactBase, woken: Mapping[int, Sequence[Plan]], growing: Collection[int]
) -> SeedFilter:
    """Gates for a few arcs whose plans each lead from the seed along an arc that is not `growing`."""
    needs = {
        arc: [[entry for entry in plan.entries(POSITIVE) if entry[0] & ~1 not in growing] for plan in plans]
        for arc, plans in woken.items()
    }
    gated = [k for k, plans in needs.items() if len(plans) <= _PLANS_PER_GATE and all(plans)][:_MOST_GATES]
    numbers, ids = np.full(max(gated, default=-1) + 1, -1, np.int32), len(base.vocabulary.nodes)
    passes = np.full((len(gated), 2, ids), 0xFF, np.uint8)
    for number, arc in enumerate(gated):
        numbers[arc] = number
        passes[number, 0] = (1 << len(needs[arc])) - 1
        for bit, entries in enumerate(needs[arc]):
            for needed, column in entries:
                sources, allowed = base.sources(needed), np.full(ids, 0xFF ^ 1 << bit, np.uint8)
                allowed[sources[sources < ids]] = 0xFF
                passes[number, column - 1] &= allowed
    return SeedFilter(numbers, passes)


def as_seeds(seed_filter: SeedFilter, rows: Ints) -> Ints:
    """A copy of the facts that pass the gates, grouped by source. It overwrites `rows`."""
    rows = rows[: _keep_passing(seed_filter, rows)] if len(seed_filter.numbers) else rows
    seeds = np.empty_like(rows)
    _group_by_source(rows, np.zeros(1 << min(len(rows).bit_length(), _MOST_BUCKET_BITS), np.int64), seeds)
    return seeds


@kernel
def _keep_passing(seed_filter: SeedFilter, rows: Ints) -> int:
    numbers, passes = seed_filter
    kept = 0
    for row in range(len(rows)):
        arc, source, target, last = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        rows[kept, 0], rows[kept, 1], rows[kept, 2], rows[kept, 3] = arc, source, target, last
        if arc < len(numbers) and numbers[arc] >= 0 and max(source, target) < passes.shape[2]:
            kept += passes[numbers[arc], 0, source] & passes[numbers[arc], 1, target] != 0
        else:
            kept += 1
    return kept


@kernel
def _group_by_source(rows: Ints, starts: Longs, grouped: Ints) -> None:
    """A counting sort by the high bits of the source, into as many buckets as `starts` has zeros.

    Seeds of one source lead to the same few tables, and nearby sources to nearby parts of the base.
    """
    highest, shift, total = 0, 0, 0
    for row in range(len(rows)):
        highest = max(highest, rows[row, 1])
    while highest >> shift >= len(starts):
        shift += 1
    for row in range(len(rows)):
        starts[rows[row, 1] >> shift] += 1
    for bucket in range(len(starts)):
        total, starts[bucket] = total + starts[bucket], total
    for row in range(len(rows)):
        place = starts[rows[row, 1] >> shift]
        starts[rows[row, 1] >> shift] += 1
        for column in range(4):
            grouped[place, column] = rows[row, column]
