"""Answering questions, and measuring how well, with a model or with rules."""

from typing import Any

import polars as pl

from hornbeam.models.model import as_model
from hornbeam.prediction.evaluation import Evaluation
from hornbeam.prediction.ranker import Ranker, RuleRanker
from hornbeam.prediction.rule_choice import Confidence
from hornbeam.prediction.rule_scorer import Combine
from hornbeam.runtime.errors import require


def _ranker(
    model: Any, rules: Any, combine: Combine | None, confidence: Confidence | None, threads: int | None
) -> Ranker:
    require((model is None) != (rules is None), "Give either `model=` or `rules=`.")
    if rules is not None:
        return RuleRanker(rules, combine or "noisy-or", confidence, threads)
    require(
        combine is None and confidence is None,
        "`combine=` and `confidence=` are for `rules=`, not for a model.",
    )
    return as_model(model)


def predict(
    graph: Any,
    query: str | None = None,
    *,
    model: Any = None,
    rules: Any = None,
    queries: Any = None,
    top: int = 10,
    combine: Combine | None = None,
    confidence: Confidence | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> pl.DataFrame:
    """`Model.predict`, for a model, its path, or rules.

    Args:
        combine: How rules that give one answer add up: `noisy-or` (the default) or `max`.
        confidence: The measure of the rules to use. By default, their own or else RC.
    """
    ranker = _ranker(model, rules, combine, confidence, threads)
    return ranker.predict(graph, query, queries=queries, top=top, encoding=encoding, threads=threads)


def evaluate(
    graph: Any,
    test: Any,
    *,
    model: Any = None,
    rules: Any = None,
    filter: Any = None,
    combine: Combine | None = None,
    confidence: Confidence | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Evaluation:
    """`Model.evaluate`, for a model, its path, or rules. `combine` and `confidence` are as for `predict`."""
    return _ranker(model, rules, combine, confidence, threads).evaluate(
        graph, test, filter=filter, encoding=encoding, threads=threads
    )
