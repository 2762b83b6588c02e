"""What is expected of duplicates before any are found. The figures were chosen; data overrules them."""

from typing import NamedTuple

import numpy as np

from hornbeam.deduplication.fields import Role
from hornbeam.deduplication.set_levels import MOST, NONE, OVERLAPS, SIZES
from hornbeam.deduplication.shape_levels import CLASHING
from hornbeam.deduplication.text_levels import DIFFERENT, GARBLED, MOSTLY
from hornbeam.runtime.arrays import Flags, Floats, Longs

LEVELS = OVERLAPS * SIZES
CLOSE, LOOSE, FAINT = GRADES = range(3)
PRIOR_PAIRS = 20.0
"""The priors count for as much as this many duplicates."""


class Prior(NamedTuple):
    """Each array has an entry for each level."""

    shares: Floats
    """Of duplicates. They sum to one in each stratum."""
    namesakes: Floats
    """For each duplicate of this level, the pairs of different nodes that are as alike."""
    strata: Longs
    grades: Longs
    """`CLOSE`, `LOOSE` or `FAINT`."""
    is_apart: Flags
    """Whether the two have nothing in common."""
    is_against: Flags
    """The levels that duplicates can have only now and then."""

    @property
    def is_plain(self) -> Flags:
        """Whether a field has no term frequencies."""
        return self.is_apart.all(axis=1, keepdims=True)  # type: ignore[return-value]

    def normalised(self, counts: Floats) -> Floats:
        """Counts by (..., fields, levels) as shares of their strata."""
        is_together = self.strata[:, :, None] == self.strata[:, None, :]
        return np.ascontiguousarray(counts / np.einsum("...fl,fkl->...fk", counts, is_together))

    def bounded(self, m: Floats) -> Floats:
        """Duplicates mostly agree. Without this bound, EM would as soon find the nodes of one household."""
        most = np.where(self.is_plain, 0.05, 0.3)
        against = (m * self.is_against).sum(axis=-1, keepdims=True).clip(most, 1 - 1e-9)
        return m * np.where(self.is_against, most / against, (1 - most) / (1 - against))  # type: ignore[no-any-return]


def by_level(levels: np.ndarray, weights: np.ndarray | float) -> Floats:
    """(fields, levels): the sum of some pairs' weights, which may differ by field."""
    rows = zip(levels, np.broadcast_to(weights, levels.shape), strict=True)
    return np.array([np.bincount(row + 1, by_pair, LEVELS + 1)[1:] for row, by_pair in rows], np.float64)


_ALL = np.arange(LEVELS)


def _of_texts(shares: list[float], namesakes: list[float]) -> Prior:
    padded = (np.pad(part, (0, LEVELS - len(part)), constant_values=1e-9) for part in (shares, namesakes))
    return Prior(
        next(padded),
        next(padded),
        _ALL * 0,
        np.digitize(_ALL, [GARBLED, MOSTLY]),
        _ALL == DIFFERENT,
        _ALL >= MOSTLY,
    )


def _of_sets(shares: list[list[float]], namesakes: float) -> Prior:
    overlaps = _ALL % OVERLAPS
    grades = np.where(overlaps <= MOST, CLOSE, LOOSE)
    return Prior(
        np.ravel(shares), np.full(LEVELS, namesakes), _ALL // OVERLAPS, grades, overlaps == NONE, _ALL < 0
    )


def _of_shapes(shares: list[float]) -> Prior:
    padded = np.pad(shares, (0, LEVELS - len(shares))) + 1e-9
    return Prior(padded, padded, _ALL * 0, _ALL * 0, _ALL >= 0, _ALL == CLASHING)


PRIORS = {
    # equal, respelled, plural, typo, typos, garbled, short, inner, ends, within, acronym,
    # mostly, partly, numbered, different
    Role.NAME: _of_texts(
        [0.2, 0.2, 0.06, 0.09, 0.05, 0.02, 0.07, 0.05, 0.12, 0.06, 0.02, 0.025, 0.015, 0.003, 0.017],
        [0.15, 0.03, 0.15, 0.1, 0.7, 5, 0.5, 0.5, 1, 5, 2, 30, 100, 100, 1],
    ),
    Role.VALUE: _of_texts(
        [0.68, 0.04, 0.005, 0.035, 0.035, 0.02, 0.02, 0.01, 0.015, 0.02, 0.005, 0.02, 0.02, 0.005, 0.07],
        [1, 1, 3, 3, 3, 10, 10, 10, 10, 10, 10, 30, 100, 100, 1],
    ),
    # same, most, some, little, none; for sets of up to 2, up to 8, and more
    Role.TERMS: _of_sets(
        [[0.5, 0.2, 0.04, 0.01, 0.25], [0.4, 0.25, 0.15, 0.05, 0.15], [0.3, 0.2, 0.35, 0.1, 0.05]], 3
    ),
    Role.NEIGHBOURS: _of_sets(
        [[0.25, 0.2, 0.03, 0.02, 0.5], [0.2, 0.2, 0.15, 0.05, 0.4], [0.2, 0.2, 0.2, 0.1, 0.3]], 10
    ),
    Role.HALVES: _of_sets(
        [[0.1, 0.1, 0.02, 0.01, 0.77], [0.05, 0.1, 0.1, 0.05, 0.7], [0.05, 0.1, 0.1, 0.1, 0.65]], 3
    ),
    # fitting, likely, unusual, clashing
    Role.SHAPE: _of_shapes([0.7, 0.2, 0.07, 0.03]),
    Role.LINKS: _of_shapes([0.97, 0, 0, 0.03]),
}
