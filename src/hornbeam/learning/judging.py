"""Questions about whole facts: yes or no for a rule's `predicts`, and the best that a graph lacks."""

import threading
from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.learning.calibration import likely_sources, shortlists
from hornbeam.learning.scene import Facts, among, batches, open_questions, oriented
from hornbeam.learning.scorer import Scorer
from hornbeam.learning.trained import Trained
from hornbeam.runtime.arrays import Flags, Floats, Ints, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers


class ModelPredictor:
    """A model bound to a graph. It accepts the graph's facts, and answers that reach their threshold."""

    def __init__(self, model: Trained, scorer: Scorer, threads: int | None = None) -> None:
        self.scorer, self.scene, self._calibration, self._threads = (
            scorer,
            scorer.scene,
            model.calibration,
            threads,
        )
        self._numbers = {name: number for number, name in enumerate(model.relations)}
        self._verdicts = dict.fromkeys(model.confirmed.rows(), True) | dict.fromkeys(
            model.rejected.rows(), False
        )
        self.rejected: Facts = self.scene.encode(model.rejected)

    def label(self, relation: str) -> int:
        """The directed label by which one of the model's relations is asked."""
        return 2 * self.scene.relations.find(relation) + int(self._calibration.sides[self._numbers[relation]])

    def candidates(self, relation: str, sources: Ints) -> tuple[Ints, Floats]:
        """New rows of source and answer, with scores. A loop is among them only if the relation has one."""
        label = self.label(relation)
        found = shortlists(self.scorer, label, open_questions(sources))
        allowed = found.pairs[:, 0] != found.pairs[:, 1]
        if not allowed.all() and label < self.scene.graph.type_label:
            allowed |= np.equal(*self.scene.graph.adjacency.pairs(label)).any()
        return found.pairs[allowed], self._calibration.chances(self._numbers[relation], found.cues[allowed])

    def _accepted(self, relation: str, pairs: Ints) -> Flags:
        label, threshold = self.label(relation), self._calibration.thresholds[self._numbers[relation]]
        pairs = oriented(pairs, label)
        sources = np.unique(pairs[(pairs >= 0).all(axis=1), 0])

        def accept(rows: slice) -> Ints:
            found, chances = self.candidates(relation, sources[rows])
            return found.compress(chances >= threshold, axis=0)

        with Workers(self._threads) as workers:
            accepted = workers.map(accept, batches(len(sources), len(self.scene.nodes)))
        return among(pairs, np.concatenate([self.scene.facts(label), *accepted]))

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> list[bool]:
        answers = [False] * len(subjects)
        if relation in self._numbers:
            ends = (
                self.scene.graph.nodes.encode(pl.Series(end, dtype=pl.String)) for end in (subjects, objects)
            )
            answers = self._accepted(relation, rows_of(*ends)).tolist()
        verdicts = zip(subjects, objects, answers, strict=True)
        return [
            self._verdicts.get((subject, relation, target), answer) for subject, target, answer in verdicts
        ]


def suggest(predictor: ModelPredictor, relations: Sequence[str], top: int, workers: Workers) -> pl.DataFrame:
    """The best missing facts of these relations, which both the model and the graph have."""
    scene, lock = predictor.scene, threading.Lock()
    best, best_scores = np.zeros((0, 4), np.int32), np.zeros(0)

    def ask(relation: str, sources: Ints) -> None:
        nonlocal best, best_scores
        label = predictor.label(relation)
        pairs, scores = predictor.candidates(relation, sources)
        new = ~among(pairs, predictor.rejected.of(label))
        with lock:
            new &= scores >= (best_scores[-1] if len(best) == top else 0)
            if new.any():
                rows = np.concatenate([best, rows_of(label >> 1, *oriented(pairs[new], label).T, label)])
                scores = np.concatenate([best_scores, scores[new]])
                order = np.lexsort((rows[:, 2], rows[:, 0], rows[:, 1], -scores))[:top]
                best, best_scores = rows[order], scores[order]

    def reason(row: Ints) -> str:
        source, answer = oriented(row[None, 1:3], row[3])[0]
        return predictor.scorer.reasons(int(row[3]), source, np.array([answer]))[0]

    with progress("Asking the model", len(relations)) as advance:
        for relation in relations:
            sources = likely_sources(scene, predictor.label(relation))
            parts = [(relation, sources[rows]) for rows in batches(len(sources), len(scene.nodes))]
            workers.map(lambda part: ask(*part), parts)
            advance(1)
    reasons = pl.Series(workers.map(reason, best), dtype=pl.String)
    return scene.decode(best).with_columns(score=best_scores, reason=reasons)
