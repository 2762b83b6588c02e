"""What a reviewer's decisions say about the suggestions that are still open."""

import numpy as np
from threadpoolctl import threadpool_limits

from hornbeam.graph.edges import positions_in
from hornbeam.prediction.suggesting import Ranking
from hornbeam.runtime.arrays import Floats, Ints

_RELATION_VARIANCE, _RULE_VARIANCE = 0.5, 1.0
"""How far decisions are expected to move the log odds of a relation, and of one rule within it."""
_SUREST = 1 - 1e-6


def reviewed(ranking: Ranking, before: Ranking, accepted: Ints, rejected: Ints) -> Ranking:
    """Shift the log odds of each relation and each best rule, by how its decisions differ from its scores.

    `before` ranks the graph without the accepted facts, by the same rules.
    """
    places = positions_in(np.concatenate([accepted, rejected]), before.rows)
    is_true = (np.arange(len(places)) < len(accepted))[places >= 0]
    judged, rules = before.take(places[places >= 0]), len(before.scorer.rules)
    if not len(is_true):
        return ranking
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    size = rules + len(before.scorer.rule_counts)
    variances = np.where(np.arange(size) < rules, _RULE_VARIANCE, _RELATION_VARIANCE)

    def terms(rows: Ints) -> Ints:
        return np.stack([rows[:, 3], rules + (rows[:, 0] >> 1)])

    def shifted(some: Ranking, shifts: Floats) -> Floats:
        odds: Floats = logit(some.scores.clip(max=_SUREST)) + shifts[terms(some.rows)].sum(axis=0)
        return odds

    def loss(shifts: Floats) -> tuple[float, Floats]:
        odds = shifted(judged, shifts).clip(-50, 50)
        slopes = np.bincount(terms(judged.rows).ravel(), np.tile(expit(odds) - is_true, 2), size)
        misfit = (np.logaddexp(0, odds) - is_true * odds).sum()
        return misfit + (shifts**2 / variances).sum() / 2, slopes + shifts / variances

    with threadpool_limits(1, "blas"):
        shifts = minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B").x
    is_moved = shifts[terms(ranking.rows)].any(axis=0)
    return ranking._replace(
        scores=np.where(is_moved, expit(shifted(ranking, shifts)), ranking.scores)
    ).by_score()
