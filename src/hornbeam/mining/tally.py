"""A hash table that counts, for each body, the head facts that it proves. For use inside kernels."""

from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Ints, Ints2D, Longs2D
from hornbeam.runtime.hashing import mix
from hornbeam.runtime.kernels import inline

MOST_ITEMS = 4
"""A body is up to four ids, packed in two words."""

_KEY, _MORE_KEY, _SUPPORT, _LAST_FACT = range(4)


class SupportTable(NamedTuple):
    slots: Longs2D
    used: Ints
    """The slots in use, and in the last cell their number."""
    frequent: Ints2D
    """Where `drain_frequent` leaves a row (item, item, item, item, support) for each frequent body."""


def new_support_table(size: int) -> SupportTable:
    """A table for `size` bodies, which is a power of two."""
    return SupportTable(
        np.zeros((2 * size, 4), np.int64), np.zeros(size + 1, np.int32), np.empty((size, 5), np.int32)
    )


@inline
def count_fact(tally: SupportTable, key: int, more_key: int, fact: int) -> bool:
    """Count a fact for a body, unless it already counts. False if the table is full."""
    slots, mask = tally.slots, len(tally.slots) - 1
    slot = mix(key ^ (more_key << 13 | more_key >> 51 & 0x1FFF)) >> 32 & mask
    while slots[slot, _SUPPORT]:
        if slots[slot, _KEY] == key and slots[slot, _MORE_KEY] == more_key:
            slots[slot, _SUPPORT] += slots[slot, _LAST_FACT] != fact
            slots[slot, _LAST_FACT] = fact
            return True
        slot = (slot + 1) & mask
    if tally.used[-1] == len(tally.used) - 1:
        return False
    slots[slot, _KEY], slots[slot, _MORE_KEY] = key, more_key
    slots[slot, _SUPPORT], slots[slot, _LAST_FACT] = 1, fact
    tally.used[tally.used[-1]] = slot
    tally.used[-1] += 1
    return True


@inline
def drain_frequent(tally: SupportTable, least_support: int) -> int:
    """Empty the table, and return how many rows of `frequent` that filled."""
    filled = 0
    for position in range(tally.used[-1]):
        slot = tally.slots[tally.used[position]]
        if slot[_SUPPORT] >= least_support:
            for item in range(MOST_ITEMS):
                tally.frequent[filled, item] = slot[item >> 1] >> 32 * (item & 1) & 0xFFFFFFFF
            tally.frequent[filled, MOST_ITEMS] = slot[_SUPPORT]
            filled += 1
        slot[_SUPPORT] = 0
    tally.used[-1] = 0
    return filled
