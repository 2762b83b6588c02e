"""The chance that a missing fact is true.

If facts go missing at random, a missing true fact looks just like a stored one that is hidden. So where there
are `r` stored facts for each candidate that looks like them, and a share `m` of all true facts is missing, a
candidate is true with the chance `r * m / (1 - m)`.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.completion.candidates import Found, Gaps, Search
from hornbeam.graph.rows import among, positions_in
from hornbeam.judging.features import hear
from hornbeam.judging.judge import Draw, Judge
from hornbeam.models.trained import Trained
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.numeric.mixtures import UNLABELLED, Features, Mixture, fit_mixture, stacked
from hornbeam.runtime.arrays import Flags, Floats, Ints, distinct_rows
from hornbeam.runtime.sorted_keys import groups_of

HIGHEST_SCORE = 0.95
"""That the best candidates are all true is an assumption, and the counts cannot tell them apart."""
FEWEST_RECOVERED = 150
_FOLDS, _HIDDEN_IN_ALL, _MOST_HIDDEN = 5, 4000, 20_000
_FIRST_GUESS, _LEAST_MISSING, _MOST_MISSING = 0.15, 0.02, 0.4
_WHOLE = 0.035
"""A group that lacks less than this share is kept whole, and says nothing about what the others lack."""
_ERRORS = 2.0
"""Standard errors by which a ratio is lowered, since the highest of many is picked."""
_AGREEMENT = 1.5
"""Limits within this factor of the lowest differ from it by chance."""
_SURELY_FITTED = 10_000


class Sampling(NamedTuple):
    stored_per_hidden: float
    folds: int
    """The same candidates turn up in each, so they are no independent samples."""


class Calibration(NamedTuple):
    mixture: Mixture
    missing: float
    """The share of the true facts that the graph lacks."""
    by_group: Floats
    """The same for each group, unless the group's own counts show that it lacks under half as much."""
    stored_per_hidden: float

    def log_chances(self, features: Features) -> Floats:
        """They are not cut off at 0, so that they also order the candidates that are surely true."""
        missing = self.by_group[features.groups]
        return np.asarray(
            self.mixture.log_ratios(features) + np.log(self.stored_per_hidden * missing / (1 - missing))
        )


class Chances(NamedTuple):
    model: Trained
    calibration: Calibration
    facts: Ints
    """The candidates, best first."""
    scores: Floats

    def of(self, facts: Ints, judge: Judge) -> Floats:
        """The scores that some other facts would get. A stored one is hidden."""
        if not len(facts):
            return np.zeros(0)
        features = hear(judge.scorers(self.model), facts, judge.workers).in_favour
        return np.asarray(np.exp(self.calibration.log_chances(features).clip(-30, 0))).clip(max=HIGHEST_SCORE)


