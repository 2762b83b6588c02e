"""How much two sets overlap, as one of a few levels, and how many other nodes have what they share."""

import numpy as np
from numpy.typing import NDArray

from hornbeam.deduplication.lists import NO_ITEM, Bags, Lists, holds, other_holders, with_item
from hornbeam.deduplication.text_levels import MISSING
from hornbeam.runtime.arrays import Ints, Singles
from hornbeam.runtime.kernels import kernel

SAME, MOST, SOME, LITTLE, NONE = range(5)
OVERLAPS, SIZES = 5, 3
"""Sharing nothing means more for large sets, so each level is one of `SIZES * OVERLAPS`."""
_MOST_ITEMS = 200


@kernel
def compare_sets(
    bags: Bags,
    mates: Ints,
    held: Lists,
    groups: Ints,
    firsts: Ints,
    seconds: Ints,
    levels: NDArray[np.int8],
    others: Singles,
    support: Singles,
) -> None:
    """Like `compare_texts`. Items count by their weights. Of a large set, only the rarest are tried."""
    starts, items, _ = held
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        if starts[a + 1] - starts[a] > starts[b + 1] - starts[b]:
            a, b = b, a
        size, larger = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
        rarest, shared, whole, count = (NO_ITEM, NO_ITEM, NO_ITEM), 0.0, 0.0, 0
        tried = min(size, _MOST_ITEMS)
        for x in range(starts[a], starts[a] + tried):
            item = items[x]
            whole += bags.weights[item]
            if holds(held, b, mates[item]):
                rarest, shared, count = (
                    with_item(rarest, item),
                    shared + bags.weights[item],
                    count + 1,
                )
        if count == 0:
            level = NONE
        elif count * size >= 0.75 * larger * tried:
            level = SAME
        else:
            level = MOST if shared >= 0.5 * whole else SOME if shared >= 0.15 * whole else LITTLE
        levels[pair] = level + OVERLAPS * ((size > 2) + (size > 8)) if size else MISSING
        others[pair] = other_holders(bags, rarest, groups, a, b) if count else 0
        support[pair] = 1
