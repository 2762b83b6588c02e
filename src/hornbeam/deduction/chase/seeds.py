"""Turning a delta into the next round's seeds: filtered, and ordered for the cache."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.matching.pattern import POSITIVE
from hornbeam.matching.program import Plan
from hornbeam.runtime.arrays import Bytes, Ints, Ints2D, Longs
from hornbeam.runtime.kernels import kernel
from hornbeam.storage.fact_base import FactBase

_MOST_BUCKET_BITS = 16
_MOST_FILTERED_ARCS, _MOST_PLANS = 16, 8


class SeedFilter(NamedTuple):
    """Drops new facts that cannot start a match, by a semi-join with the arcs that gain no facts."""

    numbers: Ints
    """By arc, its position in `passes`, or -1."""
    passes: Annotated[Bytes, 3]
    """By filtered arc, end of the fact and id: a bit for each plan that the id could satisfy."""


NO_FILTER = SeedFilter(np.empty(0, np.int32), np.empty((0, 2, 0), np.uint8))


def make_seed_filter(
    base: FactBase, woken: Mapping[int, Sequence[Plan]], growing: Collection[int]
) -> SeedFilter:
    """Filter a few arcs whose plans all lead from the seed along an arc that is not `growing`."""
    joins = {
        arc: [[entry for entry in plan.entries(POSITIVE) if entry[0] & ~1 not in growing] for plan in plans]
        for arc, plans in woken.items()
    }
    arcs = [k for k, plans in joins.items() if len(plans) <= _MOST_PLANS and all(plans)][:_MOST_FILTERED_ARCS]
    numbers, ids = np.full(max(arcs, default=-1) + 1, -1, np.int32), len(base.vocabulary.nodes)
    passes = np.full((len(arcs), 2, ids), 0xFF, np.uint8)
    for number, arc in enumerate(arcs):
        numbers[arc] = number
        passes[number, 0] = (1 << len(joins[arc])) - 1
        for bit, entries in enumerate(joins[arc]):
            for needed, column in entries:
                sources, allowed = base.sources(needed), np.full(ids, 0xFF ^ 1 << bit, np.uint8)
                allowed[sources[sources < ids]] = 0xFF
                passes[number, column - 1] &= allowed
    return SeedFilter(numbers, passes)


def as_seeds(seed_filter: SeedFilter, rows: Ints) -> Ints:
    """A copy of the facts that pass the filter, grouped by source. It overwrites `rows`."""
    rows = rows[: _keep_passing(seed_filter, rows)] if len(seed_filter.numbers) else rows
    seeds = np.empty_like(rows)
    _group_by_source(rows, np.zeros(1 << min(len(rows).bit_length(), _MOST_BUCKET_BITS), np.int64), seeds)
    return seeds


@kernel
def _keep_passing(seed_filter: SeedFilter, rows: Ints2D) -> int:
    numbers, passes = seed_filter
    kept = 0
    for row in range(len(rows)):
        arc, source, target, rank = rows[row, ARC], rows[row, SOURCE], rows[row, TARGET], rows[row, RANK]
        rows[kept, ARC], rows[kept, SOURCE], rows[kept, TARGET], rows[kept, RANK] = arc, source, target, rank
        if arc < len(numbers) and numbers[arc] >= 0 and max(source, target) < passes.shape[2]:
            kept += passes[numbers[arc], 0, source] & passes[numbers[arc], 1, target] != 0
        else:
            kept += 1
    return kept


@kernel
def _group_by_source(rows: Ints2D, starts: Longs, grouped: Ints2D) -> None:
    """A counting sort by the source's high bits, since nearby sources read nearby tables.

    `starts` has a zero for each bucket.
    """
    highest, shift, total = 0, 0, 0
    for row in range(len(rows)):
        highest = max(highest, rows[row, SOURCE])
    while highest >> shift >= len(starts):
        shift += 1
    for row in range(len(rows)):
        starts[rows[row, SOURCE] >> shift] += 1
    for bucket in range(len(starts)):
        total, starts[bucket] = total + starts[bucket], total
    for row in range(len(rows)):
        place = starts[rows[row, SOURCE] >> shift]
        starts[rows[row, SOURCE] >> shift] += 1
        for column in range(4):
            grouped[place, column] = rows[row, column]