def measure_chances(judge: Judge, accepted: Ints, types: bool, missing: float | None) -> Chances | None:
    """`None` if too few hidden facts are recovered. A reviewer's `accepted` facts count as candidates.

    The model trains without the facts that it is calibrated on, so that it knows them no better than it knows
    the missing ones. A small graph does so for several folds, and averages their scores.
    """
    pool = judge.random(Draw.HIDDEN).permutation(judge.facts[~among(judge.facts, accepted)])
    if len(pool) < FEWEST_RECOVERED:
        return None
    size = min(len(pool) // _FOLDS, _MOST_HIDDEN)
    candidates, hidden, decided, gaps = [], [], [], []
    # The smallest graphs need every fold to recover enough facts.
    for fold in range(
        _FOLDS if size < FEWEST_RECOVERED else int(np.clip(round(_HIDDEN_IN_ALL / size), 1, 3))
    ):
        held_out = pool[fold * size :][:size]
        [scorer] = judge.scorers(model := judge.model(graph=judge.edited(remove=held_out)))
        assert isinstance(scorer, WalkScorer)
        search = Search(judge, scorer, types)
        candidates.append(search.candidates())
        hidden.append(search.recovered(held_out, hearing := hear([scorer], held_out, judge.workers)).features)
        decided.append(search.recovered(accepted, hear([scorer], accepted, judge.workers)).features)
        gaps.append(search.gaps(hearing))
    found = Found(
        np.concatenate([part.facts for part in candidates]), stacked(*(p.features for p in candidates))
    )
    if sum(len(part.groups) for part in hidden) < FEWEST_RECOVERED or not len(found.facts):
        return None
    sampling = Sampling(len(pool) / size, len(hidden))
    ceiling = _missing_by_gaps(Gaps(*map(np.concatenate, zip(*gaps, strict=True))), sampling)
    unlabelled = stacked(found.features, *decided)
    calibration = _calibrate(judge, unlabelled, stacked(*hidden), sampling, missing, ceiling)
    facts, logs = distinct_rows(found.facts), calibration.log_chances(found.features)
    places = positions_in(found.facts, facts)
    scores, ratios = (np.bincount(places, np.exp(logs.clip(-30, most))) / len(hidden) for most in (0, 30))
    # Of equal scores, a fact that joins two nodes for the first time adds more to the graph.
    scores = scores.clip(max=HIGHEST_SCORE)
    order = np.lexsort((-ratios, scorer.query_graph.link_counts(facts) > 0, -scores))
    return Chances(model, calibration, facts[order], scores[order])


def _calibrate(
    judge: Judge,
    candidates: Features,
    hidden: Features,
    sampling: Sampling,
    given: float | None,
    ceiling: float,
) -> Calibration:
    # Most candidates are hopeless, and are sampled thinly.
    promise = candidates.values[:, 1].astype(np.float64)
    rates = np.exp((promise - np.sort(promise)[-_SURELY_FITTED:][0]) / 2).clip(0.02, 1)
    sample = np.flatnonzero(judge.random(Draw.CANDIDATES).random(len(rates)) < rates)
    features = stacked(hidden, candidates.take(sample))
    is_hidden = np.arange(len(features.groups)) < len(hidden.groups)
    weights, kinds = (
        np.append(np.ones(is_hidden.sum()), 1 / rates[sample]),
        np.where(is_hidden, 0, UNLABELLED),
    )
    missing, by_group = given or _FIRST_GUESS, np.ones(len(judge.leading))
    for _ in range(1 if given else 2):
        level = np.log((1 - missing) / missing / sampling.stored_per_hidden)
        mixture = fit_mixture(features, kinds.astype(np.int32), weights, len(judge.leading), level)
        if not given:
            order = np.argsort(-mixture.log_odds(features), kind="stable")
            for rows in groups_of(features.groups[order]):
                own = order[rows]
                by_group[features.groups[own[0]]] = most_missing(is_hidden[own], weights[own], sampling)
            order = order[by_group[features.groups[order]] >= _WHOLE]
            estimate = most_missing(is_hidden[order], weights[order], sampling) if len(order) else 0
            missing = float(np.clip(estimate, _LEAST_MISSING, ceiling))
    return Calibration(
        mixture, missing, np.where(by_group < missing / 2, by_group, missing), sampling.stored_per_hidden
    )


def _missing_by_gaps(gaps: Gaps, sampling: Sampling) -> float:
    """A limit on the missing share, for graphs in which no single candidate is certain.

    If every person has a team, those without one show the share. The limit is that of the relations that lack
    least, down to a tenth of the hidden facts, and leaving out any that is kept whole.
    """
    order = np.lexsort((gaps.is_hidden, -gaps.scores))
    limits, sizes = [_MOST_MISSING], [1]
    for rows in groups_of(gaps.arcs[order]):
        is_hidden = gaps.is_hidden[order[rows]]
        if (limit := most_missing(is_hidden, np.ones(len(rows)), sampling)) >= _WHOLE:
            limits.append(min(limit, _MOST_MISSING))
            sizes.append(int(is_hidden.sum()))
    by_fact = np.repeat(limits, sizes)
    return float(by_fact[by_fact <= _AGREEMENT * np.quantile(by_fact, 0.1)].mean())


def most_missing(is_hidden: Flags, weights: Floats, sampling: Sampling) -> float:
    """The share that is missing if the best candidates are all true. The rows come best first."""
    hidden, candidates = np.cumsum(is_hidden) + 0.5, np.cumsum(weights * ~is_hidden) + 1
    ratios = hidden / candidates * np.exp(-_ERRORS * np.sqrt(1 / hidden + sampling.folds / candidates))
    return float(1 / (1 + sampling.stored_per_hidden * ratios.max()))
