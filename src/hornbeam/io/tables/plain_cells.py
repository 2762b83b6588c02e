"""Numbering the cells of a large file as they are split, so that each distinct name becomes text once.

This is over twice as fast as `pl.read_csv` into categories.
"""

import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.runtime.arrays import Bytes, Ints2D, Longs, Longs2D
from hornbeam.runtime.hashing import mix
from hornbeam.runtime.intrinsics import VECTOR_BITS, equal_lanes, lowest_bit, prefetch, word_at
from hornbeam.runtime.kernels import inline, kernel
from hornbeam.runtime.workers import Workers

_LANES = VECTOR_BITS // 8
_LINE_FEED, _RETURN = b"\n\r"
_NUMBER_BITS = 31
_BATCH, _AHEAD = 1 << 10, 16
_TOO_WIDE = -1
_MOST_THREADS = 4
"""Each thread has its own table, which may come to hold nearly every name."""

# Columns of a batch of cells, and cells of `_Names.counters`.
_START, _SIZE, _HASH = range(3)
_NAMES, _POOLED = range(2)


class _Names(NamedTuple):
    slots: Longs2D
    """A hash table of rows (hash, start in the pool << 31 | number). The empty name is 0, and has no slot."""
    pool: Bytes
    """Each name in turn, and a line feed after it."""
    counters: Longs


class _Share(NamedTuple):
    """What one thread made of the blocks that it took."""

    listed: str
    """Its names, one on each line."""
    categories: pl.Series
    parts: dict[int, Ints2D]
    """By block, the cells as positions in `categories`."""


@inline
def _part(text: Bytes, start: int, size: int) -> int:
    """Up to eight bytes as one word."""
    return word_at(text, start) & (-1 if size >= 8 else (1 << 8 * size) - 1)


@inline
def _hash(text: Bytes, start: int, size: int) -> int:
    code = 0
    for offset in range(0, size, 8):
        code = mix(code ^ _part(text, start + offset, size - offset))
    return code


@inline
def _home(slots: Longs, code: int) -> int:
    return (code >> 32) & (len(slots) - 1)


@inline
def _split(text: Bytes, start: int, separator: int, width: int, cells: Longs) -> tuple[int, int]:
    """List the cells of a batch of lines. Return their number or `_TOO_WIDE`, and the next line's start."""
    filled, row_end = 0, width
    for block in range(start, len(text) - _LANES, _LANES):
        cuts = equal_lanes(text, block, separator) | equal_lanes(text, block, _LINE_FEED)
        while cuts:
            cut, cuts = block + lowest_bit(cuts), cuts & (cuts - 1)
            if filled == row_end:
                return _TOO_WIDE, start
            ends_line = text[cut] == _LINE_FEED
            size = cut - start - (ends_line and cut > start and text[cut - 1] == _RETURN)
            cells[filled, _START], cells[filled, _SIZE] = start, size
            cells[filled, _HASH] = _hash(text, start, size)
            start, filled = cut + 1, filled + 1
            if ends_line:
                while filled < row_end:
                    cells[filled, _SIZE], filled = 0, filled + 1
                if (row_end := row_end + width) > _BATCH:
                    return filled, start
    return filled, start


@inline
def _number(names: _Names, text: Bytes, start: int, size: int, code: int) -> int:
    slots, pool, counters = names
    slot = _home(slots, code)
    while slots[slot, 1]:
        known = slots[slot, 1] >> _NUMBER_BITS
        if slots[slot, 0] == code and pool[known + size] == _LINE_FEED:
            differs = 0
            for offset in range(0, size, 8):
                rest = size - offset
                differs |= _part(pool, known + offset, rest) ^ _part(text, start + offset, rest)
            if not differs:
                return int(slots[slot, 1] & ((1 << _NUMBER_BITS) - 1))
        slot = (slot + 1) & (len(slots) - 1)
    number, known = counters[_NAMES], counters[_POOLED]
    for offset in range(size):
        pool[known + offset] = text[start + offset]
    pool[known + size] = _LINE_FEED
    slots[slot, 0], slots[slot, 1] = code, known << _NUMBER_BITS | number
    counters[_NAMES], counters[_POOLED] = number + 1, known + size + 1
    return int(number)


