"""Pools: terms whose values are concave in the summed evidence of a kind of rule.

Within a pool, rules are alternatives: the first to reach an answer counts for much, and each further one for
less. Rules that are each too rare to earn a weight of their own still count there. Chains feed three
pools, one for each of their measures.

An answer's evidence is summed in eight lanes: one for each weighted value, and then one for each pool.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.models.walks.layout import (
    CHAIN,
    CHAIN_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    TERM_FEATURES,
    Factors,
)
from hornbeam.runtime.arrays import Singles, Singles2D
from hornbeam.runtime.intrinsics import LANES
from hornbeam.runtime.kernels import inline, kernel
from hornbeam.runtime.lanes import Lanes, as_lanes, lane_logs, lane_roots, load_lanes, store_lanes

POOLS, POOL_LANES = slice(CHAIN_POOL, HAS), slice(TERM_FEATURES, LANES)
FEEDS = np.zeros((CHAIN + 1, HAS - CHAIN_POOL), np.float32)
"""For each kind of term, its share in each pool for a unit of trust. The .1 brings the log of a number of
paths to the size of a walk's chance."""
FEEDS[[CHAIN, LIKE_SOURCE, LIKE_ANSWER]] = (1, 0, 0, 1, 0.1), (0, 1, 0, 0, 0), (0, 0, 1, 0, 0)

_FAINT, _CLEAR = 1000.0, 30.0
_IS_POOL = (0, 0, 0, 1, 1, 1, 1, 1)


def set_factors(factors: Factors, weights: NDArray[Any], trust: NDArray[Any], feeds: Singles) -> None:
    """The arrays have a row for each term, and the pools are among the terms."""
    factors.terms[:, :TERM_FEATURES], factors.terms[:, POOL_LANES] = weights, trust[:, None] * feeds
    factors.pools[:, POOL_LANES] = weights[POOLS].T


@inline
def value_lanes(first: float, ahead: float, behind: float) -> Lanes:
    """What a term's `Factors` multiply, given its values."""
    return as_lanes((first, ahead, behind, ahead * ahead, first, first, behind * behind, first))


@inline
def pool_measures(sums: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    totals = sums * as_lanes(_IS_POOL)
    return lane_logs(1 + _FAINT * totals) / 4, lane_logs(1 + _CLEAR * totals) / 2, lane_roots(totals)


@inline
def _weighed(linear: Lanes, measures: tuple[Lanes, Lanes, Lanes], pools: Singles2D) -> Lanes:
    pooled = measures[0] * load_lanes(pools[0]) + measures[1] * load_lanes(pools[1])
    return pooled + (measures[2] * load_lanes(pools[2]) + linear)


@inline
def lane_scores(sums: Lanes, measures: tuple[Lanes, Lanes, Lanes], pools: Singles2D) -> Lanes:
    """What each lane adds to an answer's score."""
    return _weighed(sums * (1 - as_lanes(_IS_POOL)), measures, pools)


@inline
def lane_slopes(sums: Lanes, pools: Singles2D) -> Lanes:
    """The derivatives of `lane_scores`."""
    totals = sums * as_lanes(_IS_POOL)
    faint, clear = _FAINT / 4 / (1 + _FAINT * totals), _CLEAR / 2 / (1 + _CLEAR * totals)
    return _weighed(1 - as_lanes(_IS_POOL), (faint, clear, 0.5 / lane_roots(totals + 1e-20)), pools)


@kernel
def spread_values(values: Singles2D, lanes: Singles2D) -> None:
    """Multiply each row of `lanes` by its `value_lanes`."""
    for row in range(len(lanes)):
        spread = value_lanes(values[row, 0], values[row, 1], values[row, 2])
        store_lanes(lanes[row], load_lanes(lanes[row]) * spread)


@kernel
def score_lanes(pools: Singles2D, lanes: Singles2D) -> None:
    """Replace each row of sums by its `lane_scores`."""
    for row in range(len(lanes)):
        sums = load_lanes(lanes[row])
        store_lanes(lanes[row], lane_scores(sums, pool_measures(sums), pools))
