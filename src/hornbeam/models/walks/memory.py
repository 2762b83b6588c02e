"""Building a graph's index and the kernels' working memory."""

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    MAX_BRANCHING,
    MAX_LENGTH,
    PREFETCHED,
    TERM_FEATURES,
    Evidence,
    Factors,
    NodeSums,
    Reached,
    Trail,
    WalkScratch,
)
from hornbeam.runtime.arrays import Singles
from hornbeam.runtime.intrinsics import LANES

MAX_TERMS = 2**15
MAX_EVIDENCE = 2**21


def new_evidence(capacity: int) -> Evidence:
    ids = np.empty((2, capacity), np.int32)
    return Evidence(ids[0], ids[1], np.empty((capacity, TERM_FEATURES), np.float32), np.zeros(1, np.int64))


def new_lanes(rows: int) -> Singles:
    """Rows of zeros, none of which straddles two cache lines."""
    cells = np.zeros((rows + 1) * LANES, np.float32)
    first = -cells.__array_interface__["data"][0] // cells.itemsize % LANES
    return cells[first : first + rows * LANES].reshape(rows, LANES)


def new_factors(terms: int) -> Factors:
    return Factors(new_lanes(terms), new_lanes(TERM_FEATURES))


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
        np.zeros((shape[2], 4), np.int32),
    )
    tally, votes = (
        NodeSums(
            np.zeros((nodes, 4), np.float32), np.zeros(nodes + PREFETCHED, np.int32), np.zeros(1, np.int64)
        )
        for _ in range(2)
    )
    states, scores = np.zeros(nodes, np.uint8), np.empty((2, nodes), np.float32)
    reached = Reached(
        np.zeros(nodes + PREFETCHED, np.int32), np.zeros(1, np.int64), states, new_lanes(nodes), scores[0]
    )
    places, evidence = np.full(nodes, -1, np.int32), new_evidence(MAX_EVIDENCE)
    return WalkScratch(trail, tally, votes, reached, places, evidence, np.zeros(MAX_TERMS), scores[1])
