"""Joining and grouping by sorted integer keys."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.runtime.arrays import Flags, Ints, Longs, Singles, offsets_of, run_starts

Ids = NDArray[np.integer[Any]]


def pair_keys(firsts: Ids, seconds: Ids) -> Longs:
    """One number for each pair, which sorts as the pair does."""
    return firsts.astype(np.int64) << 32 | seconds


def falling_order(scores: Singles) -> Ints:
    """`np.argsort(-scores, kind="stable")`, several times quicker. A float's bits sort as its size does."""
    bits = (0 - scores).view(np.int32)
    return np.sort(pair_keys(bits ^ (bits >> 31 & 0x7FFFFFFF), np.arange(len(bits)))).astype(np.int32)


def spread(begins: Ids, sizes: Ids) -> tuple[Longs, Longs]:
    """Every place in some ranges, as (the number of its range, the place)."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (begins - offsets_of(sizes)[:-1])[owners]


def occurrences(ordered: Ids, wanted: Ids) -> tuple[Longs, Longs]:
    """Each (position in `wanted`, position in a sorted array) at which the two are equal."""
    begins = np.searchsorted(ordered, wanted)
    return spread(begins, np.searchsorted(ordered, wanted, "right") - begins)


def counts_in(ordered: Ids, wanted: Ids) -> Longs:
    """How often each wanted number occurs in a sorted array."""
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def keys_among(ordered: Ids, wanted: Ids) -> Flags:
    """`np.isin` for a sorted array, several times quicker on wide keys."""
    return counts_in(ordered, wanted) > 0


def groups_of(keys: Ids) -> list[Longs]:
    """The positions of each distinct key, by rising key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(run_starts(keys[order])))[1:]


def dense_codes(columns: Sequence[Ids], size: int) -> tuple[Longs, Longs]:
    """Number the distinct rows of some columns in order. Give each row's number, and a row for each."""
    keys, span = np.zeros(size, np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if span * width >= 2**62:
            keys, span = np.unique(keys, return_inverse=True)[1], size
        keys, span = keys * width + column, span * width
    if span > 8 * size:
        _, rows, codes = np.unique(keys, return_index=True, return_inverse=True)
        return codes, rows
    rows = np.full(span, -1)
    rows[keys] = np.arange(size)
    return np.cumsum(rows >= 0).take(keys) - 1, rows[rows >= 0]
