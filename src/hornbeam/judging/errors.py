"""The chance that a stored fact is wrong.

The stored facts are a mixture of true ones and of errors of unknown kinds. Errors planted in a copy of the
graph are the labelled examples, and the fit finds how many of each kind the stored facts hold.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hornbeam.graph.rows import ARC
from hornbeam.judging.features import Hearing, folds_of, hear
from hornbeam.judging.judge import Draw, Judge
from hornbeam.judging.planting import Planted, plant_errors
from hornbeam.models.scorer import ModelScorer
from hornbeam.models.trained import Trained
from hornbeam.numeric.logistic import sigmoid
from hornbeam.numeric.mixtures import GROUP_FEATURES, UNLABELLED, Features, Mixture, fit_mixture, stacked
from hornbeam.runtime.arrays import Floats, Ints
from hornbeam.runtime.sorted_keys import groups_of

_FOLDS, _PLANTED, _MOST_COPIES, _SAMPLE = 2, 12_000, 40, 10_000
_SUSPECTS, _GAPS = 50_000, 0.1
FEWEST_FACTS = 10
"""A relation with fewer shows nothing about what is usual."""
_SCREENED_AT_ONCE = 700_000
_MANY_FACTS, _FITTING_FOLDS = 20_000, 4


class Suspects(NamedTuple):
    scorers: list[ModelScorer]
    """For each fold, the one that was not fitted to its facts."""
    facts: Ints
    chances: Floats
    hearing: Hearing


def find_suspects(judge: Judge) -> Suspects:
    """All of a small graph's facts. A large one is screened with a few strong rules first."""
    facts, folds = judge.facts, range(1 if judge.given else _FOLDS)
    models = [_model_without(judge, facts[folds_of(facts, _FOLDS) == fold]) for fold in folds]
    scorers, is_large = judge.scorers(*models), len(facts) > 1.5 * _SUSPECTS
    damaged = plant_errors(judge, facts, _PLANTED, _MOST_COPIES)
    kinds, hearings = hear_planted(judge, models, damaged, [False, True] if is_large else [False])
    planted, rough_planted = (stacked(*(part.against for part in hearings[k])) for k in (0, -1))
    weights = _screened(judge, scorers[0], rough_planted, kinds) if is_large else np.ones(len(facts))
    chosen = np.flatnonzero(weights)
    hearing = hear(scorers, facts[chosen], judge.workers, judge.are_lone(facts[chosen]))
    if not len(kinds):  # Every fact that could be planted is stored already.
        return Suspects(scorers, facts[chosen], np.zeros(len(chosen)), hearing)
    odds = _log_odds(judge, hearing.against, weights[chosen], planted, kinds)
    has_peers = judge.walked.adjacency.sizes[facts[chosen, ARC]] >= FEWEST_FACTS
    return Suspects(scorers, facts[chosen], sigmoid(odds) * has_peers, hearing)


def _screened(judge: Judge, scorer: ModelScorer, planted: Features, kinds: Ints) -> Floats:
    """How many facts each one stands for: 1 for the likeliest errors, more for a sample of the rest, or 0."""

    def against(facts: Ints) -> Features:
        return hear([scorer], facts, judge.workers, judge.are_lone(facts), roughly=True).against

    order = judge.random(Draw.SCREENED).permutation(size := len(judge.facts))
    sample = against(judge.facts[np.sort(order[: _SUSPECTS // 2])])
    mixture = _fit(judge, sample, np.full(_SUSPECTS // 2, 2.0), planted, kinds)
    # The facts are sorted, so those that share a walk mostly lie in one part.
    parts = np.array_split(judge.facts, size // _SCREENED_AT_ONCE + 1)
    odds, weights = np.concatenate([mixture.log_odds(against(part)) for part in parts]), np.zeros(size)
    weights[np.argsort(-odds, kind="stable")[:_SUSPECTS]] = 1
    weights[order[weights[order] == 0][:_SAMPLE]] = (size - _SUSPECTS) / _SAMPLE
    return weights


def _model_without(judge: Judge, fold: Ints) -> Trained:
    """Some of the fold also leaves the graph, or in a whole one the model would only look for the gap."""
    gone = fold[judge.random(Draw.GAPS).random(len(fold)) < _FOLDS * _GAPS]
    return judge.given or judge.model(unseen=fold, graph=judge.edited(remove=gone), share=1 / _FOLDS)


def hear_planted(
    judge: Judge, models: list[Trained], damaged: Iterable[Planted], roughness: list[bool]
) -> tuple[Ints, list[tuple[Hearing, ...]]]:
    """The kinds of some planted errors, and at each roughness a hearing for each damaged copy."""
    kinds, found = [], []
    for planted in damaged:
        scorers = judge.scorers(*models, graph=planted.graph)
        kinds.append(planted.kinds)
        found.append(
            [
                hear(scorers[: 1 if k else None], planted.errors, judge.workers, planted.is_lone, k)
                for k in roughness
            ]
        )
    numbers = np.concatenate(kinds)
    # A kind with few examples could take in true facts at little cost to the fit, so it joins the commonest.
    counts = np.bincount(numbers, minlength=1)
    numbers[counts[numbers] < counts.max() / 12] = counts.argmax()
    numbers = np.unique(numbers, return_inverse=True)[1].astype(np.int32)
    return numbers, list(zip(*found, strict=True))


def _log_odds(judge: Judge, stored: Features, weights: Floats, planted: Features, kinds: Ints) -> Floats:
    """That each stored fact is an error."""
    if len(weights) >= _MANY_FACTS:
        stored, planted = (_with_shortfalls(own, stored, weights) for own in (stored, planted))
        return _fit(judge, stored, weights, planted, kinds).log_odds(stored)
    # A fit could tell a few errors from the planted ones one by one, so no fact is in the fit that scores it.
    odds, folds = (
        np.empty(len(weights)),
        judge.random(Draw.FITTING_FOLDS).permutation(len(weights)) % _FITTING_FOLDS,
    )
    for rows in groups_of(folds):
        rest = np.delete(np.arange(len(weights)), rows) if len(rows) < len(weights) else rows
        odds[rows] = _fit(judge, stored.take(rest), weights[rest], planted, kinds).log_odds(stored.take(rows))
    return odds


def _with_shortfalls(features: Features, stored: Features, weights: Floats) -> Features:
    """Add how far the log chances fall short of their relation's median, in units of its own spread.

    A chance that is ordinary for a flight route is very low for an airport's region.
    """
    chances = features.values[:, :GROUP_FEATURES]
    shortfalls, relations = np.zeros_like(chances), features.groups >> 1
    for peers in groups_of(stored.groups >> 1):
        if len(peers) >= FEWEST_FACTS:
            usual, rows = stored.values[peers, :GROUP_FEATURES], relations == stored.groups[peers[0]] >> 1
            low, median = np.quantile(usual, [0.1, 0.5], 0, weights=weights[peers], method="inverted_cdf")
            shortfalls[rows] = (median - chances[rows]).clip(0) / (median - low + 1)
    return Features(np.hstack([features.values, 3 * np.log1p(shortfalls)]), features.groups)


def _fit(judge: Judge, stored: Features, weights: Floats, planted: Features, kinds: Ints) -> Mixture:
    labels = np.concatenate([np.full(len(weights), UNLABELLED, np.int32), kinds])
    weights = np.append(weights, np.ones(len(kinds)))
    return fit_mixture(stacked(stored, planted), labels, weights, len(judge.leading))
