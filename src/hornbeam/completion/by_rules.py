"""Suggestions by the plain noisy-or of rules' confidences."""

import numpy as np
import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.completion.review import reviewed
from hornbeam.completion.selection import Supply
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.suggesting import suggest
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.workers import Workers

_RANKED_FOR_REVIEW = 10_000


def noisy_or_supply(
    graph: Graph, rules: RuleSet, confidences: Floats, types: bool, workers: Workers
) -> Supply:
    scorer = RuleScorer(QueryGraph(graph), rules, confidences)
    arcs, admission = (2 * np.flatnonzero(scorer.rule_counts)).tolist(), Admission(graph, types)
    return lambda top: (
        suggest(scorer, admission, arcs, top, workers).table(top, workers).with_columns(kind=pl.lit(EDGE))
    )


def corrected_supply(
    review: Review, rules: RuleSet, confidences: Floats, types: bool, workers: Workers
) -> Supply:
    """Noisy-or, as the decisions on earlier suggestions correct it."""
    supply = noisy_or_supply(review.graph, rules, confidences, types, workers)
    if (decided := review.decided.filter("adds", kind=EDGE)).is_empty():
        return supply
    before = RuleScorer(QueryGraph(review.original, decided[TRIPLE]), rules, confidences)
    found = before.among_candidates(before.query_graph.vocabulary.encode(decided[FACT_COLUMNS]), workers)
    judged = found.table(len(decided), workers).join(decided, TRIPLE, maintain_order="left")
    return lambda top: reviewed(supply(max(top, _RANKED_FOR_REVIEW)), judged)[:top]
