"""What a model and a set of rules can both do: answer questions, and be evaluated."""

from abc import ABC, abstractmethod
from typing import Any

import polars as pl

from hornbeam.api.graphs import read
from hornbeam.graph.graph import Graph
from hornbeam.prediction.answering import answer_questions
from hornbeam.prediction.evaluation import Evaluation, evaluate_scorer
from hornbeam.prediction.inputs import notice_unknown, one_question, origin, read_questions, read_triples
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice
from hornbeam.runtime.workers import Workers


class Ranker(ABC):
    """Whatever ranks the answers to questions: a model, or rules with confidences."""

    relations: list[str]
    """The relations that it predicts."""

    @abstractmethod
    def _scorer(self, graph: Graph, triples: pl.DataFrame) -> Scorer:
        """A scorer whose scene has every name of these triples."""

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
        require((query is None) != (queries is None), "Give either --query or --queries.")
        require(top >= 1, "--top must be at least 1.")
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
        if known := asked.known(query_graph):
            notice(f"{place}: the graph already has {known:,} of these facts, which flatters the result.")
        with Workers(threads) as workers:
            return evaluate_scorer(scorer, asked, query_graph.encode(true), workers)
