"""The processor operations that kernels need and Numba does not offer. `instructions.py` has their code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from numpy.typing import NDArray

from hornbeam.runtime.arrays import Bytes, Ints, Longs

VECTOR_BITS = 512
LANES = 8
"""How many numbers `lanes.py` works on at once."""


@dataclass(frozen=True)
class Intrinsic:
    name: str


equal_lanes = cast(Callable[[Bytes | Ints | Longs, int, int], int], Intrinsic("equal_lanes"))
"""A bit for each cell, among the `VECTOR_BITS` from a position on, whose low 32 bits equal a value.

It replaces a search whose branches the processor could not predict. All of those cells must exist."""

word_at = cast(Callable[[Bytes, int], int], Intrinsic("word_at"))
"""The eight bytes from a position on, with the first as the lowest. All of them must exist."""

prefetch = cast(Callable[[NDArray[Any], int], None], Intrinsic("prefetch"))
"""Start fetching a cell from memory, without waiting for it. The cell need not exist."""

lowest_bit = cast(Callable[[int], int], Intrinsic("lowest_bit"))
"""The position of the lowest bit that is set."""

stopped = cast(Callable[[Longs], bool], Intrinsic("stopped"))
"""Whether another thread has raised `Workers.stop`. A plain read would be hoisted out of the loop."""

fetch_add = cast(Callable[[Longs, int], int], Intrinsic("fetch_add"))
"""Add to an array's first cell atomically, and return what it held before."""
