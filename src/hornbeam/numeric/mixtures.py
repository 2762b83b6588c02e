"""Learning from positive and unlabelled examples (Elkan and Noto, KDD 2008), with several kinds of positive.

The unlabelled rows are a mixture: some are of a kind of which there are labelled examples, and the rest are
of none. A multinomial logistic regression gives the chance `g[k]` that a row is of kind `k`. Labelled rows of
that kind are then `level[k] * g[k]` times as dense as unlabelled ones, where the level is the number of
labelled rows for each unlabelled one of the kind. The fit maximises the likelihood of which rows are
labelled.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hornbeam.numeric.lbfgs import minimise
from hornbeam.runtime.arrays import Floats, Ints, Singles

UNLABELLED = -1
_KIND_PENALTY, _GROUP_PENALTY, _LEVEL_PENALTY = 2.0, 10.0, 60.0
_COMMON_PENALTY, _FITTED_LEVELS_PENALTY = 3.0, 0.3
"""Where levels are fitted, the likelihood hardly tells a chance of .1 from 1, so a strong pull would win."""
_USUAL_SHARE, _SHARE_VARIANCE = 3e-4, 2.0
"""A log-normal prior on the share of the unlabelled rows that is of each kind, or on one row of a few."""
_FIRST_SHARE, _EVALUATIONS = 0.02, 150


class Features(NamedTuple):
    values: Singles
    """(rows, features)."""
    groups: Ints
    """Each group has an intercept of its own, and its own slopes for the first `GROUP_FEATURES`."""

    def take(self, rows: np.ndarray) -> "Features":
        return Features(self.values[rows], self.groups[rows])


GROUP_FEATURES = 3


def stacked(*parts: Features) -> Features:
    return Features(*map(np.concatenate, zip(*parts, strict=True)))


class _Scale(NamedTuple):
    """Standardises the features, and adds a hinge at each bend and a constant."""

    means: Singles
    spreads: Singles
    bends: Singles

    def applied(self, values: Singles) -> Singles:
        hinges = np.maximum(values[:, : len(self.bends)] - self.bends, 0) / self.spreads[: len(self.bends)]
        return np.hstack(
            [np.ones((len(values), 1), np.float32), (values - self.means) / self.spreads, hinges]
        )


class Mixture(NamedTuple):
    scale: _Scale
    coefficients: Floats
    """(kinds, features)."""
    by_group: Floats
    levels: Floats
    """For each kind, the log of its level."""
    group_levels: Floats
    """What each group adds to that."""

    def log_odds(self, features: Features) -> Floats:
        """That each row is of some kind, and not of none."""
        table = self.scale.applied(features.values)
        own = (table[:, : GROUP_FEATURES + 1] * self.by_group[features.groups]).sum(axis=1)
        logits = np.einsum("ij,kj->ik", table, self.coefficients)  # Unlike BLAS, it sums in one order.
        return np.logaddexp.reduce(logits, axis=1) + own  # type: ignore[no-any-return]

    def log_ratios(self, features: Features) -> Floats:
        """With one kind: how many labelled rows there are for each unlabelled one with these features."""
        level = self.levels[0] + self.group_levels[features.groups]
        return level - np.logaddexp(0, -self.log_odds(features))  # type: ignore[no-any-return]


def fit_mixture(
    features: Features, kinds: Ints, weights: Floats, groups: int, level: float | None = None
) -> Mixture:
    """`weights` says how many rows each stands for.

    Given the log `level` of the one kind, features may bend, and each group may depart from the level.
    Otherwise the levels are fitted, and nothing bends, since a bend could mimic the levelling off that
    reveals them.
    """
    labelled, count, is_given = np.flatnonzero(kinds != UNLABELLED), int(kinds.max()) + 1, level is not None
    values = features.values[labelled] if is_given else features.values
    bends = np.median(values, axis=0)[: None if is_given else 0]
    scale = _Scale(values.mean(axis=0), values.std(axis=0).clip(0.5), bends)
    table, totals = scale.applied(features.values), np.bincount(kinds + 1, weights, count + 1)
    width, own, row_weights = (
        table.shape[1],
        table[:, : GROUP_FEATURES + 1].T.copy(),
        weights.astype(np.float32),
    )
    ends = np.cumsum([count * width, groups * len(own), count])
    usual = np.log(totals[1:] / max(totals[0] * _USUAL_SHARE, 1))
    common_penalty = _COMMON_PENALTY if is_given else _FITTED_LEVELS_PENALTY
    penalised = np.diag([0.01, *np.ones(width - 1)])

    def parts(point: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        shared, by_group, levels, group_levels = np.split(point, ends)
        return shared.reshape(count, width), by_group.reshape(len(own), groups), levels, group_levels

    def by_groups(by_row: np.ndarray) -> Floats:
        return np.bincount(features.groups, by_row, groups).astype(np.float64)

    def loss(point: Floats) -> tuple[float, Floats]:
        shared, by_group, levels, group_levels = parts(point)
        shifts = (by_group.astype(np.float32).take(features.groups, axis=1) * own).sum(axis=0)
        odds = np.exp((shared.astype(np.float32) @ whitened.T + shifts).clip(-40, 40))
        chances = odds / (1 + odds.sum(axis=0))
        in_group = np.exp(group_levels.clip(-20, 20)).astype(np.float32)[features.groups]
        ratios = chances * np.exp(levels.clip(-20, 20)).astype(np.float32)[:, None] * in_group
        whole, truths = 1 + ratios.sum(axis=0), (kinds[labelled], labelled)
        value = weights @ np.log(whole) - weights[labelled] @ np.log(ratios[truths] + 1e-37)
        by_level = ratios * (row_weights / whole)
        by_level[truths] -= row_weights[labelled]
        by_logit = by_level - chances * by_level.sum(axis=0)
        mean = shared.mean(axis=0)
        pull = (common_penalty * mean / count + _KIND_PENALTY * (shared - mean)) @ penalty
        value += ((pull * shared).sum() + _GROUP_PENALTY * (by_group**2).sum()) / 2
        value += ((levels - usual) ** 2).sum() / _SHARE_VARIANCE / 2
        return value + _LEVEL_PENALTY * (group_levels**2).sum() / 2, np.concatenate(
            [
                (by_logit @ whitened + pull).ravel(),
                (list(map(by_groups, own * by_logit.sum(axis=0))) + _GROUP_PENALTY * by_group).ravel(),
                np.zeros(count) if is_given else by_level.sum(axis=1) + (levels - usual) / _SHARE_VARIANCE,
                by_groups(by_level[0]) + _LEVEL_PENALTY * group_levels if is_given else np.zeros(groups),
            ]
        )

    with threadpool_limits(1, "blas"):  # Sums then have one order on any number of cores.
        # The features overlap much, so the search runs in a basis in which they are uncorrelated.
        examples = table[labelled].astype(np.float64)
        basis = np.linalg.inv(np.linalg.cholesky(examples.T @ examples / 8 / count + penalised)).T
        whitened, penalty = table @ basis.astype(np.float32), basis.T @ penalised @ basis
        levels = np.log(totals[1:] / totals[0] * count / _FIRST_SHARE) if level is None else np.array([level])
        intercept = min(np.log(totals[1:].sum() / totals[0] / count) - np.mean(levels), 0)
        first = np.tile(np.linalg.solve(basis, intercept * np.eye(width)[0]), count)
        start = np.concatenate([first, np.zeros(groups * len(own)), levels, np.zeros(groups)])
        is_labelled = kinds != UNLABELLED
        curvature = [
            np.ones(count * width),
            *(by_groups(column**2 * is_labelled) / 8 + _GROUP_PENALTY for column in own),
            totals[1:] / 4 + 1,
            by_groups(is_labelled) / 4 + _LEVEL_PENALTY,
        ]
        shared, by_group, *found = parts(minimise(loss, start, np.concatenate(curvature), _EVALUATIONS))
        return Mixture(scale, shared @ basis.T, by_group.T, *found)
