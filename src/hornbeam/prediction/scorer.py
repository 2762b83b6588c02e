"""The one interface by which rules and models score facts."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, among, positions_in
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.query_graph import QueryGraph, batches, open_questions
from hornbeam.runtime.arrays import Floats, Ints, Singles, rows_of
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.runtime.workers import Workers

SHORTLIST = 64

Shortlist = tuple[Ints, Singles, list[str]]


class Scored(NamedTuple):
    rows: Ints
    """Facts under forward arcs. A scorer may add columns, for its own `explain`."""
    strengths: Floats
    """(rows, kinds of evidence). The first kind ranks the facts."""


class Ranking(NamedTuple):
    """Rows of a scorer's `candidates`, with their final scores."""

    scorer: "Scorer"
    rows: Ints
    scores: Floats

    def table(self, top: int, workers: Workers) -> pl.DataFrame:
        """The first rows, as `subject relation object score reason rule`."""
        explained = self.scorer.explain(self.rows[:top], workers)
        return explained.with_columns(score=self.scores[:top])[[*TRIPLE, "score", "reason", "rule"]]


@dataclass
class Queue:
    """Rows (arc, source) that a search for suggestions has yet to ask, the most promising first."""

    questions: Ints
    bounds: Floats
    """No answer to a question is stronger than its bound."""
    turn: int
    """How many to ask at a time."""
    worth: float = np.inf
    """How good the answers of its last turn were."""


class Scorer(ABC):
    """Rules or a model, applied to one graph. Several threads may share a scorer.

    A *batch* has a row of source and hidden answer for each question of one arc.
    """

    query_graph: QueryGraph
    no_candidates = Scored(NO_ROWS[:, :RANK], np.empty((0, 1)))
    most_questions = np.inf
    """How many questions a search for suggestions can afford."""

    @abstractmethod
    def scores(self, arc: int, batch: Ints) -> Singles:
        """(questions, nodes): the score of every node."""

    @abstractmethod
    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        """For each answer, the strongest ground for it, on one line."""

    @abstractmethod
    def queues(
        self, relations: Sequence[int], admission: Admission, budget: float, workers: Workers
    ) -> list[Queue]:
        """The questions that could lead to new facts of these forward arcs."""

    @abstractmethod
    def candidates(self, questions: Ints, floor: float) -> Iterator[Scored]:
        """The answers to rows (arc, source), with strengths that compare across questions.

        Those below `floor` may be left out, and the next batch may overwrite each.
        """

    @abstractmethod
    def explain(self, rows: Ints, workers: Workers) -> pl.DataFrame:
        """`subject relation object reason rule` for some rows of `candidates`."""

    def asked_arc(self, arc: int) -> int:
        """The direction in which `candidates` is asked about the relation of a forward arc."""
        return arc

    def score_of(self, strengths: Floats) -> Floats:
        """Strengths on a scale from 0 to 1."""
        return strengths

    def fact_scores(self, facts: Ints, workers: Workers) -> Floats:
        """The score that each of some new edges would have as a suggestion, or 0 if it is no candidate."""
        found = self.among_candidates(facts, workers)
        return np.append(found.scores, 0)[positions_in(facts, found.rows)]

    def among_candidates(self, facts: Ints, workers: Workers) -> Ranking:
        """Those of some edges that are candidates, in no order."""
        tasks, own = [], {}
        for group in groups_of(facts[:, ARC]):
            arc = self.asked_arc(int(facts[group[0], ARC]))
            own[arc] = group
            questions = rows_of(arc, np.unique(facts[group, TARGET if arc & 1 else SOURCE]))
            tasks += [questions[rows] for rows in batches(len(questions), len(self.query_graph.nodes))]

        def ask(questions: Ints) -> list[Scored]:
            found = [self.no_candidates]
            for rows, strengths in self.candidates(questions, 0):
                is_asked = among(rows, facts[own[int(questions[0, ARC])]])
                found.append(Scored(rows[is_asked], strengths[is_asked]))
            return found

        rows, strengths = map(
            np.concatenate, zip(self.no_candidates, *chain(*workers.map(ask, tasks)), strict=True)
        )
        return Ranking(self, rows, self.score_of(strengths[:, 0]))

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


def top_positions(scores: Singles, top: int) -> Ints:
    """Where the highest scores are, in falling order. Among equals the first comes first."""
    least = np.partition(scores, -top)[-top] if 0 < top < len(scores) else -np.inf
    above = np.flatnonzero(scores > least)
    chosen = np.concatenate([above, np.flatnonzero(scores == least)[: top - len(above)]])
    return chosen[np.argsort(-scores[chosen], kind="stable")].astype(np.int32)
