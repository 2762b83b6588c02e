"""Fitting the latent classes of pairs, by their levels of sets."""

import numpy as np

from hornbeam.deduplication.fields import Comparisons
from hornbeam.deduplication.model import LatentClasses
from hornbeam.deduplication.priors import CLOSE, LEVELS, PRIOR_PAIRS, Prior, by_level
from hornbeam.deduplication.set_levels import OVERLAPS, SAME
from hornbeam.deduplication.text_levels import DIFFERENT, ENDS, MOSTLY
from hornbeam.runtime.arrays import Floats

_MOST_RELATIVES, _PAIRS_PER_CLASS = 8, 150
_FIRST_STEPS, _LATER_STEPS = 10, 2


def _members(classes: LatentClasses, levels: np.ndarray, texts: int) -> Floats:
    """(classes, pairs): the chance that each pair is of each class."""
    members = classes.shares[levels[0]].T.copy()
    padded = np.concatenate([classes.levels, np.ones((*classes.levels.shape[:2], 1))], axis=2)
    for field in range(texts, len(levels)):
        members *= padded[:, field].take(levels[field], axis=1)
    return members / members.sum(axis=0)  # type: ignore[no-any-return]


def fit_copies(
    earlier: LatentClasses | None, levels: np.ndarray, weights: Floats, prior: Prior, texts: int
) -> LatentClasses:
    """Three classes of duplicates, which start out sharing little, something and much."""
    tilts = np.array(
        [prior.is_apart & ~prior.is_plain, ~prior.is_apart, ~prior.is_apart & (prior.grades == CLOSE)]
    )
    first = prior.normalised(prior.shares * (1 + 3 * tilts))
    classes = earlier or LatentClasses(first, np.full((LEVELS, len(first)), 1 / len(first)))
    levels, weights = levels[:, weights > 1e-3], weights[weights > 1e-3]
    for _ in range((_LATER_STEPS if earlier else _FIRST_STEPS) if texts < len(levels) else 0):
        members = _members(classes, levels, texts) * weights
        counts = np.array([by_level(levels, row) for row in members]) + PRIOR_PAIRS / len(first) * first
        sizes = members.sum(axis=1) + PRIOR_PAIRS / len(first)
        classes = LatentClasses(
            prior.bounded(prior.normalised(counts)), np.tile(sizes / sizes.sum(), (LEVELS, 1))
        )
    return classes


def fit_relatives(
    earlier: LatentClasses | None,
    pairs: Comparisons,
    weights: Floats,
    prior: Prior,
    texts: int,
    at_random: Floats,
) -> LatentClasses:
    """Classes of different nodes with alike names, of which the first is that of any two nodes.

    Only pairs that are unlikely to be duplicates shape the classes, or one would come to describe those.
    """
    if not 0 < texts < len(pairs.levels):
        return LatentClasses(at_random[None].copy(), np.ones((LEVELS, 1)))
    chosen = np.flatnonzero((pairs.levels[0] >= 0) & (pairs.levels[0] != DIFFERENT))
    (levels, others, _), weights = pairs.take(chosen), weights[chosen]
    is_unique = (levels % OVERLAPS == SAME) & (others == 0) & ~prior.is_plain
    is_shaping = levels[0] >= np.where(is_unique[texts:].any(axis=0), MOSTLY, ENDS)
    count = int(min(2 + weights[is_shaping].sum() / _PAIRS_PER_CLASS, _MOST_RELATIVES))
    classes = earlier or _random_classes(count, prior, at_random)
    strangers = np.eye(len(classes.levels))[0]
    for _ in range(_LATER_STEPS if earlier else _FIRST_STEPS):
        members = _members(classes, levels, texts) * weights
        counts = np.array([by_level(levels, row * is_shaping) for row in members]) + 4 * (
            at_random + prior.shares
        )
        counts[0] = at_random
        overall = members.sum(axis=1) + 1 + 4 * strangers
        sizes = (
            np.array([np.bincount(levels[0], row, LEVELS) for row in members]).T + 5 * overall / overall.sum()
        )
        sizes[DIFFERENT] = strangers
        classes = LatentClasses(
            prior.normalised(counts), np.ascontiguousarray(sizes / sizes.sum(axis=1, keepdims=True))
        )
    return classes


def _random_classes(count: int, prior: Prior, at_random: Floats) -> LatentClasses:
    counts = np.random.default_rng(0).gamma(0.2, size=(count, *at_random.shape)) + 0.02
    counts[0] = at_random
    return LatentClasses(prior.normalised(counts), np.full((LEVELS, count), 1 / count))
