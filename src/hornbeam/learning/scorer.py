"""What every model offers once it is applied to a graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from hornbeam.learning.explanation import Contribution
from hornbeam.learning.scene import Scene, open_questions
from hornbeam.learning.walks.layout import Singles
from hornbeam.runtime.arrays import Ints

SHORTLIST = 64

Answers = tuple[Ints, Singles, list[str]]


class Scorer(ABC):
    """Scores answers in a scene. A batch has a row of source and hidden answer for each question.

    Several threads may share one scorer.
    """

    scene: Scene

    @abstractmethod
    def scores(self, label: int, batch: Ints) -> Singles:
        """(questions, nodes): the score of every node."""

    @abstractmethod
    def reasons(self, label: int, source: int, answers: Ints) -> list[str]:
        """For each answer, the strongest ground for it, on one line."""

    def logits(self, scores: Singles) -> Singles:
        """Scores on a scale where a difference is a log of odds."""
        return scores

    def best(self, label: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        """(questions, top): the best new answers, by falling score and then by name, and their scores.

        A list that ends early is padded with a score of minus infinity.
        """
        return self.best_of(self.scores(label, batch), label, batch, top)

    def best_of(self, table: Singles, label: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        """`best`, from the batch's `scores`, which it overwrites."""
        table = table[:, : len(self.scene.graph.nodes)]
        nodes = np.zeros((len(batch), min(top, table.shape[1])), np.int32)
        for row, (scores, (source, hidden)) in enumerate(zip(table, batch, strict=True)):
            known = self.scene.answers(label, source)
            scores[known[known != hidden]] = -np.inf
            nodes[row] = top_positions(scores, nodes.shape[1])
        return nodes, np.take_along_axis(table, nodes, axis=1)

    def answer(self, label: int, sources: Ints, top: int) -> Iterator[Answers]:
        """For each source, the best new answers with their scores and reasons."""
        for source, nodes, scores in zip(
            sources, *self.best(label, open_questions(sources), top), strict=True
        ):
            listed = np.isfinite(scores)
            yield (
                nodes[listed],
                scores[listed],
                self.reasons(label, source, nodes[listed]) if listed.any() else [],
            )


class ModelScorer(Scorer):
    @abstractmethod
    def contributions(self, label: int, question: Ints, answer: int) -> list[Contribution]:
        """The parts that add up to an answer's score. `question` is a batch of one."""

    def screen(self, label: int) -> Callable[[Ints], Singles]:
        """A cheap guess at how good each source's best new answer is. Here: better with fewer known ones."""
        return lambda sources: (
            -np.array([len(self.scene.answers(label, node)) for node in sources], np.float32)
        )


def top_positions(scores: Singles, top: int) -> Ints:
    """Where the highest scores are, in falling order. Among equals the first comes first."""
    least = np.partition(scores, -top)[-top] if 0 < top < len(scores) else -np.inf
    above = np.flatnonzero(scores > least)
    chosen = np.concatenate([above, np.flatnonzero(scores == least)[: top - len(above)]])
    return chosen[np.argsort(-scores[chosen], kind="stable")].astype(np.int32)
