"""Rules with confidences, such as mined ones, in the place of a model."""

import numpy as np

from hornbeam.graph import EDGE
from hornbeam.learning.scene import Scene, oriented
from hornbeam.learning.scorer import Scorer
from hornbeam.matching.vocabulary import Predicate
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.scoring.apply import RuleScorer


class GivenRules(Scorer):
    """A node that no rule gives scores 0, and is never listed among the best."""

    def __init__(self, rules: RuleScorer, scene: Scene) -> None:
        self.rules, self.scene = rules, scene

    def _questions(self, label: int, sources: Ints) -> tuple[Ints, Ints]:
        """In the rules' own numbering, which also has the names that only they use."""
        vocabulary = self.rules.store.vocabulary
        predicate = Predicate(EDGE, self.scene.relations[label >> 1])
        own = vocabulary.label(predicate) if predicate in vocabulary else -2
        nodes = vocabulary.nodes.encode(self.scene.nodes.decode(sources))
        return np.full(len(sources), own ^ (label & 1), np.int32), nodes

    def scores(self, label: int, batch: Ints) -> np.ndarray:
        scores = self.rules.scores(*self._questions(label, batch[:, 0]))
        return np.pad(scores, [(0, 0), (0, len(self.scene.nodes) - scores.shape[1])])

    def best(self, label: int, batch: Ints, top: int) -> tuple[Ints, np.ndarray]:
        nodes, scores = super().best(label, batch, top)
        return nodes, np.where(scores > 0, scores, -np.inf)

    def reasons(self, label: int, source: int, answers: Ints) -> list[str]:
        labels, nodes = self._questions(label, np.array([source], np.int32))
        subjects, objects = oriented(rows_of(nodes[0], answers), label).T
        return self.rules.reasons(self.rules.best_rules(labels, nodes)[0, answers], subjects, objects)
