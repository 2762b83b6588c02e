"""The default scores: the chance that a fact is true, as trials on the graph itself measure it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.calibration import ProbabilityCalibration
from hornbeam.completion.candidates import find_candidates
from hornbeam.completion.trees import BoostedTrees
from hornbeam.completion.trials import Trials
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import positions_in
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.suggesting import Ranking
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Floats, Ints
from hornbeam.runtime.workers import Workers


class _Judged(NamedTuple):
    scorer: RuleScorer
    rows: Ints
    odds: Floats


class Estimator:
    """What the trials of one graph teach. It applies to any graph with the same ids."""

    def __init__(
        self, graph: Graph, rules: Sequence[Rule], trials: Trials, assumptions: Assumptions, workers: Workers
    ) -> None:
        self.graph, self.rules, self.trials = graph, rules, trials
        self.assumptions, self.workers = assumptions, workers
        self.trees = BoostedTrees(trials.candidates, trials.confirmed, assumptions.seed, workers)
        self.trial_odds = self.trees.log_odds(trials.candidates)
        self._own = self._judge(graph)
        in_whole = np.append(self._own.odds, -np.inf)[positions_in(trials.candidates.rows, self._own.rows)]
        self.chances = ProbabilityCalibration.fit(
            trials,
            self.trial_odds,
            in_whole,
            assumptions.missing,
            assumptions.most_missing,
            graph,
        )

    def _judge(self, graph: Graph) -> _Judged:
        scorer = RuleScorer(QueryGraph(graph), self.rules, self.trials.confidences)
        found = find_candidates(scorer, self.graph, self.assumptions, self.workers)
        return _Judged(scorer, found.rows, self.trees.log_odds(found))

    def rank(self, graph: Graph) -> Ranking:
        scorer, rows, odds = self._own if graph is self.graph else self._judge(graph)
        ranking = Ranking(scorer, rows, self.chances.of(odds, rows[:, 0] >> 1))
        # Equal chances go by the trees' odds, and then, as the rows come, by the rules' evidence.
        return ranking.take(np.argsort(-odds, kind="stable")).by_score()
