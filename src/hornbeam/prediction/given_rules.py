"""Rules with confidences, such as mined ones, in the place of a model."""

import numpy as np

from hornbeam.graph.columns import EDGE
from hornbeam.graph.vocabulary import Predicate
from hornbeam.prediction.query_graph import QueryGraph, oriented
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.arrays import Ints, rows_of


class GivenRules(Scorer):
    """A node that no rule gives scores 0, and is never listed among the best."""

    def __init__(self, rules: RuleScorer, query_graph: QueryGraph) -> None:
        self.rules, self.query_graph = rules, query_graph

    def _questions(self, arc: int, sources: Ints) -> tuple[Ints, Ints]:
        """In the rules' own numbering, which also has the names that only they use."""
        vocabulary = self.rules.base.vocabulary
        predicate = Predicate(EDGE, self.query_graph.relations[arc >> 1])
        own = vocabulary.arc(predicate) if predicate in vocabulary else -2
        nodes = vocabulary.nodes.encode(self.query_graph.nodes.decode(sources))
        return np.full(len(sources), own ^ (arc & 1), np.int32), nodes

    def scores(self, arc: int, batch: Ints) -> np.ndarray:
        scores = self.rules.scores(*self._questions(arc, batch[:, 0]))
        return np.pad(scores, [(0, 0), (0, len(self.query_graph.nodes) - scores.shape[1])])

    def best(self, arc: int, batch: Ints, top: int) -> tuple[Ints, np.ndarray]:
        nodes, scores = super().best(arc, batch, top)
        return nodes, np.where(scores > 0, scores, -np.inf)

    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        arcs, nodes = self._questions(arc, np.array([source], np.int32))
        subjects, objects = oriented(rows_of(nodes[0], answers), arc).T
        return self.rules.reasons(self.rules.best_rules(arcs, nodes)[0, answers], subjects, objects)
