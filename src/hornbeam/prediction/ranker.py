"""What a model and a set of rules can both do: answer questions, and be evaluated."""

from abc import ABC, abstractmethod
from typing import Any, get_args

import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import as_rule_set
from hornbeam.measures.families import predicts_an_edge
from hornbeam.prediction.answering import answer_questions
from hornbeam.prediction.evaluation import Evaluation, evaluate_scorer
from hornbeam.prediction.inputs import notice_unknown, one_question, origin, read_questions, read_triples
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_choice import Confidence, plain_confidences
from hornbeam.prediction.rule_scorer import Combine, RuleScorer
from hornbeam.prediction.scorer import Scorer
from hornbeam.rules.syntax import Edge
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers


class Ranker(ABC):
    """Whatever ranks the answers to questions: a model, or rules with confidences."""

    relations: list[str]
    """The relations that it predicts."""

    @abstractmethod
    def _scorer(self, graph: Graph, triples: pl.DataFrame) -> Scorer:
        """A scorer whose query graph has every name of these triples."""

    def predict(
        self,
        graph: Any,
        query: str | None = None,
        *,
        queries: Any = None,
        top: int = 10,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> pl.DataFrame:
        """The best new answers to each question: `subject relation object score reason query`.

        Args:
            graph: A `Graph`, or anything that `read` takes.
            query: One question, such as `livesIn(Ava, ?)`. An unknown name in it is an error.
            queries: Triples with `?` for one end, as anything that `read` takes. `query` numbers them from 0.
            top: How many answers to give to each question.
            encoding: The encoding of a file of questions.
        """
        require((query is None) != (queries is None), "Give either `query=` or `queries=`.")
        require(top >= 1, "`top=` must be at least 1.")
        graph = read(graph)
        questions = (
            read_questions(queries, graph, encoding)
            if query is None
            else one_question(query, graph, self.relations)
        )
        with Workers(threads) as workers:
            return answer_questions(self._scorer(graph, questions), questions, top, workers)

    def evaluate(
        self,
        graph: Any,
        test: Any,
        *,
        filter: Any = None,
        encoding: str = "utf-8",
        threads: int | None = None,
    ) -> Evaluation:
        """Filtered MRR and Hits, from asking both directions of every test fact.

        Args:
            test: The facts to ask for, as anything that `read` takes.
            filter: More true facts, which are not counted against an answer.
            encoding: The encoding of those files.
        """
        graph, facts, place = read(graph), read_triples(test, encoding), origin(test, "The test facts")
        require(len(facts) > 0, f"{place}: there are no edges to ask for.")
        notice_unknown(graph, facts, place)
        true = facts if filter is None else pl.concat([facts, read_triples(filter, encoding)])
        scorer = self._scorer(graph, facts)
        query_graph, asked = scorer.query_graph, scorer.query_graph.encode(facts)
        if known := int(graph.has(asked.rows).sum()):
            notice(f"{place}: the graph already has {known:,} of these facts, which flatters the result.")
        with Workers(threads) as workers:
            return evaluate_scorer(scorer, asked, query_graph.encode(true), workers)


class RuleRanker(Ranker):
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
        confidences = plain_confidences(graph, rules, self._confidence or "own", "rule", self._threads)
        return RuleScorer(QueryGraph(graph, triples), rules, confidences, self._combine)
