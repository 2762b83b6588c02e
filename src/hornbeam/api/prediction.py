"""Answering questions, and measuring how well, with a model or with rules."""

from typing import Any, get_args

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet, as_rule_set
from hornbeam.measures.families import predicts_an_edge
from hornbeam.models.model import as_model
from hornbeam.prediction.evaluation import Evaluation
from hornbeam.prediction.given_rules import GivenRules
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.ranker import Ranker
from hornbeam.prediction.rule_choice import Confidence, plain_confidences
from hornbeam.prediction.rule_scorer import Combine, RuleScorer
from hornbeam.prediction.scorer import Scorer
from hornbeam.rules.syntax import Edge
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice


class _Rules(Ranker):
    def __init__(
        self, rules: Any, combine: Combine, confidence: Confidence | None, threads: int | None
    ) -> None:
        require(combine in get_args(Combine), f'combine must be "noisy-or" or "max", not {combine!r}.')
        require(
            confidence in (None, *get_args(Confidence)),
            f"confidence must be rc, pca or cwa, not {confidence!r}.",
        )
        given = as_rule_set(rules)
        heads = {
            position: head.relation
            for position, rule in enumerate(given)
            if (predicts_an_edge(rule) or rule.is_prior)
            and isinstance(head := rule.head[0], Edge)
            and head.relation
        }
        if others := len(given) - len(heads):
            notice(f"Skipped {counted(others, 'rule')} that only `deduce` can apply.")
        self._rules, self._heads = given.take(heads), list(heads.values())
        self.relations = sorted(set(self._heads))
        self._combine, self._confidence, self._threads = combine, confidence, threads

    def _scorer(self, graph: Graph, triples: pl.DataFrame) -> Scorer:
        warn_of_unknown_names(graph, self._rules)
        asked = set(triples["relation"])
        rules = self._rules.take(position for position, head in enumerate(self._heads) if head in asked)
        scorer = RuleScorer(graph, rules, self._confidences(graph, rules), self._combine)
        return GivenRules(scorer, QueryGraph.naming(graph, triples))

    def _confidences(self, graph: Graph, rules: RuleSet) -> Floats:
        own = np.array([rule.confidence for rule in rules], np.float64)
        wanted = np.flatnonzero(np.isnan(own) | (self._confidence is not None))
        found = plain_confidences(graph, rules.take(wanted), self._confidence or "rc", "rule", self._threads)
        # A prior cannot be measured, so it counts only with a confidence of its own.
        own[wanted] = np.where(np.isnan(found), own[wanted], found)
        return np.nan_to_num(own)


def _ranker(
    model: Any, rules: Any, combine: Combine | None, confidence: Confidence | None, threads: int | None
) -> Ranker:
    require((model is None) != (rules is None), "Give either --model or --rules.")
    if rules is not None:
        return _Rules(rules, combine or "noisy-or", confidence, threads)
    require(
        combine is None and confidence is None, "--combine and --confidence are for --rules, not for a model."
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
