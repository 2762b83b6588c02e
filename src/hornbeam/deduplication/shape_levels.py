"""Whether the edges of two nodes could be those of one node, whichever neighbours they share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam.deduplication.lists import Lists
from hornbeam.deduplication.text_levels import MISSING
from hornbeam.runtime.arrays import Ints, Singles, Singles2D
from hornbeam.runtime.kernels import kernel

FITTING, LIKELY, UNUSUAL, CLASHING = range(4)
_MOST_ITEMS = 48


class ArcFit(NamedTuple):
    """Items have classes, and `fit` says how well two classes go together in one node, from 0 to 1."""

    classes: Ints
    fit: Singles2D
    is_strict: bool
    """Whether the worst pair of different items decides, and not the mean of all pairs."""


@kernel
def compare_shapes(
    shape: ArcFit,
    held: Lists,
    groups: Ints,
    firsts: Ints,
    seconds: Ints,
    levels: NDArray[np.int8],
    others: Singles,
    support: Singles,
) -> None:
    """Like `compare_texts`, with no term frequencies."""
    starts, items, _ = held
    classes, fit, is_strict = shape
    for pair in range(len(firsts)):
        a, b = firsts[pair], seconds[pair]
        total, worst, count = 0.0, 1.0, 0
        for x in range(starts[a], min(starts[a + 1], starts[a] + _MOST_ITEMS)):
            for y in range(starts[b], min(starts[b + 1], starts[b] + _MOST_ITEMS)):
                value = 1.0 if items[x] == items[y] else fit[classes[items[x]], classes[items[y]]]
                total, worst, count = total + value, min(worst, value), count + 1
        value = worst if is_strict else total / max(count, 1)
        level = (
            FITTING if value >= 0.45 else LIKELY if value >= 0.25 else UNUSUAL if value >= 0.1 else CLASHING
        )
        levels[pair], others[pair], support[pair] = level if count or is_strict else MISSING, 0, 1
