"""Fitting the weights and the trust of one arc's terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hornbeam.models.paths.softmax import SoftmaxLoss
from hornbeam.models.walks.layout import CHAIN, HAS, TERM_FEATURES, Examples, Factors
from hornbeam.models.walks.pools import FEEDS, POOL_LANES, POOLS, set_factors
from hornbeam.models.walks.terms import Terms
from hornbeam.numeric.lbfgs import minimise
from hornbeam.runtime.arrays import Floats, Longs, Singles
from hornbeam.runtime.sorted_keys import pair_keys

_FIXED_PENALTY, _ARC_PENALTY, _CHAIN_PENALTY = 1.0, 3.0, 6.0
_CHAIN_MEASURE_PENALTIES = [2, 0.2, 0.2]
_CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY, _BIGRAM_PENALTY = 2.0, 1.0, 2.0
_BIGRAM_CURVATURE = 0.3


class WeightFit:
    """Descends with a pull towards the first terms, and goes on from where it last stopped.

    Trust is fitted as a log, and so stays positive. A chain's is its own part plus a part for each *bigram*,
    or pair of adjacent steps, so that a chain which seldom applies learns from those that resemble it.
    """

    def __init__(self, first: Terms, tolerance: float) -> None:
        self._first, self._tolerance = first, tolerance
        self._owners, self._bigrams = _bigrams(first)
        self._own_size = len(first) * (TERM_FEATURES + 1)
        own = np.column_stack([first.weights, np.log(first.trust)])
        self._centre = self._point = np.append(own, np.zeros(self._bigrams.max(initial=-1) + 1))

    def descend(self, lists: list[Examples], evaluations: int, stop: Callable[[], bool]) -> Terms:
        """The first list is the main one, and sets the penalties."""
        rows = np.bincount(lists[0].evidence.terms[: lists[0].evidence_ends[-1]], minlength=len(self._first))
        own_penalty = _penalties(self._first, rows / max(lists[0].candidate_ends[-1], 1))
        penalty = np.append(own_penalty, np.full(len(self._point) - self._own_size, _BIGRAM_PENALTY))
        model, feeds = self._first.factors, FEEDS[self._first.kinds]
        cross_entropy = SoftmaxLoss(lists, model)

        def loss(point: Floats) -> tuple[float, Floats]:
            set_factors(model, *self._parameters(point), feeds)
            (value, slopes), shift = cross_entropy(), point - self._centre
            gradient = penalty * shift
            value += float((gradient * shift).sum()) / 2
            by_trust = np.einsum("ij,ij->i", slopes.terms[:, POOL_LANES], model.terms[:, POOL_LANES])
            self._add_by_parameter(gradient, slopes, by_trust, by_trust)
            return value, gradient

        set_factors(model, *self._parameters(self._point), feeds)
        bends, curvature = cross_entropy(by_curvature=True)[1], np.zeros(len(penalty))
        self._add_by_parameter(curvature, bends, 0, _BIGRAM_CURVATURE * bends.terms[:, 0])
        # Terms overlap, so most directions are far flatter than the axes are.
        self._point = minimise(
            loss, self._point, 0.03 * curvature + penalty, evaluations, stop, self._tolerance
        )
        weights, trust = self._parameters(self._point)
        return replace(self._first, weights=weights.astype(np.float32), trust=trust.astype(np.float32))

    def _add_by_parameter(
        self, sums: Floats, by_factor: Factors, by_trust: Singles | float, by_bigram: Singles
    ) -> None:
        """The last two give, for each term, what its own part of the trust gets and what its bigrams do."""
        own = sums[: self._own_size].reshape(len(self._first), -1)
        own[:, :TERM_FEATURES] += by_factor.terms[:, :TERM_FEATURES]
        own[POOLS, :TERM_FEATURES] += by_factor.pools[:, POOL_LANES].T
        own[:, TERM_FEATURES] += by_trust
        sums[self._own_size :] += np.bincount(self._bigrams, by_bigram[self._owners])

    def _parameters(self, point: Floats) -> tuple[Floats, Floats]:
        """The weights and the trust."""
        own, shared = point[: self._own_size].reshape(len(self._first), -1), point[self._own_size :]
        logs = own[:, TERM_FEATURES] + np.bincount(self._owners, shared[self._bigrams], len(own))
        return own[:, :TERM_FEATURES], np.exp(logs.clip(-30, 10))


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
    base = np.select(
        [kinds < HAS, is_chain], [_FIXED_PENALTY, _CHAIN_PENALTY * lengths.clip(max=3)], _ARC_PENALTY
    )
    at_once = np.bincount(kinds + lengths, shares)[kinds + lengths]
    by_measure = np.where(is_chain[:, None], _CHAIN_MEASURE_PENALTIES, 1)
    trust = np.where(is_chain, _CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY)
    return np.column_stack([(base * np.maximum(at_once, 1))[:, None] * by_measure, trust])
