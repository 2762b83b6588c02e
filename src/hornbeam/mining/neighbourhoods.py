"""A graph's edges by node instead of by relation, so that one walk serves every relation at once."""

from typing import NamedTuple

import numpy as np

from hornbeam.graph import Graph
from hornbeam.graph.adjacency import BEGIN, END, Adjacency
from hornbeam.runtime.arrays import Ints, Longs, offsets_of
from hornbeam.runtime.kernels import kernel


class Neighbourhoods(NamedTuple):
    """A node's edges, in both directions, lie from `starts[node]` to `starts[node + 1]`, by neighbour."""

    starts: Longs
    nodes: Ints
    labels: Ints
    features: Ints
    """For rules with constants, each (label, neighbour) as one id: the position in the adjacency where the
    neighbour's facts under the inverse label begin."""


def build_neighbourhoods(graph: Graph, constants: bool) -> Neighbourhoods:
    base, size = graph.adjacency, 2 * graph.edge_count
    starts = offsets_of(np.bincount(base.sources[:size], minlength=len(graph.nodes)))
    around = Neighbourhoods(
        starts, *(np.empty(length, np.int32) for length in (size, size, size * constants))
    )
    _fill(base, graph.type_label, around, np.empty((size, 2), np.int32), starts.copy())
    return around


@kernel
def _fill(base: Adjacency, labels: int, around: Neighbourhoods, by_source: Ints, ends: Longs) -> None:
    """Two counting sorts: by source, and then by target, which leaves each target's sources in order."""
    for label in range(labels):
        for position in range(base.spans[label, BEGIN], base.spans[label, END]):
            place = ends[base.sources[position]]
            ends[base.sources[position]] += 1
            by_source[place, 0], by_source[place, 1] = label, position
    for node in range(len(ends)):
        ends[node] = around.starts[node]
    for source in range(len(ends) - 1):
        previous, feature = -1, 0
        for edge in range(around.starts[source], around.starts[source + 1]):
            label, position = by_source[edge, 0], by_source[edge, 1]
            previous, feature = label, feature if label == previous else position
            place = ends[base.targets[position]]
            ends[base.targets[position]] += 1
            around.nodes[place], around.labels[place] = source, label ^ 1
            if len(around.features):
                around.features[place] = feature
