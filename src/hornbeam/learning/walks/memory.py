"""Building a graph's index and the kernels' working memory."""

import numpy as np

from hornbeam.graph import Graph
from hornbeam.learning.walks.layout import (
    MAX_BRANCHING,
    MAX_LENGTH,
    MEASURES,
    Desk,
    Evidence,
    Index,
    Tally,
    Trail,
)
from hornbeam.runtime.arrays import offsets_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys

MAX_TERMS = 2**15
MAX_EVIDENCE = 2**21


def build_index(graph: Graph, nodes: int) -> Index:
    """Nodes and labels beyond the graph's own have no edges."""
    adjacency = graph.adjacency._replace(spans=graph.adjacency.spans[: graph.type_label])
    sizes = adjacency.sizes
    labels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    sources, targets = adjacency.sources[: len(labels)], adjacency.targets[: len(labels)]
    # Sorted by inverse label and then by target, the edges line up with their own inverses.
    inverses = np.argsort(pair_keys(labels ^ 1, targets), kind="stable")
    runs = np.diff(np.flatnonzero(run_starts(sources) | run_starts(labels)), append=len(labels))
    arrivals = np.empty(len(labels), np.float32)
    arrivals[inverses] = np.repeat(runs, runs)
    edges = np.argsort(sources, kind="stable").astype(np.int32)
    starts = offsets_of(np.bincount(sources, minlength=nodes))
    return Index(adjacency, arrivals, np.zeros(0, np.float32), starts, edges, labels[edges])


def new_evidence(capacity: int) -> Evidence:
    ids = np.empty((2, capacity), np.int32)
    return Evidence(ids[0], ids[1], np.empty((capacity, MEASURES), np.float32), np.zeros(1, np.int64))


def new_desk(index: Index) -> Desk:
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
        Tally(np.zeros((nodes, 4), np.float32), np.zeros(nodes + 1, np.int32), np.zeros(1, np.int64))
        for _ in range(2)
    )
    return Desk(trail, tally, votes, new_evidence(MAX_EVIDENCE), np.zeros(MAX_TERMS))
