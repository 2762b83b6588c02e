"""A graph's edges by node, for walks that do not know which arc comes next."""

from typing import NamedTuple

import numpy as np

from hornbeam.graph.adjacency import Adjacency
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Ints, Longs, Singles, offsets_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys


class WalkIndex(NamedTuple):
    adjacency: Adjacency
    arrivals: Singles
    """For each edge of `adjacency`, how many edges of its arc reach its target."""
    strengths: Singles
    """For each edge of `adjacency`, an embedding's score for it. Empty without an embedding."""
    starts: Longs
    """Where each node's edges begin in `edges` and `arcs`. Those list only the leading arc of twins."""
    edges: Ints
    arcs: Ints
    leading: Ints
    """For each arc, the leading one of its twins."""


def build_index(graph: Graph, nodes: int, leading: Ints) -> WalkIndex:
    """Nodes and arcs beyond the graph's own have no edges."""
    adjacency = graph.adjacency._replace(spans=graph.adjacency.spans[: graph.type_arc])
    sizes = adjacency.sizes
    arcs = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    sources, targets = adjacency.sources[: len(arcs)], adjacency.targets[: len(arcs)]
    # Sorted by inverse arc and then by target, the edges line up with their own inverses.
    inverses = np.argsort(pair_keys(arcs ^ 1, targets), kind="stable")
    runs = np.diff(np.flatnonzero(run_starts(sources) | run_starts(arcs)), append=len(arcs))
    arrivals = np.empty(len(arcs), np.float32)
    arrivals[inverses] = np.repeat(runs, runs)
    edges = np.flatnonzero(leading[arcs] == arcs).astype(np.int32)
    edges = edges[np.argsort(sources[edges], kind="stable")]
    starts = offsets_of(np.bincount(sources[edges], minlength=nodes))
    return WalkIndex(adjacency, arrivals, np.zeros(0, np.float32), starts, edges, arcs[edges], leading)
