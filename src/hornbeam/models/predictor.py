"""Judging whole facts: a score that compares across questions, and yes or no for a rule's `predicts`."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.models.calibration import shortlists
from hornbeam.models.trained import Trained
from hornbeam.prediction.query_graph import batches, open_questions, oriented, pairs_among
from hornbeam.prediction.scorer import ModelScorer
from hornbeam.runtime.arrays import Flags, Floats, Ints, rows_of
from hornbeam.runtime.workers import Workers


class ModelPredictor:
    """A model bound to a graph. It accepts the graph's facts, and answers that reach their threshold."""

    def __init__(self, model: Trained, scorer: ModelScorer, threads: int | None = None) -> None:
        self.scorer, self.query_graph = scorer, scorer.query_graph
        self.rejected = self.query_graph.encode(model.rejected)
        self._calibration, self._threads = model.calibration, threads
        self._numbers = {name: number for number, name in enumerate(model.relations)}
        self._verdicts = dict.fromkeys(model.confirmed.rows(), True)
        self._verdicts |= dict.fromkeys(model.rejected.rows(), False)

    def arc(self, relation: str) -> int:
        """The arc by which one of the model's relations is asked."""
        return 2 * self.query_graph.relations.find(relation) + int(
            self._calibration.sides[self._numbers[relation]]
        )

    def candidates(self, relation: str, sources: Ints) -> tuple[Ints, Floats]:
        """New rows of source and answer, with scores. A loop is among them only if the relation has one."""
        arc = self.arc(relation)
        found = shortlists(self.scorer, arc, open_questions(sources))
        allowed = (found.pairs[:, 0] != found.pairs[:, 1]) | self.query_graph.has_loops[arc >> 1]
        return found.pairs[allowed], self._calibration.chances(
            self._numbers[relation], found.features[allowed]
        )

    def _accepted(self, relation: str, pairs: Ints) -> Flags:
        arc, threshold = self.arc(relation), self._calibration.thresholds[self._numbers[relation]]
        pairs = oriented(pairs, arc)
        sources = np.unique(pairs[(pairs >= 0).all(axis=1), 0])

        def accept(rows: slice) -> Ints:
            found, chances = self.candidates(relation, sources[rows])
            return found.compress(chances >= threshold, axis=0)

        with Workers(self._threads) as workers:
            accepted = workers.map(accept, batches(len(sources), len(self.query_graph.nodes)))
        return pairs_among(pairs, np.concatenate([self.query_graph.facts(arc), *accepted]))

    def predicts(self, subjects: Sequence[str], relation: str, objects: Sequence[str]) -> list[bool]:
        answers, nodes = [False] * len(subjects), self.query_graph.graph.nodes
        if relation in self._numbers:
            ends = (nodes.encode(pl.Series(names, dtype=pl.String)) for names in (subjects, objects))
            answers = self._accepted(relation, rows_of(*ends)).tolist()
        triples = zip(subjects, [relation] * len(subjects), objects, strict=True)
        return list(map(self._verdicts.get, triples, answers))
