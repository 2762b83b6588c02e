"""Answering questions, and measuring how well, with a model or with rules."""

from typing import Any

import polars as pl

from hornbeam.checking.prefixed_reasons import with_prefixed_reasons
from hornbeam.io.graphs.reading import read
from hornbeam.judging.judge import Judge
from hornbeam.judging.predicting import answer_any, score_facts
from hornbeam.models.model import Model, as_model
from hornbeam.prediction.evaluation import Evaluation
from hornbeam.prediction.inputs import asked_questions, given_facts, origin
from hornbeam.prediction.ranker import SCORED_FACTS, Ranker, RuleRanker
from hornbeam.prediction.rule_choice import Confidence
from hornbeam.prediction.rule_scorer import Combine
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers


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
    facts: Any = None,
    top: int = 10,
    combine: Combine | None = None,
    confidence: Confidence | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """Answer questions as `Model.predict` does, or score given facts. By default it trains a quick model.

    Args:
        queries: Also for labels (`Ada type ?`), values (`Ada born ?`) and relations (`Ada ? Bo`).
        facts: Facts to score from 0 to 1, as anything that `read` takes. `query` numbers them from 0.
        combine: How rules that give one answer add up: `noisy-or` (the default) or `max`.
        confidence: The measure of the rules to use. By default, their own or else RC.
    """
    require(facts is None or (query is None and queries is None), "Give either `facts=` or questions.")
    is_given = model is not None or rules is not None or combine or confidence
    ranker, graph = _ranker(model, rules, combine, confidence, threads) if is_given else None, read(graph)
    asked = (
        asked_questions(query, queries, graph, encoding)
        if facts is None
        else given_facts(facts, graph, encoding)
    )
    place = None if query else origin(queries, "The questions")
    with Workers(threads) as workers:
        if isinstance(ranker, RuleRanker):
            found = (
                ranker.answer(graph, asked, top, place, workers)
                if facts is None
                else ranker.score_facts(graph, asked)
            )
        else:
            given = ranker if isinstance(ranker, Model) else None
            judge = Judge(graph, seed, workers, given.trained if given else None)
            found = (
                answer_any(judge, given, asked, top, place)
                if facts is None
                else score_facts(judge, asked)[SCORED_FACTS]
            )
    return with_prefixed_reasons(found, graph)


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
