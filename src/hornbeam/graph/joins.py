"""Reading a graph's facts for many nodes at once, with NumPy alone."""

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Flags, Ints, Longs
from hornbeam.runtime.sorted_keys import Ids, keys_among, occurrences, pair_keys


def targets_of(graph: Graph, arc: int, nodes: Ids) -> tuple[Longs, Ints]:
    """Each (position in `nodes`, target) that an arc leads to."""
    sources, targets = graph.adjacency.pairs(arc)
    owners, places = occurrences(sources, nodes.astype(np.int32))
    return owners, targets[places]


def flags_at(positions: Ids, length: int) -> Flags:
    return np.bincount(positions, minlength=length) > 0


def have_label(graph: Graph, label: int, nodes: Ids) -> Flags:
    owners, labels = targets_of(graph, graph.type_arc, nodes)
    return flags_at(owners[labels == label], len(nodes))


def shared_values(graph: Graph, arcs: tuple[int, int], firsts: Ids, seconds: Ids) -> tuple[Longs, Ints]:
    """Each (position, value) where one attribute of `firsts` and another of `seconds` agree."""
    owners, values = targets_of(graph, arcs[0], firsts)
    shared = keys_among(pair_keys(*targets_of(graph, arcs[1], seconds)), pair_keys(owners, values))
    return owners[shared], values[shared]
