"""A graph's edges by node instead of by relation, so that one walk serves every relation at once."""

from typing import NamedTuple

import numpy as np

from hornbeam.graph.adjacency import BEGIN, END, Adjacency
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Ints, Ints2D, Longs, offsets_of
from hornbeam.runtime.kernels import kernel


class Neighbourhoods(NamedTuple):
    """A node's edges, in both directions, lie from `starts[node]` to `starts[node + 1]`, by neighbour."""

    starts: Longs
    nodes: Ints
    arcs: Ints
    features: Ints
    """For rules with constants, each (arc, neighbour) as one id: the position in the adjacency where the
    neighbour's facts under the inverse arc begin."""


def build_neighbourhoods(graph: Graph, constants: bool) -> Neighbourhoods:
    adjacency, size = graph.adjacency, 2 * graph.edge_count
    starts = offsets_of(np.bincount(adjacency.sources[:size], minlength=len(graph.nodes)))
    lengths = size, size, size if constants else 0
    around = Neighbourhoods(starts, *(np.empty(length, np.int32) for length in lengths))
    _fill(adjacency, graph.type_arc, around, np.empty((size, 2), np.int32), starts.copy())
    return around


@kernel
def _fill(adjacency: Adjacency, arcs: int, around: Neighbourhoods, by_source: Ints2D, ends: Longs) -> None:
    """Two counting sorts: by source, and then by target, which leaves each target's sources in order."""
    for arc in range(arcs):
        for position in range(adjacency.spans[arc, BEGIN], adjacency.spans[arc, END]):
            place = ends[adjacency.sources[position]]
            ends[adjacency.sources[position]] += 1
            by_source[place, 0], by_source[place, 1] = arc, position
    for node in range(len(ends)):
        ends[node] = around.starts[node]
    for source in range(len(ends) - 1):
        previous, feature = -1, 0
        for edge in range(around.starts[source], around.starts[source + 1]):
            arc, position = by_source[edge, 0], by_source[edge, 1]
            previous, feature = arc, feature if arc == previous else position
            place = ends[adjacency.targets[position]]
            ends[adjacency.targets[position]] += 1
            around.nodes[place], around.arcs[place] = source, arc ^ 1
            if len(around.features):
                around.features[place] = feature
