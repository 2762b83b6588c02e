"""The default scores: the chance that a fact is true, as trials on the graph itself measure it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.completion.candidates import find_candidates
from hornbeam.completion.census import Census
from hornbeam.completion.chances import Chances
from hornbeam.completion.edges import positions_in
from hornbeam.completion.forest import Forest
from hornbeam.completion.ranking import Ranking
from hornbeam.completion.setting import Setting
from hornbeam.completion.trials import Trials
from hornbeam.graph import Graph
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Floats, Ints
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.apply import RuleScorer


class _Judged(NamedTuple):
    scorer: RuleScorer
    rows: Ints
    odds: Floats


class Estimator:
    """What the trials of one graph teach. It applies to any graph with the same ids."""

    def __init__(
        self, graph: Graph, rules: Sequence[Rule], trials: Trials, setting: Setting, workers: Workers
    ) -> None:
        self.graph, self.rules, self.trials = graph, rules, trials
        self.setting, self.workers = setting, workers
        self.forest = Forest(trials.candidates, trials.confirmed, setting.seed, workers)
        self.trial_odds = self.forest.log_odds(trials.candidates)
        self._own = self._judge(graph)
        in_whole = np.append(self._own.odds, -np.inf)[positions_in(trials.candidates.rows, self._own.rows)]
        self.chances = Chances.fit(
            trials, self.trial_odds, in_whole, setting.missing, setting.most_missing, Census.of(graph)
        )

    def _judge(self, graph: Graph) -> _Judged:
        scorer = RuleScorer(graph, self.rules, self.trials.confidences)
        found = find_candidates(scorer, self.graph, self.setting, self.workers)
        return _Judged(scorer, found.rows, self.forest.log_odds(found))

    def rank(self, graph: Graph) -> Ranking:
        scorer, rows, odds = self._own if graph is self.graph else self._judge(graph)
        ranking = Ranking(scorer, rows, self.chances.of(odds, rows[:, 0] >> 1))
        # Equal chances go by the trees' odds, and then, as the rows come, by the rules' evidence.
        return ranking.take(np.argsort(-odds, kind="stable")).by_score()
