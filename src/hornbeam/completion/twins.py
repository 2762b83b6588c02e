"""Edges that a graph stores twice: both ways, or again under an inverse or a second name.

Such twins are one fact, and go missing together. A trial that hid only one would learn that a missing fact
always has its twin, and would score the facts that are really missing near 0.
"""

from typing import NamedTuple, Self

import numpy as np

from hornbeam.completion.edges import among, edge_rows
from hornbeam.graph import Graph
from hornbeam.runtime.arrays import Floats, Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

_TWINNED_SHARE = 0.97
"""Relations are twins if this share of each one's edges is in the other. Tuned on generated removals."""
_FEWEST_TWINS = 10


class Twins(NamedTuple):
    """A row for each pair of relations that are twins, in both orders. A symmetric relation is its own."""

    labels: Longs
    twin_labels: Longs
    """Directed: an edge of `labels` has its twin under this label, between the same subject and object."""
    shares: Floats

    @classmethod
    def of(cls, graph: Graph) -> Self:
        edges, sizes = edge_rows(graph), graph.adjacency.sizes
        own, _, directed = _parallel(edges)
        pairs, counts = np.unique(pair_keys(edges[own, 0], directed), return_counts=True)
        labels, twin_labels = pairs >> 32, pairs & 0xFFFFFFFF
        loops = np.bincount(edges[edges[:, 1] == edges[:, 2], 0], minlength=len(sizes))
        shares = counts / np.maximum(
            sizes[labels] - loops[labels], sizes[twin_labels] - loops[twin_labels & ~1]
        )
        chosen = (shares >= _TWINNED_SHARE) & (counts >= _FEWEST_TWINS)
        return cls(labels[chosen], twin_labels[chosen], shares[chosen])

    def facts_of(self, edges: Ints) -> Longs:
        """For each of a graph's edges, the position of the first among itself and its twins."""
        firsts = np.arange(len(edges))
        if len(self.labels):
            own, other, directed = _parallel(edges)
            are_twins = np.isin(pair_keys(edges[own, 0], directed), pair_keys(self.labels, self.twin_labels))
            np.minimum.at(firsts, own[are_twins], other[are_twins])
        return firsts

    def stored_share(self, graph: Graph, rows: Ints) -> Floats:
        """For absent edges: 0, or if the graph has the twin, the share of such edges that it has twice."""
        shares = np.zeros(len(rows))
        which, pairs = occurrences(self.labels, rows[:, 0])
        labels, ends = self.twin_labels[pairs], rows[which, 1:3]
        ends = np.where(labels[:, None] & 1, ends[:, ::-1], ends)
        is_stored = (
            among(rows_of(labels & ~1, *ends.T), edge_rows(graph)) if len(which) else which.astype(bool)
        )
        np.maximum.at(shares, which[is_stored], self.shares[pairs[is_stored]])
        return shares


def _parallel(edges: Ints) -> tuple[Longs, Longs, Ints]:
    """Every two edges between the same two nodes, and the second's label in the direction of the first."""
    keys = pair_keys(edges[:, 1:].min(axis=1), edges[:, 1:].max(axis=1))
    order = np.argsort(keys, kind="stable")
    own, other = (order[places] for places in occurrences(keys[order], keys[order]))
    is_pair = (own != other) & (edges[own, 1] != edges[own, 2])
    own, other = own[is_pair], other[is_pair]
    return own, other, edges[other, 0] ^ (edges[own, 1] != edges[other, 1])
