"""What a model and a set of rules can both do: answer questions, and be evaluated."""

from abc import ABC, abstractmethod
from typing import Any, get_args

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.properties import as_facts, as_triples
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import as_rule_set
from hornbeam.measures.families import predicts_an_edge
from hornbeam.prediction.answering import answer_questions
from hornbeam.prediction.evaluation import Evaluation, evaluate_scorer
from hornbeam.prediction.inputs import (
    asked_questions,
    check_names,
    notice_unknown,
    origin,
    read_triples,
)
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_choice import Confidence, plain_confidences
from hornbeam.prediction.rule_scorer import BEST_RULE, Combine, RuleScorer
from hornbeam.prediction.scorer import Scorer
from hornbeam.rules.syntax import Edge
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers

SCORED_FACTS = [*TRIPLE, "score", "reason", "query", "kind"]


class Ranker(ABC):
    """Whatever ranks the answers to questions: a model, or rules with confidences."""

    relations: list[str]
    """The relations that it predicts."""
    _properties: list[str] = []  # noqa: RUF012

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
        graph = read(graph)
        questions = asked_questions(query, queries, graph, encoding)
        with Workers(threads) as workers:
            return self.answer(
                graph, questions, top, None if query else origin(queries, "The questions"), workers
            )

    def answer(
        self, graph: Graph, questions: pl.DataFrame, top: int, place: str | None, workers: Workers
    ) -> pl.DataFrame:
        """`predict` for a table from `asked_questions`. Without its `place`, an unknown name is an error."""
        require(top >= 1, "`top=` must be at least 1.")
        require(
            not questions["relation"].has_nulls(), "Only `hornbeam.predict` with a model asks for a relation."
        )
        triples, walked = as_triples(questions), self._walked(graph)
        if place is not None:
            notice_unknown(walked, triples, place)
        elif triples["relation"][0] not in self._properties:
            check_names(graph, self.relations, *questions["relation", "subject", "object"].row(0))
        else:
            subject, relation, target = questions[TRIPLE].row(0)
            check_names(graph, [relation], relation, subject)
            is_known = target is None or triples["object"][0] in walked.nodes
            require(is_known, f'No node of the graph has "{target}" as its {relation}.')
        answers = as_facts(answer_questions(self._scorer(graph, triples), triples, top, workers))
        return answers.drop("kind") if (questions["kind"] == EDGE).all() else answers

    def _walked(self, graph: Graph) -> Graph:
        return graph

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

    def _scorer(self, graph: Graph, triples: pl.DataFrame) -> RuleScorer:
        warn_of_unknown_names(graph, self._rules)
        asked = set(triples["relation"])
        rules = self._rules.take(position for position, head in enumerate(self._heads) if head in asked)
        confidences = plain_confidences(graph, rules, self._confidence or "own", "rule", self._threads)
        return RuleScorer(QueryGraph(graph, triples), rules, confidences, self._combine)

    def score_facts(self, graph: Graph, facts: pl.DataFrame) -> pl.DataFrame:
        """A score and a reason for each row of `given_facts`. One that no rule gives scores 0."""
        edges = facts.filter(kind=EDGE)[TRIPLE].unique(maintain_order=True)
        scorer = self._scorer(graph, edges)
        with Workers(self._threads) as workers:
            found = scorer.among_candidates(scorer.query_graph.vocabulary.encode(edges), workers)
            if self._combine == "max":
                found = found._replace(scores=scorer.confidences[found.rows[:, BEST_RULE], 0])
            table = found.table(len(edges), workers).with_columns(kind=pl.lit(EDGE))
        scored = facts.join(table, FACT_COLUMNS, "left", maintain_order="left")
        return scored.with_columns(
            pl.col("score").fill_null(0), pl.col("reason").fill_null("no rule applies")
        )[SCORED_FACTS]
