"""The nodes, or relations, that probably stand for the same thing."""

import sys
from typing import Any

import polars as pl

from hornbeam.checking.decisions import before_merges
from hornbeam.checking.scope import MIN_SCORE, Scope
from hornbeam.checking.turnover import notice_turnover, of_duplicates
from hornbeam.deduplication.finding import find_duplicates
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers


def duplicates(
    graph: Any,
    *,
    relations: bool = False,
    top: int | None = None,
    min_score: float = MIN_SCORE,
    constraints: Any = None,
    decisions: Any = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """The pairs of nodes that are probably one, best first.

    The columns are `subject relation object kind score reason action replacement decision id`. `subject`
    would be merged into `object`, and the pairs with a `score` of 0.5 or more, joined up, are the groups to
    merge. The table is also a predictor of `sameAs` for rules.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        relations: List the relations that mean the same (`sameAs`) or are inverses (`inverseOf`) instead.
        top: The most pairs to return; all by default.
        min_score: Leave out pairs with a lower score.
        constraints: Rules that must hold. Two nodes that would break one if they were merged stay apart.
        decisions: Earlier findings with `accept` or `reject` filled in: a path, a frame, or a list.
    """
    require(
        not relations or constraints is None,
        "`constraints=` keeps nodes apart, so it does not go with `relations=True`.",
    )
    rules = () if constraints is None else chosen_rules(constraints)
    scope = Scope(sys.maxsize if top is None else top, min_score, constraints=rules)
    review = before_merges(read(graph), decisions)
    with Workers(threads) as workers:
        found = find_duplicates(review, scope, relations, workers)
    notice_turnover(review, found, of_duplicates(relations))
    return found
