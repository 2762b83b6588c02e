"""Pairs of rows within groups: all of a small group's, and of a large one's enough to connect its members."""

import numpy as np

from hornbeam.runtime.arrays import Longs
from hornbeam.runtime.sorted_keys import counts_in, spread

SMALL_GROUP = 5
"""The most members on a side of a group whose pairs are all listed."""


def connecting_pairs(left: Longs, right: Longs) -> tuple[Longs, Longs]:
    """Positions of rows to pair, from each row's key (group, mark)."""
    orders = [np.argsort(keys, kind="stable") for keys in (left, right)]
    left, right = left[orders[0]], right[orders[1]]
    (lefts, partners), (rights, others) = _partners(left, right), _partners(right, left)
    return orders[0][np.concatenate([lefts, others])], orders[1][np.concatenate([partners, rights])]


def _partners(own: Longs, other: Longs) -> tuple[Longs, Longs]:
    """For sorted keys, pairs of a row and a row of the other side with the same group and another mark."""
    begin = np.searchsorted(other >> 32, own >> 32)
    size, after = counts_in(other >> 32, own >> 32), np.searchsorted(other, own, "right")
    choices = size - counts_in(other, own)
    # In a large group, the n-th row with a mark takes the n-th of the rows that follow that mark, round the
    # group. If it shares its mark it also takes the next, which connects it to its neighbour.
    is_small = np.maximum(size, counts_in(own >> 32, own >> 32)) <= SMALL_GROUP
    taken = np.where(is_small, choices, np.minimum(choices, counts_in(own, own).clip(max=2)))
    rows, steps = spread(np.arange(len(own)) - np.searchsorted(own, own), taken)
    return rows, begin[rows] + (after[rows] - begin[rows] + steps % choices[rows]) % size[rows]
