"""Array types, and the few array operations that several layers share."""

from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Singles = NDArray[np.float32]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A kernel's signature needs the number of dimensions, which is 1 unless it is annotated so.
Ints2D = Annotated[Ints, 2]
Longs2D = Annotated[Longs, 2]
Singles2D = Annotated[Singles, 2]
Floats2D = Annotated[Floats, 2]

ArrayT = TypeVar("ArrayT", bound=NDArray[Any])


def frozen(array: ArrayT) -> ArrayT:
    """Mark an array read-only, as a memory-mapped one is, so that both share a kernel's one signature."""
    array.flags.writeable = False
    return array


def run_starts(ordered: NDArray[Any]) -> Flags:
    """True where a sorted array takes a new value."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct_rows(rows: Ints) -> Ints:
    """Each row once, sorted. Far quicker than `np.unique(axis=0)`."""
    widths = [int(column.max(initial=0)).bit_length() for column in rows.T]
    if not rows.size or sum(widths) > 63 or rows.min() < 0:
        rows = rows[np.lexsort(rows.T[::-1])]
        return rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]
    keys = np.zeros(len(rows), np.int64)
    for column, width in zip(rows.T, widths, strict=True):
        keys <<= width
        keys |= column
    keys.sort()
    keys = keys[run_starts(keys)]
    distinct = np.empty((len(keys), len(widths)), rows.dtype)
    for position in reversed(range(len(widths))):
        distinct[:, position] = keys & (1 << widths[position]) - 1
        keys >>= widths[position]
    return distinct


def offsets_of(sizes: NDArray[Any]) -> Longs:
    """Where each group starts when groups of these sizes are laid end to end, and then the total."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def rows_of(*columns: NDArray[Any] | int) -> Ints:
    """An int32 table with these columns. A number fills its whole column."""
    length = next((len(column) for column in columns if np.ndim(column)), 1)  # type: ignore[arg-type]
    rows = np.empty((length, len(columns)), np.int32)
    for position, column in enumerate(columns):
        rows[:, position] = column
    return rows
