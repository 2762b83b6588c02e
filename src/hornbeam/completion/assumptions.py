"""What the default scores are measured under."""

from dataclasses import dataclass

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.errors import require


@dataclass(frozen=True)
class Assumptions:
    types: bool
    seed: int
    missing: float | None
    """The share of true facts that the graph lacks, if the user knows it."""
    most_missing: float = 1.0
    symmetric: frozenset[str] = frozenset()
    """The relations whose every edge is stored both ways. Only the way from the lower id is a candidate."""

    def __post_init__(self) -> None:
        require(self.seed >= 0, "`seed=` must be at least 0.")
        is_share = self.missing is None or 0 < self.missing < 1
        require(is_share, "`missing=` must be a share above 0 and below 1, such as 0.1.")

    def symmetric_arcs(self, graph: Graph) -> Ints:
        return np.array([2 * graph.relations.find(name) for name in self.symmetric], np.int32)
