"""Scores that compare across questions, and a threshold on them for each relation.

A model ranks the answers of one question. A logistic regression then tells the held-out facts from the
answers that the model gives to questions at large, most of which have no missing answer.
"""

from typing import NamedTuple

import numpy as np

from hornbeam.models.scorer import (
    CALIBRATION_FEATURES,
    PRIOR_COEFFICIENTS,
    ModelCalibration,
    ModelScorer,
    likely_sources,
)
from hornbeam.models.training_run import TrainingRun
from hornbeam.numeric.logistic import Design, fit_logistic
from hornbeam.prediction.query_graph import batches, open_questions
from hornbeam.runtime.arrays import Flags, Floats
from hornbeam.runtime.messages import progress

_MISSING_SHARE = 0.25
"""The assumed number of missing facts for each known one. It shifts all scores alike."""
_QUESTIONS = 6000
_FITTED_ANSWERS = 16
_FEWEST_FOR_THRESHOLD = 5


class _Sample(NamedTuple):
    features: Floats
    true: Flags
    weights: Floats
    """How many answers each row stands for in the regression."""
    judged: Flags
    """Whether the row counts in setting the threshold."""
    held_out: int


def calibrate(scorer: ModelScorer, run: TrainingRun) -> ModelCalibration:
    arcs = [run.query_graph.asked_arc(2 * relation) for relation in run.relations]
    plain = ModelCalibration.plain(np.array(arcs, np.int32) & 1)
    most = int(np.clip(_QUESTIONS // len(arcs), 30, 300))

    def sample(arc: int) -> _Sample:
        found = _sample(scorer, run, arc, most)
        advance(1)
        return found

    with progress("Setting thresholds", len(arcs)) as advance:
        samples = run.workers.map(sample, arcs)
    if sum(found.true.sum() for found in samples) < _FEWEST_FOR_THRESHOLD:
        return plain
    common = _regress(samples, PRIOR_COEFFICIENTS, 0.5)
    fitted = ModelCalibration(
        plain.sides, np.array([_regress([s], common, 2.0) for s in samples]), plain.thresholds
    )
    judged = [
        (fitted.chances(n, s.features[s.judged]), s.true[s.judged], s.held_out) for n, s in enumerate(samples)
    ]
    chances, true, held_out = zip(*judged, strict=True)
    fitted.thresholds[:] = best_threshold(np.concatenate(chances), np.concatenate(true), sum(held_out))
    for relation, own in enumerate(judged):
        if own[2] >= _FEWEST_FOR_THRESHOLD:
            fitted.thresholds[relation] = best_threshold(*own)
    return fitted


def _sample(scorer: ModelScorer, run: TrainingRun, arc: int, most: int) -> _Sample:
    """Held-out facts give the true rows and set the threshold, and random questions give the other rows."""
    query_graph, random = run.query_graph, run.random(arc, 1)
    held_out, rejected = run.held_out.of(arc), run.rejected.of(arc)
    facts, denied = random.permutation(held_out)[:most], random.permutation(rejected)[:most]
    likely = likely_sources(query_graph, arc)
    others = random.permutation(likely)[: most if len(facts) else 0]
    batch = np.concatenate(
        [query_graph.asking(arc, facts), open_questions(denied[:, 0]), open_questions(others)]
    )
    wanted = np.concatenate([facts[:, 1], denied[:, 1], np.full(len(others), -1)])
    other_weight = (
        len(likely) / max(len(others), 1) * len(facts) / (_MISSING_SHARE * len(query_graph.facts(arc)))
    )
    parts = [
        _Sample(
            np.zeros((0, CALIBRATION_FEATURES)), np.zeros(0, np.bool_), np.zeros(0), np.zeros(0, np.bool_), 0
        )
    ]
    for rows in batches(len(batch), len(query_graph.nodes)):
        if run.workers.cut_short:
            return parts[0]
        found = scorer.shortlists(arc, batch[rows])
        question = found.question + rows.start
        is_wanted, is_held_out = found.pairs[:, 1] == wanted[question], question < len(facts)
        is_wrong = ~run.held_out.has(arc, found.pairs)
        at_large = is_wrong & (question >= len(facts) + len(denied)) & (found.place < _FITTED_ANSWERS)
        weights = is_wanted * (found.place < _FITTED_ANSWERS) + at_large * other_weight
        judged = is_wanted | (is_held_out & is_wrong)
        parts.append(_Sample(found.features, is_wanted & is_held_out, weights, judged, 0))
    features, true, weights, judged = map(np.concatenate, list(zip(*parts, strict=True))[:4])
    return _Sample(features, true, weights, judged, len(facts))


def _regress(samples: list[_Sample], centre: Floats, penalty: float) -> Floats:
    used = [[column[s.weights > 0] for column in (s.features, s.true, s.weights)] for s in samples]
    features, true, weights = map(np.concatenate, zip(*used, strict=True))
    return fit_logistic(
        Design.of_dense(features), true, np.full(len(centre), penalty), weights, centre=centre
    )


def best_threshold(chances: Floats, true: Flags, positives: int) -> float:
    """The cut with the best F1, halfway down to the next score. `positives` counts those not listed too."""
    if not true.any():
        return 1.0
    levels, level = np.unique(-chances, return_inverse=True)
    f1 = np.cumsum(np.bincount(level, true)) / (np.cumsum(np.bincount(level)) + positives)
    return float(-np.append(levels, 0)[f1.argmax() :][:2].mean())
