"""Pools: terms whose values are concave in the summed evidence of a kind of rule.

Within a pool, rules are alternatives: the first to reach an answer counts for much, and each further one for
less. Rules that are each too rare to earn a weight of their own still count there. Chains feed three
pools, one for each of their measures.
"""

from math import log, sqrt

import numpy as np

from hornbeam.models.walks.layout import CHAIN_POOL, Evidence
from hornbeam.runtime.kernels import inline

_FAINT, _CLEAR = 1000.0, 30.0
COUNT_SCALE = 0.1
"""Brings the log of a number of paths to the size of a walk's chance."""


@inline
def pooled_parts(evidence: Evidence, row: int, pool: int) -> tuple[float, float, float]:
    """What a row adds for each unit of trust: to its first pool, to `BACKWARD_POOL` and to `COUNT_POOL`."""
    first, ahead, behind = evidence.values[row, 0], evidence.values[row, 1], evidence.values[row, 2]
    if pool == CHAIN_POOL:
        return ahead * ahead, behind * behind, np.float32(COUNT_SCALE) * first
    return first, np.float32(0), np.float32(0)  # type: ignore[return-value]


@inline
def pool_measures(total: float) -> tuple[float, float, float]:
    return log(1 + _FAINT * total) / 4, log(1 + _CLEAR * total) / 2, 0.0 + sqrt(total)


@inline
def pool_slopes(total: float) -> tuple[float, float, float]:
    """The derivatives of `pool_measures`."""
    return _FAINT / (1 + _FAINT * total) / 4, _CLEAR / (1 + _CLEAR * total) / 2, 0.5 / sqrt(total + 1e-30)
