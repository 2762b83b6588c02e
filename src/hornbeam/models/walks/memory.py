"""Building a graph's index and the kernels' working memory."""

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.models.walks.layout import (
    MAX_BRANCHING,
    MAX_LENGTH,
    TERM_FEATURES,
    Evidence,
    NodeSums,
    Trail,
    WalkIndex,
    WalkScratch,
)
from hornbeam.runtime.arrays import offsets_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys

MAX_TERMS = 2**15
MAX_EVIDENCE = 2**21


def build_index(graph: Graph, nodes: int) -> WalkIndex:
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
    edges = np.argsort(sources, kind="stable").astype(np.int32)
    starts = offsets_of(np.bincount(sources, minlength=nodes))
    return WalkIndex(adjacency, arrivals, np.zeros(0, np.float32), starts, edges, arcs[edges])


def new_evidence(capacity: int) -> Evidence:
    ids = np.empty((2, capacity), np.int32)
    return Evidence(ids[0], ids[1], np.empty((capacity, TERM_FEATURES), np.float32), np.zeros(1, np.int64))


def new_scratch(index: WalkIndex) -> WalkScratch:
    nodes, shape = len(index.starts) - 1, (2, MAX_LENGTH + 1, MAX_BRANCHING + 8)
    ids, chances = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    trail = Trail(
        np.zeros(MAX_LENGTH + 1, np.int64),
        ids[0],
        ids[1],
        np.zeros(shape[1:], np.int64),
        chances[0],
        chances[1],
    )
    tally, votes = (
        NodeSums(np.zeros((nodes, 4), np.float32), np.zeros(nodes + 1, np.int32), np.zeros(1, np.int64))
        for _ in range(2)
    )
    return WalkScratch(trail, tally, votes, new_evidence(MAX_EVIDENCE), np.zeros(MAX_TERMS))
