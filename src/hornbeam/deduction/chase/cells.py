"""Reading the classes of a chase: their members, and the values that they hold."""

import numpy as np

from hornbeam.deduction.chase.classes import (
    CELL_ARC,
    CELL_NODE,
    ENFORCED,
    FIRST,
    NEXT_MEMBER,
    PARENT,
    SIZE,
    Classes,
    find_roots,
    list_members,
)
from hornbeam.deduction.program.predicates import FIRST_EFFECT
from hornbeam.graph.rows import ARC, RANK, SOURCE, where
from hornbeam.matching.search import find_targets
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.fact_base import FactBase


class Cells:
    """A view of a chase's cells, valid until the chase goes on."""

    def __init__(self, base: FactBase, classes: Classes) -> None:
        self.base, self._classes = base, classes
        self.table = classes.cells[: classes.filled[0]]

    def every(self) -> Ints:
        return np.flatnonzero(self.table[:, SIZE]).astype(np.int32)

    def keys(self, cells: Ints) -> Ints:
        return self.table[cells][:, [CELL_ARC, CELL_NODE]]

    def find(self, arcs: Ints | int, nodes: Ints | int) -> Ints:
        """The cell of each attribute, or -1 if no head touches it."""
        cells = self.base.ranks(rows_of(self._classes.cell_arc, nodes, arcs))
        exists = cells < len(self.table)
        exists[exists] = self.table[cells[exists], SIZE] > 0
        return np.where(exists, cells, -1).astype(np.int32)

    def roots(self, cells: Ints) -> Ints:
        roots = np.empty_like(cells)
        if len(cells):
            find_roots(self.table, np.ascontiguousarray(cells), roots)
        return roots

    def members(self, roots: Ints) -> Ints:
        """The cells of each class in turn."""
        members = np.empty(self.table[roots, SIZE].sum(), np.int32)
        if len(roots):
            list_members(self.table, roots, members)
        return members

    def contents(self, cells: Ints) -> Ints:
        """Two arrays: a position in `cells`, and an id, for each of their values and tokens."""
        if not len(cells):
            return np.empty((2, 0), np.int32)
        return find_targets(self.base, self.table[cells, CELL_ARC], self.table[cells, CELL_NODE]).T

    def dissolve(self, effects: Ints) -> Ints:
        """Break up the classes that these effects built, and return their tokens, to be removed."""
        # Both cells of a merge that was applied are in one class, so the first is enough.
        touched = self.find(self._classes.effects[effects[:, ARC] - FIRST_EFFECT, FIRST], effects[:, SOURCE])
        members = self.members(np.unique(self.roots(touched[touched >= 0])))
        positions, ids = self.contents(members)
        rows = where(rows_of(*self.keys(members[positions]).T, ids, 0), ids >= FIRST_TOKEN)
        rows[:, RANK] = self.base.ranks(rows)
        self.table[members, PARENT] = self.table[members, NEXT_MEMBER] = members
        self.table[members, SIZE] = self.table[members, ENFORCED] = 0
        return rows


def is_known(base: FactBase, values: Ints) -> Flags:
    """Whether each id is neither a token nor an unknown value that the graph stores."""
    return (values < FIRST_TOKEN) & ~np.isin(values, base.unknown_values)
