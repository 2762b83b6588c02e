"""One thread's place in a search."""

from typing import NamedTuple

import numpy as np

from hornbeam.matching.program import NOWHERE, Program
from hornbeam.runtime.arrays import Longs, Longs2D
from hornbeam.runtime.kernels import inline

# Cells of `Cursor.place`, and columns of `Cursor.walks` and `Cursor.runs`.
SEED, END_SEED, PLAN, END_PLAN, STEP, FINISHED, CALL = range(7)
DRIVER, POSITION, SLOT, END_SLOT, SHARD, NEXT, END_FOUND, FOUND = range(8)
RUN_ARC, RUN_SOURCE, LIMIT, LOW, HIGH, TABLE, RUN_SIZE, LOOKED_UP = range(8)

BATCH = 32
_CACHE_LINE = 16


class Cursor(NamedTuple):
    place: Longs
    registers: Longs
    walks: Longs2D
    """For each of a plan's steps: the link that supplies its candidates, how far that has got, and from
    `FOUND` on a batch of the candidates that passed."""
    runs: Longs2D
    """For each link, where its source's targets lie, and in which call that was looked up."""
    claims: Longs
    """The next unclaimed seed, and how many to claim at once. Threads share it to divide the seeds."""


def new_cursor(program: Program, claims: Longs | None = None) -> Cursor:
    # The padding keeps two threads' cursors off one cache line.
    place = np.zeros(CALL + 1 + _CACHE_LINE, np.int64)[: CALL + 1]
    place[STEP] = NOWHERE
    return Cursor(
        place,
        np.zeros(program.registers + _CACHE_LINE, np.int64)[: program.registers],
        np.empty((program.depth + 1, FOUND + BATCH + 1), np.int64),
        np.zeros((len(program.links) + 2, LOOKED_UP + 1), np.int64),
        np.array([0, 1 << 31], np.int64) if claims is None else claims,
    )


@inline
def rewind(cursor: Cursor) -> None:
    for cell in range(CALL):
        cursor.place[cell] = 0
    cursor.place[STEP] = NOWHERE
    cursor.claims[0] = 0


@inline
def value_of(registers: Longs, operand: int) -> int:
    return operand if operand >= 0 else registers[~operand]
