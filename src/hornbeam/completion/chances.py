"""From the trees' odds to the chance that a fact is true.

A trial confirms a true candidate only if it was hidden, and not if it was missing all along. If facts go
missing at random, the same share of all true candidates is confirmed, and it shows among those that are
certainly true. Dividing by it gives the chance of truth (Elkan and Noto, KDD 2008).
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from hornbeam.completion.trials import PARTS, Trials
from hornbeam.runtime.arrays import Flags, Floats, Ints

_HIGHEST_SCORE = 0.98
"""That the best candidates are all true is an assumption, so none is called certain."""
_LEAST_MISSING, _MOST_MISSING = 0.02, 0.4
_WHOLE = 0.035
"""A relation that seems to lack less than this is taken to be kept whole."""
_CONFIRMED_PER_STEP = 20
_CAUTION = 3
"""Standard errors by which an estimate is lowered, where the best of many is picked."""


class Chances(NamedTuple):
    steps: Floats
    """Rising log odds."""
    shares: Floats
    """The share that trials confirmed at each step."""
    missing: float
    """The share of true facts that the graph lacks."""
    limits: Floats
    """The most that each relation can lack, by its own trials."""

    @classmethod
    def fit(cls, odds: Floats, trials: Trials, missing: float | None, most_missing: float = 1.0) -> Self:
        """`missing` is estimated if it is not given."""
        order = np.argsort(-odds, kind="stable")
        odds, confirmed, relations = (
            odds[order],
            trials.confirmed[order],
            trials.candidates.rows[order, 0] >> 1,
        )
        steps, shares = _rising_shares(odds[::-1], confirmed[::-1])
        if missing is not None:
            return cls(steps, shares, missing, np.ones(len(trials.hidden)))
        by_relation = np.argsort(relations, kind="stable")
        cuts = np.searchsorted(relations[by_relation], np.arange(1, len(trials.hidden)))
        likely, limits = np.transpose(
            [_missing(confirmed[rows], trials.count) for rows in np.split(by_relation, cuts)]
        )
        # A relation that is kept whole, such as an inverse, says nothing about what the others lack.
        is_open = (likely >= _WHOLE)[relations]
        # Still, the more of a graph is whole, the less likely that the rest lacks much.
        most_missing = min(most_missing, _MOST_MISSING * confirmed[is_open].sum() / confirmed.sum())
        missing = min(_missing(confirmed[is_open], trials.count).likely, most_missing)
        return cls(steps, shares, max(missing, _LEAST_MISSING), limits.clip(_LEAST_MISSING))

    def of(self, odds: Floats, relations: Ints) -> Floats:
        missing = self.limits[relations].clip(max=self.missing)
        hidden = (1 - missing) / PARTS
        # Below the lowest step, the share falls as the odds do.
        shares = np.interp(odds, self.steps, self.shares) * np.exp((odds - self.steps[0]).clip(max=0))
        chances: Floats = (shares * (hidden + missing) / hidden).clip(max=1) * _HIGHEST_SCORE
        return chances


def most_missing_by(measures: pl.DataFrame) -> float:
    """A rule finds no more of its predictions in a graph than the graph has of all true facts."""
    support, body = (measures[name].to_numpy() for name in ("support", "body_size"))
    return float(1 / (1 + _odds(support, body - support, _CAUTION + 1).max(initial=0)))


class _Missing(NamedTuple):
    likely: float
    at_most: float


def _missing(confirmed: Flags, trials: int) -> _Missing:
    """Take candidates from the best down, as far as gives the surest high odds of being confirmed."""
    if not len(confirmed):
        return _Missing(1.0, 1.0)
    # The same missing facts turn up in every trial, and count once.
    hidden, absent = np.cumsum(confirmed), np.cumsum(~confirmed) / trials
    lowest = _odds(hidden, absent, _CAUTION)
    best = lowest.argmax()
    likely, at_most = (1 / (1 + odds * PARTS / trials) for odds in (_odds(hidden, absent, 0), lowest))
    return _Missing(float(likely[best]), float(at_most[best]))


def _odds(wins: np.ndarray, losses: np.ndarray, errors: float) -> Floats:
    """The odds of a win, less some standard errors of their log."""
    wins, losses = wins + 0.5, losses + 1
    odds: Floats = wins / losses * np.exp(-errors * np.sqrt(1 / wins + 1 / losses))
    return odds


def _rising_shares(odds: Floats, confirmed: Flags) -> tuple[Floats, Floats]:
    """Isotonic regression, as the centre and the share of each level. The odds rise."""
    from scipy.optimize import isotonic_regression

    starts = (
        np.flatnonzero(confirmed)[_CONFIRMED_PER_STEP - 1 : -_CONFIRMED_PER_STEP : _CONFIRMED_PER_STEP] + 1
    )
    starts = np.append(0, starts)
    sizes = np.diff(starts, append=len(odds))
    fitted = isotonic_regression(np.add.reduceat(confirmed, starts, dtype=np.int64) / sizes, weights=sizes)
    levels = fitted.blocks[:-1]
    return np.add.reduceat(odds, starts[levels]) / np.add.reduceat(sizes, levels), fitted.x[levels]
