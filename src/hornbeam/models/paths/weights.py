"""Fitting the weights and the trust of one arc's terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hornbeam.models.paths.softmax import SCRATCH_COLUMNS, Parameters, add_curvature, softmax_loss
from hornbeam.models.walks.layout import CHAIN, HAS, TERM_FEATURES, Examples
from hornbeam.models.walks.terms import Terms
from hornbeam.numeric.lbfgs import minimise
from hornbeam.runtime.arrays import Floats, Longs
from hornbeam.runtime.sorted_keys import pair_keys

_FIXED_PENALTY, _ARC_PENALTY, _CHAIN_PENALTY = 1.0, 10.0, 3.0
_CHAIN_MEASURE_PENALTIES = [2, 0.2, 0.2]
_CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY, _BIGRAM_PENALTY = 2.0, 1.0, 2.0
_BIGRAM_CURVATURE = 0.01


class WeightFit:
    """Descends with a pull towards the first terms, and goes on from where it last stopped.

    Trust is fitted as a log, and so stays positive. A chain's is its own part plus a part for each *bigram*,
    or pair of adjacent steps, so that a chain which seldom applies learns from those that resemble it.
    """

    def __init__(self, first: Terms) -> None:
        self._first = first
        self._owners, self._bigrams = _bigrams(first)
        self._own_size = len(first) * (TERM_FEATURES + 1)
        own = np.column_stack([first.weights, np.log(first.trust)])
        self._centre = self._point = np.append(own, np.zeros(self._bigrams.max(initial=-1) + 1))

    def descend(self, lists: list[Examples], evaluations: int, stop: Callable[[], bool]) -> Terms:
        """The first list is the main one, and sets the penalties."""
        rows = np.bincount(lists[0].evidence.terms[: lists[0].evidence_ends[-1]], minlength=len(self._first))
        own_penalty = _penalties(self._first, rows / max(lists[0].candidate_ends[-1], 1))
        penalty = np.append(own_penalty, np.full(len(self._point) - self._own_size, _BIGRAM_PENALTY))
        table = np.empty((np.diff(lists[0].candidate_ends).max(initial=2), SCRATCH_COLUMNS), np.float32)

        def loss(point: Floats) -> tuple[float, Floats]:
            gradient, model = np.zeros(own_penalty.shape, np.float32), self._parameters(point)
            value = sum(softmax_loss(examples, model, table, gradient) for examples in lists)
            gradient[:, TERM_FEATURES] *= model.trust
            pull = penalty * (point - self._centre)
            slopes = np.append(gradient, self._by_bigram(gradient[:, TERM_FEATURES]))
            return value + float((pull * (point - self._centre)).sum()) / 2, slopes + pull

        curvature = np.zeros(own_penalty.shape, np.float32)
        add_curvature(lists[0], self._parameters(self._point), table, curvature)
        # Terms overlap, so most directions are far flatter than the axes are.
        scales = np.append(0.03 * curvature, _BIGRAM_CURVATURE * self._by_bigram(curvature[:, 0])) + penalty
        self._point = minimise(loss, self._point, scales, evaluations, stop)
        best = self._parameters(self._point)
        return replace(self._first, weights=best.weights, trust=best.trust)

    def _by_bigram(self, by_term: np.ndarray) -> np.ndarray:
        return np.bincount(self._bigrams, by_term[self._owners])

    def _parameters(self, point: Floats) -> Parameters:
        own, shared = point[: self._own_size].reshape(len(self._first), -1), point[self._own_size :]
        logs = own[:, TERM_FEATURES] + np.bincount(self._owners, shared[self._bigrams], len(own))
        trust = np.exp(logs.clip(-30, 10)).astype(np.float32)
        return Parameters(own[:, :TERM_FEATURES].astype(np.float32), trust, self._first.pools)


def _bigrams(terms: Terms) -> tuple[Longs, Longs]:
    """The term and the number of each bigram of each chain. A chain's two ends count as steps."""
    steps = np.pad(terms.arcs + 1, [(0, 0), (1, 1)])
    owners, places = np.nonzero((steps[:, :-1] + steps[:, 1:] > 0) & (terms.kinds == CHAIN)[:, None])
    keys = pair_keys(steps[owners, places], steps[owners, places + 1])
    return owners, np.unique(keys, return_inverse=True)[1]


def _penalties(terms: Terms, shares: Floats) -> Floats:
    """The L2 penalties of each term's weights and trust. They rise with how many like it apply at once.

    `shares` gives the part of the candidates that each term applies to.
    """
    kinds, lengths, is_chain = terms.kinds, terms.lengths, terms.kinds == CHAIN
    base = np.select([kinds < HAS, is_chain], [_FIXED_PENALTY, _CHAIN_PENALTY * lengths], _ARC_PENALTY)
    at_once = np.bincount(kinds + lengths, shares)[kinds + lengths]
    by_measure = np.where(is_chain[:, None], _CHAIN_MEASURE_PENALTIES, 1)
    trust = np.where(is_chain, _CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY)
    return np.column_stack([(base * np.maximum(at_once, 1))[:, None] * by_measure, trust])
