"""Reading the classes of a chase: their members, and the values that they hold."""

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.classes import CELL_ARC, CELL_NODE, FIRST_TOKEN, SIZE, find_roots, list_members
from hornbeam.matching.pattern import Link, Pattern
from hornbeam.matching.search import query, search_all
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.storage.fact_base import FactBase


def find_targets(base: FactBase, arcs: Ints | int, sources: Ints) -> Ints:
    """A row (position, target) for each fact of each arc and source."""
    program = query(base, Pattern((Link(~1, ~2, ~3),)), [~0, ~1, ~2], [~0, ~3])
    return search_all(base, program, rows_of(0, np.arange(len(sources)), arcs, sources))


class Cells:
    """The cells of a chase as they stand. Make it again after the chase has gone on."""

    def __init__(self, chase: Chase) -> None:
        self.base, classes = chase.base, chase.engine.classes
        self.table = classes.cells[: classes.filled[0]]
        self._cell_arc = classes.cell_arc

    def every(self) -> Ints:
        return np.flatnonzero(self.table[:, SIZE]).astype(np.int32)

    def find(self, arcs: Ints | int, nodes: Ints | int) -> Ints:
        """The cell of each attribute, or -1 if no head touches it."""
        cells = self.base.ranks(rows_of(self._cell_arc, nodes, arcs))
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
        """A row (position in `cells`, id) for each of their values and tokens."""
        if not len(cells):
            return np.empty((0, 2), np.int32)
        return find_targets(self.base, self.table[cells, CELL_ARC], self.table[cells, CELL_NODE])

    def known_counts(self, cells: Ints) -> Ints:
        contents = self.contents(cells)
        return np.bincount(contents[is_known(self.base, contents[:, 1]), 0], minlength=len(cells)).astype(
            np.int32
        )


def is_known(base: FactBase, values: Ints) -> Flags:
    """Whether each id is neither a token nor an unknown value that the graph stores."""
    return (values < FIRST_TOKEN) & ~np.isin(values, base.unknown_values)
