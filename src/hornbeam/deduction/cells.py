"""Reading the classes of a chase: their members, and the values that they hold."""

import numpy as np

from hornbeam.deduction.chase import Chase
from hornbeam.deduction.classes import ATTRIBUTE_LABEL, FIRST_TOKEN, NODE, SIZE, find_roots, list_members
from hornbeam.matching.pattern import Link, Pattern
from hornbeam.matching.search import query, search_all
from hornbeam.matching.store import Store
from hornbeam.runtime.arrays import Flags, Ints, rows_of


def targets_of(store: Store, labels: Ints | int, sources: Ints) -> Ints:
    """A row (position, target) for each fact of each directed label and source."""
    program = query(store, Pattern((Link(~1, ~2, ~3),)), [~0, ~1, ~2], [~0, ~3])
    return search_all(store, program, rows_of(0, np.arange(len(sources)), labels, sources))


class Cells:
    """The cells of a chase as they stand. Make it again after the chase has gone on."""

    def __init__(self, chase: Chase) -> None:
        self.store, classes = chase.store, chase.engine.classes
        self.table = classes.cells[: classes.filled[0]]
        self._cell_label = classes.cell_label

    def every(self) -> Ints:
        return np.flatnonzero(self.table[:, SIZE]).astype(np.int32)

    def find(self, labels: Ints | int, nodes: Ints | int) -> Ints:
        """The cell of each attribute, or -1 if no head touches it."""
        cells = self.store.ranks(rows_of(self._cell_label, nodes, labels))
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
        return targets_of(self.store, self.table[cells, ATTRIBUTE_LABEL], self.table[cells, NODE])

    def known_counts(self, cells: Ints) -> Ints:
        contents = self.contents(cells)
        return np.bincount(contents[is_known(self.store, contents[:, 1]), 0], minlength=len(cells)).astype(
            np.int32
        )


def is_known(store: Store, values: Ints) -> Flags:
    """Whether each id is neither a token nor an unknown value that the graph stores."""
    return (values < FIRST_TOKEN) & ~np.isin(values, store.unknown_values)
