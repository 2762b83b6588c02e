"""Running plans from Python."""

from collections.abc import Iterator, Sequence

import numpy as np

from hornbeam.matching.matcher import FINISHED, STEP, Cursor, match
from hornbeam.matching.program import LINK_INVERSE, LINK_LABEL, NOWHERE, Plan, Program, assemble
from hornbeam.matching.store import Store
from hornbeam.runtime.arrays import Ints, Longs

_FIRST_ROWS, _MOST_ROWS = 1 << 10, 1 << 16
_CACHE_LINE = 16


def prepare(store: Store, groups: Sequence[Sequence[Plan]]) -> Program:
    """Assemble plans, and have the store keep the indexes that they read."""
    program = assemble(groups)
    backwards = program.links[(program.links[:, LINK_INVERSE] == 1) & (program.links[:, LINK_LABEL] >= 0)]
    store.mirror(set(backwards[:, LINK_LABEL].tolist()))
    return program


def new_cursor(program: Program, claims: Longs | None = None) -> Cursor:
    # The padding keeps two threads' cursors off one cache line.
    place = np.zeros(6 + _CACHE_LINE, np.int64)[:6]
    place[STEP] = NOWHERE
    return Cursor(
        place,
        np.zeros(program.registers + _CACHE_LINE, np.int64)[: program.registers],
        np.empty((len(program.steps) + 4, 5), np.int64),
        np.empty((len(program.links) + 4, 6), np.int64),
        np.array([0, 1 << 31], np.int64) if claims is None else claims,
    )


def search(store: Store, program: Program, seeds: Ints) -> Iterator[Ints]:
    """Yield the output rows in batches, in the order of their seeds. The next batch overwrites each."""
    cursor = new_cursor(program)
    out = np.empty((_FIRST_ROWS, program.outputs.shape[1]), np.int32)
    while len(seeds) and not cursor.place[FINISHED]:
        yield out[: match(store.facts, program, seeds, cursor, out)]
        if len(out) < _MOST_ROWS and not cursor.place[FINISHED]:
            out = np.empty((8 * len(out), out.shape[1]), np.int32)


def search_all(store: Store, program: Program, seeds: Ints) -> Ints:
    """All the output rows at once."""
    batches = [batch.copy() for batch in search(store, program, seeds)]
    return np.concatenate(batches) if batches else np.empty((0, program.outputs.shape[1]), np.int32)


def least_rows(store: Store, program: Program, seeds: Ints) -> Ints:
    """For each value in the first output column, the smallest row: a choice that no table layout affects."""
    least = np.empty((0, program.outputs.shape[1]), np.int32)
    settled = []
    for batch in search(store, program, seeds):
        rows = np.concatenate([least, batch])
        rows = rows[np.lexsort(rows.T[::-1])]
        rows = rows[np.diff(rows[:, 0], prepend=-1) != 0]
        settled.append(rows[:-1])
        least = rows[-1:]
    return np.concatenate([*settled, least])
