"""What every model offers once it is applied to a graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from hornbeam.prediction.explanation import Contribution
from hornbeam.prediction.query_graph import QueryGraph, open_questions
from hornbeam.runtime.arrays import Ints, Singles

SHORTLIST = 64

Shortlist = tuple[Ints, Singles, list[str]]


class Scorer(ABC):
    """Scores answers in a scene. A batch has a row of source and hidden answer for each question.

    Several threads may share one scorer.
    """

    query_graph: QueryGraph

    @abstractmethod
    def scores(self, arc: int, batch: Ints) -> Singles:
        """(questions, nodes): the score of every node."""

    @abstractmethod
    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        """For each answer, the strongest ground for it, on one line."""

    def logits(self, scores: Singles) -> Singles:
        """Scores on a scale where a difference is a log of odds."""
        return scores

    def best(self, arc: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        """(questions, top): the best new answers, by falling score and then by name, and their scores.

        A list that ends early is padded with a score of minus infinity.
        """
        return self.best_of(self.scores(arc, batch), arc, batch, top)

    def best_of(self, table: Singles, arc: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        """`best`, from the batch's `scores`, which it overwrites."""
        table = table[:, : len(self.query_graph.graph.nodes)]
        nodes = np.zeros((len(batch), min(top, table.shape[1])), np.int32)
        for row, (scores, (source, hidden)) in enumerate(zip(table, batch, strict=True)):
            known = self.query_graph.answers(arc, source)
            scores[known[known != hidden]] = -np.inf
            nodes[row] = top_positions(scores, nodes.shape[1])
        return nodes, np.take_along_axis(table, nodes, axis=1)

    def answer(self, arc: int, sources: Ints, top: int) -> Iterator[Shortlist]:
        """For each source, the best new answers with their scores and reasons."""
        for source, nodes, scores in zip(sources, *self.best(arc, open_questions(sources), top), strict=True):
            listed = np.isfinite(scores)
            yield (
                nodes[listed],
                scores[listed],
                self.reasons(arc, source, nodes[listed]) if listed.any() else [],
            )


class ModelScorer(Scorer):
    @abstractmethod
    def contributions(self, arc: int, question: Ints, answer: int) -> list[Contribution]:
        """The parts that add up to an answer's score. `question` is a batch of one."""

    def screen(self, arc: int) -> Callable[[Ints], Singles]:
        """A cheap guess at how good each source's best new answer is. Here: better with fewer known ones."""
        return lambda sources: (
            -np.array([len(self.query_graph.answers(arc, node)) for node in sources], np.float32)
        )


def top_positions(scores: Singles, top: int) -> Ints:
    """Where the highest scores are, in falling order. Among equals the first comes first."""
    least = np.partition(scores, -top)[-top] if 0 < top < len(scores) else -np.inf
    above = np.flatnonzero(scores > least)
    chosen = np.concatenate([above, np.flatnonzero(scores == least)[: top - len(above)]])
    return chosen[np.argsort(-scores[chosen], kind="stable")].astype(np.int32)
