"""Which predicted facts may be suggested at all."""

from functools import cache

import numpy as np

from hornbeam.graph.joins import flags_at, targets_of
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK


class Admission:
    """A suggestion is new, is a loop only in a relation with loops, and fits its relation's types."""

    def __init__(self, base: FactBase, types: bool) -> None:
        self.base, self.graph = base, base.graph
        self.types = types and self.graph.label_count > 0
        self._has_loops = cache(self._find_loops)
        self._labels_seen = cache(self._find_labels_seen)

    def admits(self, facts: Ints) -> Flags:
        """Judge rows (forward arc, subject, object)."""
        admitted: Flags = self.base.ranks(facts) == ABSENT_RANK
        for row in np.flatnonzero(admitted & (facts[:, 1] == facts[:, 2])):
            admitted[row] = self._has_loops(facts[row, 0])
        if self.types:
            for rows in groups_of(facts[:, 0]):
                arc = facts[rows[0], 0]
                admitted[rows] &= self.fits(arc, facts[rows, 1]) & self.fits(arc ^ 1, facts[rows, 2])
        return admitted

    def fits(self, arc: int, nodes: Ints) -> Flags:
        """Whether each node has no type, or shares one with a node that this arc leads from."""
        # A relation that only rules name has no types to hold its suggestions to.
        if not self.types or arc >= self.graph.type_arc:
            return np.ones(len(nodes), np.bool_)
        owners, labels = targets_of(self.graph, self.graph.type_arc, nodes)
        sharing = owners[np.isin(labels, self._labels_seen(arc))]
        return ~flags_at(owners, len(nodes)) | flags_at(sharing, len(nodes))

    def _find_labels_seen(self, arc: int) -> Ints:
        sources = self.graph.adjacency.distinct_sources(arc)
        return np.unique(targets_of(self.graph, self.graph.type_arc, sources)[1])

    def _find_loops(self, arc: int) -> bool:
        return arc < self.graph.type_arc and bool(np.equal(*self.graph.adjacency.pairs(arc)).any())
