"""Classes of attributes that rules made equal: a union-find, for use inside kernels.

It serves only unknown values: clauses copy the known ones along each merge.
A *cell* is one attribute of one node that a head has touched. It gets a *token*, an id above every value's,
as one of its values. That makes the attribute exist, and cells that share a token match as equal.
"""

from typing import NamedTuple

from hornbeam.deduction.program.predicates import FIRST_EFFECT, RULE
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.runtime.arrays import Flags, Ints, Ints2D, Longs
from hornbeam.runtime.kernels import inline, kernel, subroutine
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.facts import (
    ABSENT_RANK,
    EVERY_SHARD,
    NEW,
    NO_ROOM,
    FactArrays,
    add_fact,
    append,
    rank_of,
)

# Columns of `Classes.cells`. `NEXT_MEMBER` links a class's members in a ring, and `ENFORCED` holds bits.
CELL_NODE, CELL_ARC, PARENT, SIZE, NEXT_MEMBER, ENFORCED = range(6)
# Columns of `Classes.effects`. `SECOND` is -1 unless the effect is a merge.
FIRST, SECOND, ENFORCES = range(3)


class Classes(NamedTuple):
    cells: Ints2D
    filled: Longs
    effects: Ints2D
    """A row for each `Effect`."""
    cell_arc: int
    """The arc of `CELLS`."""


class Delta(NamedTuple):
    """Where a thread lists the facts that it adds, as seeds for the next round."""

    rows: Ints2D
    filled: Longs
    wanted: Flags
    """By arc, whether to list its facts."""
    facts_by_rule: Longs
    """By rule, how many facts it has added; -1 for a rule that is switched off."""


@inline
def add_to_delta(
    facts: FactArrays, delta: Delta, shard: int, fact: tuple[int, int, int], rank: int, rule: int
) -> bool:
    """Add a fact and list it if it is new. False if there is no room; the call can then be made again."""
    arc, source, target = fact
    count = delta.filled[0]
    if count == len(delta.rows):
        return False
    outcome = add_fact(facts, shard, arc, source, target, rank)
    if outcome == NEW:
        delta.facts_by_rule[rule] += 1
        if delta.wanted[arc]:
            delta.rows[count, ARC], delta.rows[count, SOURCE] = arc, source
            delta.rows[count, TARGET], delta.rows[count, RANK] = target, ABSENT_RANK
            delta.filled[0] += 1
    return outcome != NO_ROOM


@inline
def root_of(cells: Ints, cell: int) -> int:
    while cells[cell, PARENT] != cell:
        cells[cell, PARENT] = cells[cells[cell, PARENT], PARENT]
        cell = cells[cell, PARENT]
    return cell


@subroutine
def _give_token(
    facts: FactArrays, cells: Ints, delta: Delta, cell: int, owner: int, rank: int, rule: int
) -> bool:
    fact = 0 + cells[cell, CELL_ARC], 0 + cells[cell, CELL_NODE], FIRST_TOKEN + owner
    return add_to_delta(facts, delta, EVERY_SHARD, fact, rank, rule)


@subroutine
def _touch(
    facts: FactArrays, classes: Classes, delta: Delta, arc: int, node: int, rank: int, rule: int
) -> int:
    """Find or create an attribute's cell; -1 if there is no room."""
    cells, cell = classes.cells, rank_of(facts, classes.cell_arc, node, arc)
    if cell == ABSENT_RANK:
        cell = classes.filled[0]
        if cell == len(cells):
            return -1
        cells[cell, CELL_NODE], cells[cell, CELL_ARC], cells[cell, SIZE] = node, arc, 0
        cells[cell, PARENT], cells[cell, NEXT_MEMBER], cells[cell, ENFORCED] = cell, cell, 0
        if append(facts, classes.cell_arc, node, arc, cell) == NO_ROOM:
            return -1
        classes.filled[0] += 1
    if cells[cell, SIZE] == 0:
        if not _give_token(facts, cells, delta, cell, cell, rank, rule):
            return -1
        cells[cell, SIZE] = 1
    return cell


@subroutine
def apply_effect(facts: FactArrays, classes: Classes, delta: Delta, row: Ints, rank: int) -> bool:
    """Apply a row (effect, node, other node, rule). False if there is no room; it can be applied again."""
    cells, effect, rule = classes.cells, classes.effects[row[ARC] - FIRST_EFFECT], row[RULE]
    first = second = _touch(facts, classes, delta, effect[FIRST], row[SOURCE], rank, rule)
    if effect[SECOND] >= 0:
        second = _touch(facts, classes, delta, effect[SECOND], row[TARGET], rank, rule)
    if first < 0 or second < 0:
        return False
    cells[first, ENFORCED] |= effect[ENFORCES]
    cells[second, ENFORCED] |= effect[ENFORCES]
    large, small = root_of(cells, first), root_of(cells, second)
    if large == small:
        return True
    if cells[large, SIZE] < cells[small, SIZE]:
        large, small = small, large
    member = small
    for _ in range(cells[small, SIZE]):
        if not _give_token(facts, cells, delta, member, large, rank, rule):
            return False
        member = cells[member, NEXT_MEMBER]
    cells[small, PARENT] = large
    cells[large, SIZE] += cells[small, SIZE]
    after_large, after_small = cells[large, NEXT_MEMBER], cells[small, NEXT_MEMBER]
    cells[large, NEXT_MEMBER], cells[small, NEXT_MEMBER] = after_small, after_large
    return True


@kernel
def find_roots(cells: Ints2D, chosen: Ints, roots: Ints) -> None:
    for position in range(len(chosen)):
        roots[position] = root_of(cells, chosen[position])


@kernel
def list_members(cells: Ints2D, roots: Ints, members: Ints) -> None:
    filled = 0
    for root in roots:
        member = root
        for _ in range(cells[root, SIZE]):
            members[filled], member = member, cells[member, NEXT_MEMBER]
            filled += 1
