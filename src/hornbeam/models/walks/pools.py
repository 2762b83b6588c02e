"""Pools: terms whose values are concave in the summed evidence of a kind of rule.

Within a pool, rules are alternatives: the first to reach an answer counts for much, and each further one for
less. Rules that are each too rare to earn a weight of their own still count there.
"""

from math import log, sqrt

from hornbeam.models.walks.layout import CHAIN_POOL, Evidence
from hornbeam.runtime.kernels import inline

_FAINT, _CLEAR = 1000.0, 30.0


@inline
def pooled_part(evidence: Evidence, row: int, pool: int) -> float:
    """What a row adds to its pool for each unit of trust: a walk's chance, or a confidence."""
    chance = evidence.values[row, 1] * evidence.values[row, 1]
    return chance if pool == CHAIN_POOL else evidence.values[row, 0]  # type: ignore[no-any-return]


@inline
def pool_measures(total: float) -> tuple[float, float, float]:
    return log(1 + _FAINT * total) / 4, log(1 + _CLEAR * total) / 2, 0.0 + sqrt(total)


@inline
def pool_slopes(total: float) -> tuple[float, float, float]:
    """The derivatives of `pool_measures`."""
    return _FAINT / (1 + _FAINT * total) / 4, _CLEAR / (1 + _CLEAR * total) / 2, 0.5 / sqrt(total + 1e-30)
