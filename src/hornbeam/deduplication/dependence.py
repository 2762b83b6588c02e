"""What agreeing in one field implies for the others, among different nodes.

Only evidently different nodes count. Otherwise "all else agrees too" would explain the duplicates away.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.deduplication.fields import Comparisons, Field
from hornbeam.deduplication.priors import GRADES, LEVELS, Prior, by_level
from hornbeam.deduplication.text_levels import MOSTLY, TYPOS
from hornbeam.runtime.arrays import Floats

GIVEN_NAME = re.compile(r"(?i)(?:given|first|fore)(?:[_ ]?name)?$")
_EVIDENT, _USUAL, _LARGEST_FALL = 0.3, 0.4, 0.7


class Contrasts(NamedTuple):
    """Pairs that agree in one field, and differ in a good share of the others."""

    pairs: Comparisons
    are_usual: bool
    """Whether many pairs that agree in the field are such, as in a table of families. Then errors are not the
    cause, and another given name is difference enough."""


def find_contrasts(fields: Sequence[Field], probes: Sequence[Comparisons]) -> list[Contrasts]:
    """For each field of texts."""
    names = [number for number in range(len(probes)) if number == 0 or GIVEN_NAME.search(fields[number].name)]
    found = []
    for cause, pairs in enumerate(probes):
        levels = pairs.levels[: len(probes)]
        is_against, is_close = levels >= MOSTLY, levels[cause] <= TYPOS
        count = is_against.sum(axis=0)
        is_different = (count >= _EVIDENT * (levels >= 0).sum(axis=0)) & (is_against[0] | (count >= 2))
        is_other = is_different | is_against[names].any(axis=0)
        are_usual = bool(is_other[is_close].sum() > _USUAL * is_close.sum())
        found.append(
            Contrasts(pairs.take(np.flatnonzero(is_other if are_usual else is_different)), are_usual)
        )
    return found


def implied_shifts(
    contrasts: Sequence[Contrasts], weights: Sequence[Floats], prior: Prior, at_random: Floats
) -> Floats:
    """`PairModel.implied`, from the contrasts and the chance of each to be of different nodes.

    A shift counts only as far as it exceeds the sampling error.
    """
    implied = np.zeros((len(contrasts), len(GRADES), len(at_random), LEVELS))
    for cause, ((pairs, _), theirs) in enumerate(zip(contrasts, weights, strict=True)):
        levels = pairs.levels[cause]
        grades = np.where(prior.is_apart[cause, levels], -1, prior.grades[cause, levels])
        for grade in set(GRADES).intersection(np.unique(grades)):
            counts = by_level(pairs.levels, theirs * (grades == grade)) + 1e-9
            totals = counts / prior.normalised(counts)
            excess, error = counts - totals * at_random, np.sqrt(totals * at_random)
            rise = (excess - 2 * error - 1).clip(0) / (totals + 2)
            shift = np.sign(excess) * (abs(excess) - error).clip(0) / (totals + 2)
            implied[cause, grade] = np.where(prior.is_apart, shift.clip(-_LARGEST_FALL * at_random), rise)
    return implied
