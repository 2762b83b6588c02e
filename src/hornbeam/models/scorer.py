"""What every trained model does on a graph, whichever method made it."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.rows import ARC, RANK, SOURCE, forwards
from hornbeam.models.standing import PRIOR, STANDING_COLUMNS
from hornbeam.numeric.logistic import sigmoid
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.explanation import Contribution, Explanation
from hornbeam.prediction.query_graph import QueryGraph, batches, open_questions, oriented
from hornbeam.prediction.scorer import SHORTLIST, Queue, Scored, Scorer
from hornbeam.prediction.spelling import edge_text
from hornbeam.rules.syntax import Edge, Variable
from hornbeam.runtime.arrays import Floats, Ints, Singles, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.runtime.workers import Workers

_SCREENED_AT_ONCE = 1024
CALIBRATION_FEATURES = 5
PRIOR_COEFFICIENTS = np.array([-1.0, 1.0, 0.0, 0.0, 0.0])


def likely_sources(query_graph: QueryGraph, arc: int) -> Ints:
    """The nodes worth asking about: those with an arc whose nodes often have this arc too."""
    adjacency, index = query_graph.graph.adjacency, query_graph.index
    sources = adjacency.distinct_sources(arc)
    is_source = np.zeros(len(query_graph.nodes), np.bool_)
    is_source[sources] = True
    shared = np.bincount(index.arcs[np.repeat(is_source, np.diff(index.starts))])
    akin = np.flatnonzero(shared >= 0.02 * adjacency.sizes[: len(shared)]).tolist()
    return np.unique(np.concatenate([sources, *map(adjacency.distinct_sources, akin)]))


class Shortlists(NamedTuple):
    """The best new answers to some questions, in rows."""

    question: Ints
    pairs: Ints
    """Source and answer."""
    features: Floats
    place: Ints


@dataclass(frozen=True, eq=False)
class ModelCalibration:
    """A row for each relation that the model was trained on."""

    sides: Ints
    """1 if the relation is asked for its subjects."""
    coefficients: Floats
    thresholds: Floats

    @classmethod
    def plain(cls, sides: Ints) -> Self:
        """For want of held-out facts: an answer passes if it has half of its question's softmax."""
        return cls(
            sides, np.tile(PRIOR_COEFFICIENTS, (len(sides), 1)), np.full(len(sides), sigmoid(-1 - np.log(2)))
        )

    def chances(self, relation: int, features: Floats) -> Floats:
        return sigmoid((features * self.coefficients[relation]).sum(axis=1))


