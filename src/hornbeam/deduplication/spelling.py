"""Typing errors and abbreviations, between two runs of one array of letters."""

import numpy as np
from numpy.typing import NDArray

from hornbeam.runtime.kernels import inline, subroutine

Letters = NDArray[np.uint16]
FAR = 3
_PLURAL = ord("s")


@inline
def common_start(letters: Letters, a: int, a_end: int, b: int, b_end: int) -> int:
    length, most = 0, min(a_end - a, b_end - b)
    while length < most and letters[a + length] == letters[b + length]:
        length += 1
    return length


@inline
def _is_swap(letters: Letters, a: int, b: int) -> bool:
    return letters[a] == letters[b + 1] and letters[a + 1] == letters[b]  # type: ignore[no-any-return]


@subroutine
def edits(letters: Letters, a: int, a_end: int, b: int, b_end: int) -> int:
    """The optimal string alignment distance, or `FAR` if that is over two.

    Without their common start and end, two runs differ at both ends, so each end takes one of the two edits.
    """
    if abs(a_end - a - b_end + b) >= FAR:
        return FAR
    same = common_start(letters, a, a_end, b, b_end)
    a, b = a + same, b + same
    while a < a_end and b < b_end and letters[a_end - 1] == letters[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    longer, shorter = max(a_end - a, b_end - b), min(a_end - a, b_end - b)
    if longer <= 2:
        return 1 if shorter == 2 and _is_swap(letters, a, b) else longer
    steps = (1, 1), (1, 0), (0, 1), (2, 2)
    for a_head, b_head in steps:
        for a_tail, b_tail in steps:
            rest = a_end - a - a_head - a_tail
            if (
                rest >= 0
                and rest == b_end - b - b_head - b_tail
                and (a_head < 2 or _is_swap(letters, a, b))
                and (a_tail < 2 or _is_swap(letters, a_end - 2, b_end - 2))
                and common_start(letters, a + a_head, a_end - a_tail, b + b_head, b_end - b_tail) == rest
            ):
                return 2
    return FAR


@inline
def typos(letters: Letters, a: int, a_end: int, b: int, b_end: int) -> int:
    """The edits, or `FAR` if they are too many for so few letters: one takes four, and two take six."""
    length = max(a_end - a, b_end - b)
    count = edits(letters, a, a_end, b, b_end)
    return count if count == 0 or length >= 2 + 2 * count else FAR


@inline
def is_short_for(letters: Letters, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Whether one word is the initial of the other, or its first three or more letters."""
    shorter = min(a_end - a, b_end - b)
    return shorter != 2 and common_start(letters, a, a_end, b, b_end) == shorter


@inline
def is_plural(letters: Letters, a: int, a_end: int, b: int, b_end: int) -> bool:
    """Whether one run is the other and an `s`."""
    shorter, last = min(a_end - a, b_end - b), a_end - 1 if a_end - a > b_end - b else b_end - 1
    is_extended = abs(a_end - a - b_end + b) == 1 and common_start(letters, a, a_end, b, b_end) == shorter
    return is_extended and letters[last] == _PLURAL
