"""Which predicted facts may be suggested at all."""

from functools import cache

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import flags_at, targets_of
from hornbeam.graph.rows import ARC, NO_ROWS, SOURCE, TARGET, among
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.sorted_keys import groups_of


class Admission:
    """A suggestion is new and not rejected, is a loop only in a relation with loops, and fits the types."""

    def __init__(self, graph: Graph, types: bool, rejected: Ints = NO_ROWS) -> None:
        self.graph, self._rejected = graph, rejected
        self.types = types and self.graph.label_count > 0
        self._has_loops = cache(self._find_loops)
        self._labels_seen = cache(self._find_labels_seen)

    def admits(self, facts: Ints) -> Flags:
        """Judge rows (forward arc, subject, object)."""
        admitted: Flags = ~self.graph.has(facts)
        if len(self._rejected):
            admitted &= ~among(facts, self._rejected)
        for row in np.flatnonzero(admitted & (facts[:, SOURCE] == facts[:, TARGET])):
            admitted[row] = self._has_loops(facts[row, ARC])
        if self.types:
            for rows in groups_of(facts[:, ARC]):
                arc = facts[rows[0], 0]
                admitted[rows] &= self.fits(arc, facts[rows, SOURCE]) & self.fits(
                    arc ^ 1, facts[rows, TARGET]
                )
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