class ModelScorer(Scorer):
    """`scores` compare the answers of one question. `candidates` are calibrated to compare across them."""

    most_questions = 60_000
    calibration: ModelCalibration
    calibration_rows: dict[int, int]
    """By forward arc, the row of the calibration."""

    @abstractmethod
    def contributions(self, arc: int, question: Ints, answer: int) -> list[Contribution]:
        """The parts that add up to an answer's score. `question` is a batch of one."""

    def logits(self, scores: Singles) -> Singles:
        """Scores on a scale where a difference is a log of odds."""
        return scores

    def screen(self, arc: int) -> Callable[[Ints], Singles]:
        """For a batch, a cheap guess at each best new answer's score. Here: better with fewer known ones."""
        return lambda batch: -self.query_graph.answer_counts(arc, batch[:, 0]).astype(np.float32)

    def standings(self, arc: int, asked: Ints, roughly: bool = False) -> Floats:
        """For rows (source, hidden answer, answer), where the answer stands. `roughly` may save time."""
        found = np.zeros((len(asked), STANDING_COLUMNS))
        for rows in batches(len(asked), len(self.query_graph.nodes)):
            table = self.logits(self.scores(arc, asked[rows, :2].copy())).astype(np.float64)
            for out, scores, (source, hidden, answer) in zip(found[rows], table, asked[rows], strict=True):
                known = self.query_graph.answers(arc, source)
                score, scores[known[known != hidden]] = scores[answer], -np.inf
                total, scores[answer] = np.logaddexp.reduce(scores), -np.inf
                out[:PRIOR] = score, total, scores.max(), scores.argmax(), np.count_nonzero(scores > score)
        return found

    def shortlists(self, arc: int, batch: Ints) -> Shortlists:
        nodes, scores = self.best(arc, batch, SHORTLIST)
        question, place = (ids.astype(np.int32) for ids in np.nonzero(np.isfinite(scores)))
        logits = self.logits(scores).astype(np.float64)
        total = np.logaddexp.reduce(logits, axis=1)[question]
        known = (self.query_graph.answer_counts(arc, batch[:, 0]) - (batch[:, 1] >= 0))[question]
        logits = logits[question, place]
        features = np.column_stack(
            [np.ones(len(logits)), logits - total, logits / 4, known > 0, np.log1p(known)]
        )
        return Shortlists(question, rows_of(batch[question, 0], nodes[question, place]), features, place)

    def asked_arc(self, arc: int) -> int:
        if not len(self.calibration.sides):
            return self.query_graph.asked_arc(arc)
        return arc + int(self.calibration.sides[self.calibration_rows[arc]])

    def candidates(self, questions: Ints, floor: float) -> Iterator[Scored]:
        for group in groups_of(questions[:, ARC]):
            arc = int(questions[group[0], ARC])
            found = self.shortlists(arc, open_questions(questions[group, SOURCE]))
            chances = self.calibration.chances(self.calibration_rows[arc & ~1], found.features)
            yield Scored(forwards(rows_of(arc, *found.pairs.T)), chances[:, None])

    def queues(
        self, relations: Sequence[int], admission: Admission, budget: float, workers: Workers
    ) -> list[Queue]:
        """A queue for each relation. If they hold more than the budget, `screen` puts each in order."""
        arcs = list(map(self.asked_arc, relations))
        sources = [likely_sources(self.query_graph, arc) for arc in arcs]

        def screened(number: int) -> Ints:
            promise, nodes = self.screen(arcs[number]), sources[number]
            parts = np.array_split(nodes, len(nodes) // _SCREENED_AT_ONCE + 1)
            hopes = [promise(open_questions(part)) for part in parts if not workers.cut_short]
            advance(1)
            return nodes[np.argsort(-np.concatenate(hopes), kind="stable")]

        if sum(map(len, sources)) > budget:
            with progress("Choosing questions", len(arcs)) as advance:
                sources = workers.map(screened, range(len(arcs)))
        turn = next(batches(1, len(self.query_graph.nodes))).stop
        return [
            Queue(rows_of(arc, nodes), np.full(len(nodes), np.inf), turn)
            for arc, nodes in zip(arcs, sources, strict=True)
        ]

    def grounds(self, arc: int, question: Ints, answers: Ints) -> list[tuple[str, str | None]]:
        """For each answer, its reason, and the rule that the reason is a match of."""
        return [(reason, None) for reason in self.reasons(arc, question[0, 0], answers)]

    def explain(self, rows: Ints, workers: Workers) -> pl.DataFrame:
        """A stored fact is hidden. If no rule gives a fact from the end that is asked, the other is tried."""

        def ground(row: Ints) -> tuple[str, str | None]:
            for arc in (first := self.asked_arc(int(row[ARC])), first ^ 1):
                pair = oriented(row[None, SOURCE:RANK], arc)
                (found,) = self.grounds(arc, self.query_graph.asking(arc, pair), pair[:, 1])
                if found[1] is not None:
                    break
            return found

        schema = dict.fromkeys(["reason", "rule"], pl.String)
        grounds = pl.DataFrame(workers.map(ground, rows), schema, orient="row")
        return self.query_graph.vocabulary.decode(rows)[TRIPLE].hstack(grounds)


def explain_answer(
    scorer: ModelScorer, subject: str, relation: str, target: str, backwards: bool
) -> Explanation:
    query_graph = scorer.query_graph
    arc = query_graph.arc(relation) + backwards
    pair = oriented(rows_of(query_graph.nodes.find(subject), query_graph.nodes.find(target)), arc)
    question = query_graph.asking(arc, pair)
    parts = sorted(scorer.contributions(arc, question, pair[0, 1]), key=lambda part: -abs(part.value))
    asked = Edge(relation, Variable(""), target) if backwards else Edge(relation, subject, Variable(""))
    fact = edge_text(Edge(relation, subject, target))
    return Explanation(fact, edge_text(asked), bool(question[0, 1] >= 0), tuple(parts))
