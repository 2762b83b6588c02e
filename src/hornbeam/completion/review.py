"""What a reviewer's decisions say about the suggestions that are still open."""

import numpy as np

from hornbeam.graph.rows import ARC, positions_in
from hornbeam.numeric.logistic import Design, fit_logistic, logit, sigmoid
from hornbeam.prediction.rule_scorer import BEST_RULE
from hornbeam.prediction.suggesting import Ranking
from hornbeam.runtime.arrays import Ints

_RELATION_VARIANCE, _RULE_VARIANCE = 0.5, 1.0
"""How far decisions are expected to move the log odds of a relation, and of one rule within it."""
_SUREST = 1 - 1e-6


def reviewed(ranking: Ranking, before: Ranking, accepted: Ints, rejected: Ints) -> Ranking:
    """Shift the log odds of each relation and each best rule, by how its decisions differ from its scores.

    `before` ranks the graph without the accepted facts, by the same rules.
    """
    places = positions_in(np.concatenate([accepted, rejected]), before.rows)
    is_true = (np.arange(len(places)) < len(accepted))[places >= 0]
    judged = before.take(places[places >= 0])
    if not len(is_true):
        return ranking
    # There is a shift for each rule that is someone's best, and then one for each relation.
    rules, relations = np.concatenate([ranking.rows, judged.rows])[:, [BEST_RULE, ARC]].max(axis=0) + 1
    penalty = 1 / np.repeat([_RULE_VARIANCE, _RELATION_VARIANCE], [rules, relations])

    def design(rows: Ints) -> Design:
        columns = np.concatenate([rows[:, BEST_RULE], rules + rows[:, ARC]])
        return Design(np.tile(np.arange(len(rows)), 2), columns, np.ones(len(columns)))

    offsets = logit(judged.scores.clip(1 - _SUREST, _SUREST))
    shifts = design(ranking.rows).times(
        fit_logistic(design(judged.rows), is_true, penalty, offsets=offsets), len(ranking.rows)
    )
    shifted = sigmoid(logit(ranking.scores.clip(max=_SUREST)) + shifts)
    return ranking._replace(scores=np.where(shifts != 0, shifted, ranking.scores)).by_score()
