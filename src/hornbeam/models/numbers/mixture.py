"""A node's votes as one distribution: a mixture of Student's t, with weights and scales that are learned."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
import scipy  # `scipy.special` is slow to import, and loads on first use.

from hornbeam.models.numbers.measurements import Measurement
from hornbeam.models.numbers.rules import GREATEST, LEAST, MOST_VOTES, OVERALL, OWN, SIBLINGS
from hornbeam.numeric.lbfgs import minimise
from hornbeam.numeric.logistic import sigmoid
from hornbeam.runtime.arrays import Flags, Floats, Longs

TINY = 1e-300
_FEATURES = 10
_LOG_SCALE, _AGREEMENT, _IS_OVERALL = 1, 2, 8
# The parameters: each feature's effect on a vote's log weight, its effect on the log scale, the log of the
# degrees of freedom, and the log odds of an error. The prior favours narrow votes and few errors.
_WEIGHT, _SCALE, _FREEDOM, _ODDS = slice(_FEATURES), slice(_FEATURES, 2 * _FEATURES), -2, -1
PRIOR = np.zeros(2 * _FEATURES + 2)
PRIOR[[_LOG_SCALE, _AGREEMENT, _IS_OVERALL, _FREEDOM, _ODDS]] = -3, 1, -2, 2, -4
_PENALTY = np.array([2.0] * 2 * _FEATURES + [0.3, 1])
_EVALUATIONS = 20
_POINTS = 21
_FAR = 8
"""A vote gains weight for being unusual, up to this many widths out. Beyond that, agreement decides."""
_MOST_ERRORS = 0.15


def _student(deviations: Floats, freedom: float) -> Floats:
    constant = (
        scipy.special.gammaln((freedom + 1) / 2)
        - scipy.special.gammaln(freedom / 2)
        - np.log(freedom * np.pi) / 2
    )
    return np.asarray(np.exp(constant - (freedom + 1) / 2 * np.log1p(deviations**2 / freedom)))


class Forecast(NamedTuple):
    """The arrays have a row for each node, and a column for each vote. The first is the overall range."""

    centres: Floats
    scales: Floats
    weights: Floats
    freedom: float
    measurement: Measurement

    def density(self, positions: Floats) -> Floats:
        each = _student((positions[:, None] - self.centres) / self.scales, self.freedom) / self.scales
        each[:, 0] = self.measurement.overall_density(positions)
        return np.asarray(np.einsum("nv,nv->n", each, self.weights))

    def points(self) -> tuple[Floats, Floats]:
        """Each row as sorted points, and the share of the distribution below each."""
        levels, stored = (np.arange(_POINTS) + 0.5) / _POINTS, self.measurement.positions
        points = self.centres[..., None] + self.scales[..., None] * scipy.special.stdtrit(
            self.freedom, levels
        )
        points[:, 0] = np.quantile(stored, levels) if len(stored) else 0
        points = points.reshape(-1, MOST_VOTES * _POINTS)
        order = np.argsort(points, axis=1)
        masses = np.take_along_axis(self.weights, order // _POINTS, 1) / _POINTS
        return np.take_along_axis(points, order, 1), masses.cumsum(axis=1)


class Ballots(NamedTuple):
    """Votes as arrays of nodes x `MOST_VOTES`. The overall range comes first, and unused places repeat it."""

    places: Longs
    """Rows of the table of votes."""
    is_used: Flags
    is_fragile: Flags
    """Whether a vote rests on one stored value, which may be the wrong one."""
    centres: Floats
    scales: Floats
    features: Floats
    measurement: Measurement

    @classmethod
    def of(cls, votes: pl.DataFrame, owners: Longs, measurement: Measurement) -> Self:
        begins, ends = (np.searchsorted(votes["owner"].to_numpy(), owners + n)[:, None] for n in (0, 1))
        is_used = begins + np.arange(MOST_VOTES) < ends
        places = begins + np.arange(MOST_VOTES) * is_used
        columns = ("centre", "scale", "spread", "count", "form")
        centres, scales, spreads, counts, forms = (votes[name].to_numpy()[places] for name in columns)
        agreement = np.zeros_like(centres)
        for other in range(MOST_VOTES):
            gaps = (centres - centres[:, [other]]) / np.hypot(scales, scales[:, [other]])
            agreement += is_used[:, [other]] * (np.arange(MOST_VOTES) != other) / (1 + gaps**2)
        is_extreme = (forms == LEAST) | (forms == GREATEST)
        features = [
            np.ones_like(centres),
            np.log(scales / measurement.width),
            np.log(agreement + 0.01),
            np.log1p(spreads / scales),
            np.log1p(counts) / 3,
            np.log1p(np.minimum(abs(centres - measurement.centre) / measurement.width, _FAR)),
            *(forms == form for form in (OWN, SIBLINGS, OVERALL)),
            is_extreme,
        ]
        is_fragile = is_extreme | (counts <= 2)
        return cls(places, is_used, is_fragile, centres, scales, np.stack(features), measurement)

    def mixture(self, parameters: Floats, doubt: float = 0.0) -> Forecast:
        """With the chance `doubt`, a fragile strongest vote is wrong, and the others share its weight."""
        # Unlike BLAS, `einsum` adds in the same order on any number of threads.
        logits, stretch = (
            np.einsum("f,fnv->nv", parameters[part], self.features) for part in (_WEIGHT, _SCALE)
        )
        logits = np.where(self.is_used, logits, -np.inf)
        weights = _softmax(logits)
        if doubt:
            is_doubted = self.is_fragile & (np.arange(MOST_VOTES) == logits.argmax(axis=1)[:, None])
            is_doubted[:, 0] = False
            weights += doubt * (_softmax(np.where(is_doubted, -np.inf, logits)) - weights)
        freedom = float(np.exp(parameters[_FREEDOM].clip(-1, 6)))
        scales = np.hypot(self.scales * np.exp(stretch.clip(-20, 20)), self.measurement.resolution)
        return Forecast(self.centres, scales, weights, freedom, self.measurement)

    def fit(self, truths: Floats, errors: Floats, start: Floats) -> Floats:
        """The likeliest parameters, if each value is true or else an error that has the density `errors`."""

        overall, resolution = self.measurement.overall_density(truths), self.measurement.resolution

        def loss(parameters: Floats) -> tuple[float, Floats]:
            centres, scales, weights, freedom, _ = self.mixture(parameters)
            deviations, share = (truths[:, None] - centres) / scales, error_share(parameters)
            parts = (1 - share) * weights * _student(deviations, freedom) / scales
            parts[:, 0] = (1 - share) * weights[:, 0] * overall
            totals = parts.sum(axis=1) + share * errors + TINY
            parts /= totals[:, None]
            trust, squares = parts.sum(axis=1, keepdims=True), deviations**2
            by_scale = (freedom + 1) * squares / (freedom + squares) - 1
            by_freedom = (
                scipy.special.digamma((freedom + 1) / 2)
                - scipy.special.digamma(freedom / 2)
                - np.log1p(squares / freedom)
            )
            by_scale[:, 0] = by_freedom[:, 0] = 0
            by_odds = (1 - trust - share).sum() * (1 - share / _MOST_ERRORS) / (1 - share)
            gradient = [
                np.einsum("fnv,nv->f", self.features, parts - trust * weights),
                np.einsum("fnv,nv->f", self.features, parts * by_scale * (1 - (resolution / scales) ** 2)),
                [(parts * (freedom * by_freedom + by_scale)).sum() / 2, by_odds],
            ]
            pull = _PENALTY * (parameters - PRIOR)
            # `minimise` needs a positive loss, so densities are taken per unit of resolution.
            value = (pull * (parameters - PRIOR)).sum() / 2 - (np.log(totals) + np.log(resolution)).sum()
            return value, pull - np.concatenate(gradient)

        curvature = _PENALTY + len(truths) * np.array([0.05] * _FEATURES + [0.5] * _FEATURES + [0.01, 0.005])
        return minimise(loss, start, curvature, _EVALUATIONS)


def error_share(parameters: Floats) -> float:
    return _MOST_ERRORS * float(sigmoid(parameters[_ODDS]))


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