@kernel
def _number_lines(
    names: _Names, text: Bytes, separator: int, cells: Longs2D, numbers: Ints2D, at: Longs
) -> bool:
    """Fill rows of `numbers` while the table has room, from `at` = (byte, row). False at an overlong line."""
    slots, width = names.slots, numbers.shape[1]
    while at[1] < len(numbers) and 2 * (names.counters[_NAMES] + _BATCH) <= len(slots):
        filled, at[0] = _split(text, at[0], separator, width, cells)
        if filled == _TOO_WIDE:
            return False
        for first in range(0, filled, width):
            for cell in range(first, first + width):
                prefetch(slots, 2 * _home(slots, cells[cell + 2 * _AHEAD, _HASH]))
                prefetch(names.pool, slots[_home(slots, cells[cell + _AHEAD, _HASH]), 1] >> _NUMBER_BITS)
                start, size, code = cells[cell, _START], cells[cell, _SIZE], cells[cell, _HASH]
                numbers[at[1], cell - first] = _number(names, text, start, size, code) if size else 0
            at[1] += 1
    return True


@kernel
def _rehash(slots: Longs2D, larger: Longs2D) -> None:
    for old in range(len(slots)):
        if slots[old, 1]:
            slot = _home(larger, slots[old, 0])
            while larger[slot, 1]:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]


def _with_room(names: _Names, size: int) -> _Names:
    """Room for a batch in the table, and for all of a text in the pool."""
    slots, pool, counters = names
    if 2 * (counters[_NAMES] + _BATCH) > len(slots):
        slots = np.zeros((4 * len(slots), 2), np.int64)
        _rehash(names.slots, slots)
    if counters[_POOLED] + size > len(pool):
        pool = np.empty(2 * (counters[_POOLED] + size), np.uint8)
        pool[: counters[_POOLED]] = names.pool[: counters[_POOLED]]
    return _Names(slots, pool, counters)


def _take_blocks(blocks: Iterator[tuple[int, bytes]], separator: str, width: int) -> _Share | None:
    pool, counters = np.array([_LINE_FEED], np.uint8), np.ones(2, np.int64)
    names, parts = _Names(np.zeros((4 * _BATCH, 2), np.int64), pool, counters), {}
    cells = np.zeros((_BATCH + 2 * _AHEAD, 3), np.int64)
    for number, block in blocks:
        text, at = np.frombuffer(block + bytes(_LANES), np.uint8), np.zeros(2, np.int64)
        parts[number] = np.empty((np.count_nonzero(text == _LINE_FEED), width), np.int32)
        while at[0] < len(block):
            names = _with_room(names, len(text))
            if not _number_lines(names, text, ord(separator), cells, parts[number], at):
                return None
    try:
        listed = str(names.pool[: counters[_POOLED] - 1].data, "utf-8")
    except UnicodeDecodeError:
        return None
    return _Share(listed, pl.Series([listed]).str.split("\n")[0].cast(pl.Categorical), parts)


def plain_cells(blocks: Iterable[bytes], separator: str, width: int) -> tuple[str, list[pl.Series]] | None:
    """Of text without quoting: each cell on a line, with few repeats, and the columns as categories.

    Each block ends with a line feed. A cell that a short line lacks is empty. `None` if a line has too many
    cells, or the text is not UTF-8.
    """
    numbered, turn = enumerate(blocks), threading.Lock()

    def next_block() -> tuple[int, bytes] | None:
        with turn:
            return None if workers.cut_short else next(numbered, None)

    with Workers(min(pl.thread_pool_size(), _MOST_THREADS)) as workers:
        feeds = [iter(next_block, None) for _ in range(workers.threads)]
        found = workers.map(partial(_take_blocks, separator=separator, width=width), feeds)
        shares = list(filter(None, found))
        if len(shares) < len(found):
            return None
        categories = pl.concat([share.categories for share in shares], rechunk=True)
        firsts = accumulate((len(share.categories) for share in shares), initial=0)
        parts = sorted(
            (k, first, part)
            for share, first in zip(shares, firsts, strict=False)
            for k, part in share.parts.items()
        )

        def column(position: int) -> pl.Series:
            cells = np.concatenate([part[:, position] + first for _, first, part in parts])
            return categories[cells.view(np.uint32)]

        return "\n".join(share.listed for share in shares), workers.map(column, range(width))
