"""Which predicted facts may be suggested at all."""

from functools import cache

import numpy as np

from hornbeam.completion.lookups import flags_at, targets_of
from hornbeam.matching.facts import ABSENT_RANK
from hornbeam.matching.store import Store
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.sorted_keys import groups_of


class Admission:
    """A suggestion is new, is a loop only in a relation with loops, and fits its relation's types."""

    def __init__(self, store: Store, types: bool) -> None:
        self.store, self.graph = store, store.graph
        self.types = types and self.graph.label_count > 0
        self._has_loops = cache(self._find_loops)
        self._labels_seen = cache(self._find_labels_seen)

    def admits(self, facts: Ints) -> Flags:
        """Judge rows (forward label, subject, object)."""
        admitted: Flags = self.store.ranks(facts) == ABSENT_RANK
        for row in np.flatnonzero(admitted & (facts[:, 1] == facts[:, 2])):
            admitted[row] = self._has_loops(facts[row, 0])
        if self.types:
            for rows in groups_of(facts[:, 0]):
                label = facts[rows[0], 0]
                admitted[rows] &= self.fits(label, facts[rows, 1]) & self.fits(label ^ 1, facts[rows, 2])
        return admitted

    def fits(self, label: int, nodes: Ints) -> Flags:
        """Whether each node has no type, or shares one with a node that this directed label leads from."""
        # A relation that only rules name has no types to hold its suggestions to.
        if not self.types or label >= self.graph.type_label:
            return np.ones(len(nodes), np.bool_)
        owners, labels = targets_of(self.graph, self.graph.type_label, nodes)
        sharing = owners[np.isin(labels, self._labels_seen(label))]
        return ~flags_at(owners, len(nodes)) | flags_at(sharing, len(nodes))

    def _find_labels_seen(self, label: int) -> Ints:
        sources = self.graph.adjacency.distinct_sources(label)
        return np.unique(targets_of(self.graph, self.graph.type_label, sources)[1])

    def _find_loops(self, label: int) -> bool:
        return label < self.graph.type_label and bool(np.equal(*self.graph.adjacency.pairs(label)).any())
