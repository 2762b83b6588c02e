"""Running plans from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from hornbeam.graph.vocabulary import TYPES
from hornbeam.matching.cursor import FINISHED, new_cursor
from hornbeam.matching.matcher import match
from hornbeam.matching.pattern import NO_LIMIT, Link, Pattern
from hornbeam.matching.planner import plan
from hornbeam.matching.program import (
    EARLIER_REGISTER,
    LINK_ARC,
    LINK_INVERSE,
    SO_FAR_REGISTER,
    Plan,
    Program,
    assemble,
    split_by_target,
)
from hornbeam.runtime.arrays import Ints, rows_of, run_starts
from hornbeam.storage.fact_base import FactBase

_FIRST_ROWS, _MOST_ROWS = 1 << 10, 1 << 16


def prepare(base: FactBase, groups: Sequence[Sequence[Plan]]) -> Program:
    """Assemble plans, and have the fact base index the inverse arcs that they read."""
    program = assemble(groups)
    backwards = program.links[(program.links[:, LINK_INVERSE] == 1) & (program.links[:, LINK_ARC] >= 0)]
    base.mirror(set(backwards[:, LINK_ARC].tolist()))
    return program


def prepare_by_arc(base: FactBase, groups: Mapping[int, Sequence[Plan]]) -> Program:
    """`prepare` for plans whose group is an arc. Seeds of any other arc start no plan."""
    program = prepare(base, [groups.get(arc, []) for arc in range(max(groups, default=0) + 1)])
    # All labels share one arc, and a hierarchy has a plan for each of thousands.
    arc = base.vocabulary.arc(TYPES)
    labels = [plan.target for plan in groups.get(arc, ())]
    return split_by_target(program, arc, labels) if any(k is not None for k in labels) else program


def search(base: FactBase, program: Program, seeds: Ints) -> Iterator[Ints]:
    """Yield the output rows in batches, in the order of their seeds. The next batch overwrites each."""
    cursor = new_cursor(program)
    cursor.registers[EARLIER_REGISTER] = cursor.registers[SO_FAR_REGISTER] = NO_LIMIT
    out = np.empty((_FIRST_ROWS, program.outputs.shape[1]), np.int32)
    while len(seeds) and not cursor.place[FINISHED]:
        yield out[: match(base.facts, program, seeds, cursor, out)]
        if len(out) < _MOST_ROWS and not cursor.place[FINISHED]:
            out = np.empty((8 * len(out), out.shape[1]), np.int32)


def search_all(base: FactBase, program: Program, seeds: Ints) -> Ints:
    batches = [batch.copy() for batch in search(base, program, seeds)]
    return np.concatenate(batches) if batches else np.empty((0, program.outputs.shape[1]), np.int32)


def least_rows(batches: Iterable[Ints], width: int) -> Ints:
    """The smallest row for each value of the first column, which must be sorted across the batches.

    The choice does not depend on the order in which facts are stored.
    """
    least = np.empty((0, width), np.int32)
    settled = []
    for batch in batches:
        rows = np.concatenate([least, batch])
        if len(rows) > 1:
            rows = rows[np.lexsort(rows.T[::-1])]
            rows = rows[run_starts(rows[:, 0])]
        settled.append(rows[:-1])
        least = rows[-1:]
    return np.concatenate([*settled, least])


def search_least(base: FactBase, program: Program, seeds: Ints) -> Ints:
    """The smallest output row of each seed that has one. Its first column must number the seeds."""
    return least_rows(search(base, program, seeds), program.outputs.shape[1])


def query(base: FactBase, pattern: Pattern, seed: Sequence[int], output: Sequence[int]) -> Program:
    """The program of a single plan. Its seeds are rows (0, *seed)."""
    return prepare(base, [[plan(pattern, seed, [output], base.fanout, one_way=base.costly_to_mirror)]])


def find_targets(base: FactBase, arcs: Ints | int, sources: Ints) -> Ints:
    """A row (position, target) for each fact of each arc and source."""
    program = query(base, Pattern((Link(~1, ~2, ~3),)), [~0, ~1, ~2], [~0, ~3])
    return search_all(base, program, rows_of(0, np.arange(len(sources)), arcs, sources))
