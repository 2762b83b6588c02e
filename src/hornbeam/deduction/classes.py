"""Classes of attributes that rules made equal: a union-find, for use inside kernels.

Values need no help from it, since clauses copy them along each match of a merge. It serves unknown values.
A *cell* is one attribute of one node that a head has touched. It gets a *token*, an id above every value's,
as one of its values. That makes the attribute exist, and cells that share a token match as equal.
"""

from typing import NamedTuple

from hornbeam.matching.facts import ABSENT_RANK, EVERY_SHARD, NEW, NO_ROOM, Facts, add_fact, append, rank_of
from hornbeam.runtime.arrays import Flags, Ints, Longs
from hornbeam.runtime.kernels import inline, kernel, subroutine

FIRST_TOKEN = 2**30
FIRST_EFFECT = 2**30
"""In an output row, an effect's number from here on stands in the place of a label."""

# Columns of `Classes.cells`. `NEXT` links a class's members in a ring.
NODE, ATTRIBUTE_LABEL, PARENT, SIZE, NEXT, ENFORCED = range(6)
# Columns of `Classes.effects`. `SECOND` is -1 unless the effect is a merge.
FIRST, SECOND, ENFORCES = range(3)


class Classes(NamedTuple):
    cells: Ints
    filled: Longs
    effects: Ints
    """What a head does to attributes: the labels of one or two, and whether it enforces `=`."""
    cell_label: int
    """The label under which (node, attribute label) has its cell's number in place of a rank."""


class News(NamedTuple):
    """Where a thread lists the facts that it adds, as seeds for the next round."""

    rows: Ints
    filled: Longs
    wanted: Flags
    """By label, whether to list its facts."""
    credit: Longs
    """By rule, how many facts it has added; -1 for a rule that is switched off."""


@inline
def record(facts: Facts, news: News, shard: int, fact: tuple[int, int, int], rank: int, rule: int) -> bool:
    """Add a fact and list it if it is new. False if there is no room; the call can then be made again."""
    label, source, target = fact
    count = news.filled[0]
    if count == len(news.rows):
        return False
    outcome = add_fact(facts, shard, label, source, target, rank)
    if outcome == NEW:
        news.credit[rule] += 1
        if news.wanted[label]:
            news.rows[count, 0], news.rows[count, 1] = label, source
            news.rows[count, 2], news.rows[count, 3] = target, ABSENT_RANK
            news.filled[0] += 1
    return outcome != NO_ROOM


@inline
def root_of(cells: Ints, cell: int) -> int:
    while cells[cell, PARENT] != cell:
        cells[cell, PARENT] = cells[cells[cell, PARENT], PARENT]
        cell = cells[cell, PARENT]
    return cell


@subroutine
def _give_token(facts: Facts, cells: Ints, news: News, cell: int, owner: int, rank: int, rule: int) -> bool:
    fact = 0 + cells[cell, ATTRIBUTE_LABEL], 0 + cells[cell, NODE], FIRST_TOKEN + owner
    return record(facts, news, EVERY_SHARD, fact, rank, rule)


@subroutine
def _touch(facts: Facts, classes: Classes, news: News, label: int, node: int, rank: int, rule: int) -> int:
    """The cell of an attribute, which is made if need be; -1 if there is no room."""
    cells, cell = classes.cells, rank_of(facts, classes.cell_label, node, label)
    if cell == ABSENT_RANK:
        cell = classes.filled[0]
        if cell == len(cells):
            return -1
        cells[cell, NODE], cells[cell, ATTRIBUTE_LABEL], cells[cell, SIZE] = node, label, 0
        cells[cell, PARENT], cells[cell, NEXT], cells[cell, ENFORCED] = cell, cell, 0
        if append(facts, classes.cell_label, node, label, cell) == NO_ROOM:
            return -1
        classes.filled[0] += 1
    if cells[cell, SIZE] == 0:
        if not _give_token(facts, cells, news, cell, cell, rank, rule):
            return -1
        cells[cell, SIZE] = 1
    return cell


@subroutine
def apply_effect(facts: Facts, classes: Classes, news: News, row: Ints, rank: int) -> bool:
    """Apply a row (effect, node, other node, rule). False if there is no room; it can be applied again."""
    cells, effect, rule = classes.cells, classes.effects[row[0] - FIRST_EFFECT], row[3]
    first = _touch(facts, classes, news, effect[FIRST], row[1], rank, rule)
    second = first if effect[SECOND] < 0 else _touch(facts, classes, news, effect[SECOND], row[2], rank, rule)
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
        if not _give_token(facts, cells, news, member, large, rank, rule):
            return False
        member = cells[member, NEXT]
    cells[small, PARENT] = large
    cells[large, SIZE] += cells[small, SIZE]
    cells[large, NEXT], cells[small, NEXT] = cells[small, NEXT], cells[large, NEXT]
    return True


@kernel
def find_roots(cells: Ints, chosen: Ints, roots: Ints) -> None:
    for position in range(len(chosen)):
        roots[position] = root_of(cells, chosen[position])


@kernel
def list_members(cells: Ints, roots: Ints, members: Ints) -> None:
    """Fill `members` with the cells of each class in turn."""
    filled = 0
    for root in roots:
        member = root
        for _ in range(cells[root, SIZE]):
            members[filled], member = member, cells[member, NEXT]
            filled += 1
