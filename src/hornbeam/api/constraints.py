"""Constraints that a graph nearly always obeys."""

from typing import Any

from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.proposals.search import Constraints, propose
from hornbeam.io.graphs.reading import read
from hornbeam.runtime.errors import require


def constraints(
    graph: Any, *, min_confidence: float = 0.95, min_support: int = 20, threads: int | None = None
) -> Constraints:
    """Propose rules that nearly always hold, for `check` and for `complete(constraints=)`.

    They cover a relation's ends, direction and counts, and for each label its keys, required attributes,
    dependencies, ranges, lists of values and patterns. `docs/constraints.md` lists the kinds.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        min_confidence: The least share of its cases in which a rule holds.
        min_support: The fewest cases in which it holds.
    """
    require(0.5 <= min_confidence <= 1, "`min_confidence=` must be from 0.5 to 1.")
    require(min_support >= 1, "`min_support=` must be at least 1.")
    return propose(read(graph), Thresholds(min_confidence, min_support), threads)
