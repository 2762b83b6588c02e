"""The nodes, or relations, that probably stand for the same thing."""

import sys
from typing import Any

import polars as pl

from hornbeam.checking.decisions import before_merges
from hornbeam.checking.scope import MIN_SCORE, Scope
from hornbeam.deduplication.finding import find_duplicates
from hornbeam.io.graphs.reading import read


def duplicates(
    graph: Any,
    *,
    relations: bool = False,
    top: int | None = None,
    min_score: float = MIN_SCORE,
    decisions: Any = None,
) -> pl.DataFrame:
    """The pairs of nodes that are probably one, best first.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        relations: List relations in place of nodes.
        top: The most pairs to return; all by default.
        min_score: Leave out pairs with a lower score.
        decisions: Earlier findings with `accept` or `reject` filled in: a path, a frame, or a list.
    """
    scope = Scope(sys.maxsize if top is None else top, min_score)
    return find_duplicates(before_merges(read(graph), decisions), scope, relations)
