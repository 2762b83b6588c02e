"""Eight `float32` numbers in one register, for kernels. `+ - * /` work lane by lane, and with plain numbers.

LLVM finds vector instructions by itself only for long loops, and never for a row of a table.
"""

from collections.abc import Callable
from typing import Any, cast

from hornbeam.runtime.arrays import Singles
from hornbeam.runtime.intrinsics import Intrinsic
from hornbeam.runtime.kernels import inline

Lanes = Any
"""To a type checker. The type exists only inside kernels."""

load_lanes = cast(Callable[[Singles], Lanes], Intrinsic("load_lanes"))
"""The first cells of a contiguous row. All of them must exist."""

store_lanes = cast(Callable[[Singles, Lanes], None], Intrinsic("store_lanes"))

as_lanes = cast(Callable[[tuple[float, ...]], Lanes], Intrinsic("as_lanes"))

lane_sum = cast(Callable[[Lanes], float], Intrinsic("lane_sum"))

lane_roots = cast(Callable[[Lanes], Lanes], Intrinsic("lane_roots"))

split_lanes = cast(Callable[[Lanes], tuple[Lanes, Lanes]], Intrinsic("split_lanes"))
"""Each positive number as `rest * 2 ** power`, with the rest between the roots of a half and of two."""


@inline
def add_lanes(row: Singles, lanes: Lanes) -> None:
    store_lanes(row, load_lanes(row) + lanes)


@inline
def lane_logs(lanes: Lanes) -> Lanes:
    """The logs of positive numbers, by the series of `2 * atanh`. Its error is below that of rounding."""
    rests, powers = split_lanes(lanes)
    ratios = (rests - 1) / (rests + 1)
    squares = ratios * ratios
    return ratios * (2 + squares * (2 / 3 + squares * (2 / 5 + squares * (2 / 7)))) + 0.69314718 * powers
