"""Building a graph's index and the kernels' working memory."""

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    MAX_BRANCHING,
    MAX_LENGTH,
    TERM_FEATURES,
    Evidence,
    NodeSums,
    Trail,
    WalkScratch,
)

MAX_TERMS = 2**15
MAX_EVIDENCE = 2**21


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
    return WalkScratch(
        trail, tally, votes, new_evidence(MAX_EVIDENCE), np.zeros(MAX_TERMS), np.empty(nodes, np.float32)
    )
