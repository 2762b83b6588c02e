"""The softmax loss over sampled answers."""

from math import exp, log
from typing import Annotated

import numpy as np

from hornbeam.models.walks.layout import TERM_FEATURES, Examples, Factors
from hornbeam.models.walks.memory import new_factors, new_lanes
from hornbeam.models.walks.pools import lane_scores, lane_slopes, pool_measures, value_lanes
from hornbeam.models.walks.steps import unsigned
from hornbeam.runtime.arrays import Singles
from hornbeam.runtime.intrinsics import LANES
from hornbeam.runtime.kernels import inline, kernel
from hornbeam.runtime.lanes import Lanes, add_lanes, as_lanes, lane_sum, load_lanes, store_lanes

_SUMS = TERM_FEATURES
"""A row of the scratch table. Those before it hold the pools' measures."""


class SoftmaxLoss:
    """The summed cross-entropy of some examples, for a model whose numbers the caller sets in place."""

    def __init__(self, lists: list[Examples], model: Factors) -> None:
        self._lists, self._model = [examples for examples in lists if len(examples.offsets)], model
        most = max((int(np.diff(examples.candidate_ends).max()) for examples in self._lists), default=0)
        self._scratch = (
            new_lanes((_SUMS + 1) * most).reshape(_SUMS + 1, most, LANES),
            np.empty(most, np.float32),
        )
        self._slopes = new_factors(len(model.terms))

    def __call__(self, by_curvature: bool = False) -> tuple[float, Factors]:
        """With its gradient, or an estimate of its second derivatives. The next call overwrites those."""
        for slopes in self._slopes:
            slopes.fill(0)
        arguments = self._model, *self._scratch, by_curvature, self._slopes
        return sum(_add_slopes(examples, *arguments) for examples in self._lists), self._slopes


@inline
def _row_lanes(examples: Examples, row: int) -> tuple[int, int, Lanes]:
    """A row's term, candidate and values."""
    evidence, at = examples.evidence, unsigned(row)
    lanes = value_lanes(evidence.values[at, 0], evidence.values[at, 1], evidence.values[at, 2])
    return unsigned(evidence.terms[at]), unsigned(evidence.nodes[at]), lanes


@inline
def _score(
    examples: Examples, question: int, model: Factors, table: Annotated[Singles, 3], scores: Singles
) -> None:
    """Fill in the table and the scores for a question's candidates."""
    first, sums = examples.candidate_ends[question], table[_SUMS]
    for candidate in range(len(scores)):
        store_lanes(sums[candidate], as_lanes((0, 0, 0, 0, 0, 0, 0, 0)))
    for row in range(examples.evidence_ends[question], examples.evidence_ends[question + 1]):
        term, candidate, lanes = _row_lanes(examples, row)
        add_lanes(sums[candidate], lanes * load_lanes(model.terms[term]))
    for candidate in range(len(scores)):
        own = load_lanes(sums[candidate])
        measures = pool_measures(own)
        for measure in range(TERM_FEATURES):
            store_lanes(table[measure, candidate], measures[measure])
        scores[candidate] = examples.offsets[first + candidate] + lane_sum(
            lane_scores(own, measures, model.pools)
        )


@inline
def _softmax(scores: Singles, true: int) -> tuple[float, float]:
    """Replace each score by its chances, summed over the contests of each true answer with the wrong ones.

    Returns the loss, and the factor that turns the square of a wrong answer's sum into the sum of squares.
    """
    best, total, loss, lost, squares = np.float32(-1e30), 1e-30, 0.0, 1e-30, 0.0
    for candidate in range(true, len(scores)):
        best = max(best, scores[candidate])
    for candidate in range(true, len(scores)):
        scores[candidate] = exp(scores[candidate] - best)
        total += scores[candidate]
    wrong = best + log(total)
    for candidate in range(true):
        margin = wrong - scores[candidate]
        own = max(margin, 0.0) + log(1 + exp(-abs(margin)))
        chance = exp(-own)
        scores[candidate], loss = chance, loss + own
        lost, squares = lost + 1 - chance, squares + (1 - chance) ** 2
    for candidate in range(true, len(scores)):
        scores[candidate] *= np.float32(lost / total)
    return loss, squares / lost**2


@kernel
def _add_slopes(
    examples: Examples,
    model: Factors,
    table: Annotated[Singles, 3],
    scratch: Singles,
    by_curvature: bool,
    out: Factors,
) -> float:
    loss, sums = 0.0, table[_SUMS]
    for question in range(len(examples.evidence_ends) - 1):
        chances = scratch[: examples.candidate_ends[question + 1] - examples.candidate_ends[question]]
        _score(examples, question, model, table, chances)
        true = examples.true_counts[question]
        own_loss, overlap = _softmax(chances, true)
        loss += own_loss
        for candidate in range(len(chances)):
            chance, slopes = chances[candidate], lane_slopes(load_lanes(sums[candidate]), model.pools)
            rate = chance - (candidate < true)
            if by_curvature:
                rate = chance * (1 - chance * (1.0 if candidate < true else overlap))
            for measure in range(TERM_FEATURES):
                lanes = load_lanes(table[measure, candidate])
                add_lanes(out.pools[measure], rate * (lanes * lanes if by_curvature else lanes))
            # From here on, the row holds the slope by each sum.
            store_lanes(sums[candidate], rate * (slopes * slopes if by_curvature else slopes))
        for row in range(examples.evidence_ends[question], examples.evidence_ends[question + 1]):
            term, candidate, lanes = _row_lanes(examples, row)
            add_lanes(
                out.terms[term], load_lanes(sums[candidate]) * (lanes * lanes if by_curvature else lanes)
            )
    return loss
