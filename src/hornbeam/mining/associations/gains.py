"""When a rule is enough of an improvement on a simpler one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hornbeam.runtime.arrays import Flags, Floats

_LEAST_GAIN, _LEAST_SHARE_OF_GAP = 0.03, 0.2
_SIGNIFICANCE = 0.01
_TINY = 1e-12


def surprise(right: ArrayLike, judged: ArrayLike, baseline: ArrayLike) -> Floats:
    """Minus the log of Chernoff's bound on being right so often, if the true confidence were `baseline`."""
    confidence, expected = np.divide(right, np.maximum(judged, 1)), np.clip(baseline, _TINY, 1 - _TINY)
    ratios = np.maximum(confidence / expected, _TINY), np.maximum((1 - confidence) / (1 - expected), _TINY)
    divergence = confidence * np.log(ratios[0]) + (1 - confidence) * np.log(ratios[1])
    return np.where(np.greater(confidence, baseline), np.multiply(judged, divergence), 0)


def wilson_bound(right: int, judged: int) -> float:
    """Wilson's lower bound on a confidence, at two standard deviations."""
    return float((right + 2 - 2 * np.sqrt(right * (judged - right) / judged + 1)) / (judged + 4))


class Bar(NamedTuple):
    """What a literal must add. With `exhaustive`, any rise in confidence will do."""

    exhaustive: bool

    def is_significant(self, surprises: Floats, tests: int = 1) -> Flags:
        """With Bonferroni's correction for the number of conditions that were tried."""
        return surprises > (0 if self.exhaustive else np.log(max(tests, 1) / _SIGNIFICANCE))

    def is_large(self, confidence: float, baseline: float) -> bool:
        least = max(_LEAST_GAIN, _LEAST_SHARE_OF_GAP * (1 - baseline))
        return self.exhaustive or confidence - baseline >= least

    def is_cleared(self, right: int, judged: int, baseline: float) -> bool:
        is_significant = bool(self.is_significant(surprise(right, judged, baseline)))
        return is_significant and self.is_large(right / judged, baseline)
