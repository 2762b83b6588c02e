"""From the trees' odds to the chance that a fact is true.

A trial confirms a true candidate only if it was hidden, and not if it was missing all along. So the odds of
being confirmed level off where all candidates are true. If facts go missing at random, that level gives the
number of missing facts for each hidden one among candidates of any kind (Elkan and Noto, KDD 2008).
"""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hornbeam.completion.gaps import GapCounts
from hornbeam.completion.trials import PARTS, Trials
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Flags, Floats, Ints

HIGHEST_SCORE = 0.98
"""That the best candidates are all true is an assumption, so none is called certain."""
_LEAST_MISSING, _MOST_MISSING = 0.02, 0.4
_WHOLE, _FIRST = 0.035, 0.8
"""A relation is taken to be kept whole if it seems to lack less than the first share. A small one cannot show
that, so it also is if the second share of its hidden facts come before its other candidates."""
_CAUTION = 3.5
"""Standard errors by which an estimate is lowered, where the best of many is picked."""
_FALL_OF_AN_ARTEFACT = 2.0
_KEPT = 1 - 1 / PARTS
_SHARPNESS, _FITTED_RANGE = 4, 4


class Curve(NamedTuple):
    """The log odds of being confirmed against those that the trees give: a slope that bends into a level."""

    level: float
    bend: float
    slope: float
    lowest: float
    """Where the fit ends. Below it, differences in odds are taken as the trees give them."""

    @classmethod
    def fit(cls, odds: Floats, confirmed: Flags) -> Self:
        from scipy.optimize import minimize

        # The bend lies below the best hidden facts, since nothing shows how far a rise would go on.
        top = np.quantile(odds[confirmed], max(0.5, min(0.99, 1 - 10 / confirmed.sum())))
        # The fit reaches down to as many unconfirmed candidates as there are confirmed ones.
        lowest = np.sort(odds[~confirmed])[-confirmed.sum() :].min(initial=top - _FITTED_RANGE)
        is_near = odds >= lowest
        odds, confirmed = odds[is_near], confirmed[is_near]

        def loss(point: Floats) -> float:
            fitted = cls(point[0], point[1], point[2], lowest).at(odds)
            return float((np.logaddexp(0, fitted) - confirmed * fitted).mean())

        highest_level = np.log((1 - _LEAST_MISSING) / _LEAST_MISSING / PARTS)
        bounds = [(-10, highest_level), (lowest, top - 1 / _SHARPNESS), (0.5, 4)]
        with threadpool_limits(1, "blas"):
            fits = [minimize(loss, [start, start, 1], bounds=bounds) for start in (top - 0.4, top - 1.2)]
        level, bend, slope = min(fits, key=lambda fit: fit.fun).x
        return cls(level, bend, slope, lowest)

    def at(self, odds: Floats) -> Floats:
        below = np.logaddexp(0, _SHARPNESS * (self.bend - odds.clip(self.lowest))) / _SHARPNESS
        fitted: Floats = self.level - self.slope * below + (odds - self.lowest).clip(max=0)
        return fitted


class ProbabilityCalibration(NamedTuple):
    curve: Curve
    missing: float
    """The share of true facts that the graph lacks."""
    limits: Floats
    """The most that each relation can lack, by its own trials."""

    @classmethod
    def fit(
        cls,
        trials: Trials,
        odds: Floats,
        odds_in_whole: Floats,
        missing: float | None,
        most_missing: float,
        graph: Graph,
    ) -> Self:
        """Fit to the odds of the trials' candidates. `missing` is estimated if it is not given."""
        # Some false candidates owe their odds to a hidden fact, such as the true value that they would
        # replace. The whole graph has no such candidates, so they must not count against those it has.
        is_typical = trials.confirmed | (odds_in_whole > odds - _FALL_OF_AN_ARTEFACT)
        order = np.lexsort((-odds, trials.candidates.rows[:, 0]))
        order = order[is_typical[order]]
        odds, confirmed = odds[order], trials.confirmed[order]
        relations = trials.candidates.rows[order, 0] >> 1
        parts = np.split(confirmed, np.searchsorted(relations, np.arange(1, len(trials.hidden))))
        likely, limits = np.transpose([_lacking(part, trials.count) for part in parts])

        # A relation that is kept whole, such as an inverse, says nothing about what the others lack.
        come_first = [
            part[:size].sum() > _FIRST * size for part, size in zip(parts, trials.hidden, strict=True)
        ]
        is_open = ((likely >= _WHOLE) & ~np.array(come_first))[relations]
        recovered = confirmed[is_open].sum()
        is_fitted = is_open | (recovered < 20)
        curve = Curve.fit(odds[is_fitted], confirmed[is_fitted])
        if missing is not None:
            return cls(curve, missing, np.ones(len(limits)))
        # Still, the more of a graph is whole, the less likely that the rest lacks much.
        ceiling = min(most_missing, _MOST_MISSING * recovered / confirmed.sum())
        estimate = min(GapCounts.of(graph).sharpened(float(_missing_share(np.exp(curve.level)))), ceiling)
        return cls(curve, max(estimate, _LEAST_MISSING), limits)

    def of(self, odds: Floats, relations: Ints) -> Floats:
        missing = self.limits[relations].clip(max=self.missing)
        missing_per_hidden = missing * PARTS / (1 - missing)
        in_trials = (missing_per_hidden * np.exp(self.curve.at(odds))).clip(max=1)
        # A trial keeps a share k of the edges, so its odds are too flat: k * odds^(1/k), tuned on generators.
        true, false = _KEPT * in_trials ** (1 / _KEPT), (1 - in_trials) ** (1 / _KEPT)
        chances: Floats = true / (true + false) * HIGHEST_SCORE
        return chances


def most_missing_by(measures: pl.DataFrame) -> float:
    """A rule finds no more of its predictions in a graph than the graph has of all true facts.

    That does not hold of a rule that predicts an edge from its twin, so leave those out.
    """
    support, body = (measures[name].to_numpy() for name in ("support", "body_size"))
    return float(1 / (1 + _odds(support, body - support, _CAUTION).max(initial=0)))


def _missing_share(hidden_per_missing: Floats) -> Floats:
    return 1 / (1 + PARTS * hidden_per_missing)


def _lacking(confirmed: Flags, trials: int) -> tuple[float, float]:
    """The share that a relation seems to lack, and the most that it can, from its candidates, best first."""
    if not len(confirmed):
        return 1.0, 1.0
    # The same missing facts turn up in every trial, and count once.
    hidden, absent = np.cumsum(confirmed), np.cumsum(~confirmed) / trials
    likely, at_most = (_missing_share(_odds(hidden, absent, errors) / trials) for errors in (0, _CAUTION))
    return float(likely[at_most.argmin()]), float(at_most.min())


def _odds(wins: NDArray[Any], losses: NDArray[Any], errors: float) -> Floats:
    """The odds of a win, less some standard errors of their log."""
    wins, losses = wins + 0.5, losses + 1
    odds: Floats = wins / losses * np.exp(-errors * np.sqrt(1 / wins + 1 / losses))
    return odds
