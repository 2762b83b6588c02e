"""Counting, in one pass over some matches, the predictions that each of many conditions would leave.

A *ladder* is a run of conditions in which each implies those before it, such as rising thresholds. An item
(a node or a match) lists only the highest rung that it reaches on each ladder.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Flags, Ints, Longs, Longs2D, offsets_of
from hornbeam.runtime.kernels import kernel

WRONG, RIGHT = range(2)
"""Columns of a table of counts."""


class Ladders(NamedTuple):
    offsets: Longs
    """Where each item's part of `reached` starts."""
    reached: Ints
    feet: Ints
    """For each rung, the lowest of its ladder."""


def index_ladders(item_count: int, items: Ints, rungs: Ints, feet: Ints) -> Ladders:
    offsets = offsets_of(np.bincount(items, minlength=item_count))
    return Ladders(offsets, rungs[np.argsort(items, kind="stable")], feet)


def rung_counts(ladders: Ladders, items: Ints, predictions: Ints, is_right: Flags) -> Longs:
    """For each rung, the distinct predictions with a match that reaches it. `predictions` is sorted."""
    counts = np.zeros((len(ladders.feet), 2), np.int64)
    _count_rungs(ladders, items, predictions, is_right, np.full_like(counts, -1), counts)
    return counts


def reaching(ladders: Ladders, items: Ints, rung: int) -> Flags:
    found = np.zeros(len(items), np.bool_)
    _mark_reaching(ladders, items, rung, found)
    return found


@kernel
def _count_rungs(
    ladders: Ladders, items: Ints, predictions: Ints, is_right: Flags, latest: Longs2D, counts: Longs2D
) -> None:
    """`latest` has, at each foot, the last prediction seen on that ladder and its highest rung."""
    offsets, reached, feet = ladders
    for match in range(len(items)):
        column = RIGHT if is_right[match] else WRONG
        for place in range(offsets[items[match]], offsets[items[match] + 1]):
            rung, foot = reached[place], feet[reached[place]]
            if latest[foot, 0] == predictions[match]:
                if latest[foot, 1] >= rung:
                    continue
                counts[latest[foot, 1], column] -= 1
            latest[foot, 0], latest[foot, 1] = predictions[match], rung
            counts[rung, column] += 1
    for rung in range(len(feet) - 1, 0, -1):
        if feet[rung] != rung:
            counts[rung - 1, WRONG] += counts[rung, WRONG]
            counts[rung - 1, RIGHT] += counts[rung, RIGHT]


@kernel
def _mark_reaching(ladders: Ladders, items: Ints, rung: int, found: Flags) -> None:
    offsets, reached, feet = ladders
    for match in range(len(items)):
        for place in range(offsets[items[match]], offsets[items[match] + 1]):
            found[match] |= (reached[place] >= rung) & (feet[reached[place]] == feet[rung])
