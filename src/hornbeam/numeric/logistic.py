"""Logistic regression with an L2 penalty, on a sparse table of features."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hornbeam.numeric.lbfgs import minimise
from hornbeam.runtime.arrays import Flags, Floats
from hornbeam.runtime.sorted_keys import Ids

_EVALUATIONS = 200


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def logit(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(chances) - np.log1p(-chances)


class Design(NamedTuple):
    """The nonzero cells of a table with a row for each example and a column for each feature."""

    rows: Ids
    columns: Ids
    values: Floats

    @classmethod
    def of_dense(cls, table: Floats) -> Self:
        rows, columns = np.nonzero(table)
        return cls(rows, columns, table[rows, columns])

    def times(self, coefficients: Floats, examples: int) -> Floats:
        return np.bincount(self.rows, self.values * coefficients[self.columns], examples).astype(np.float64)


def fit_logistic(
    design: Design,
    is_true: Flags,
    penalty: Floats,
    weights: Floats | float = 1.0,
    offsets: Floats | float = 0.0,
    centre: Floats | None = None,
) -> Floats:
    """The coefficients, each pulled towards its `centre` by its `penalty`. `offsets` add to the logits."""
    start = np.zeros(len(penalty)) if centre is None else centre

    def by_feature(by_example: Floats, values: Floats) -> Floats:
        return np.bincount(design.columns, values * by_example[design.rows], len(start)).astype(np.float64)

    def loss(point: Floats) -> tuple[float, Floats]:
        logits, pull = offsets + design.times(point, len(is_true)), penalty * (point - start)
        value = (weights * (np.logaddexp(0, logits) - is_true * logits)).sum() + (
            pull * (point - start)
        ).sum() / 2
        return value, by_feature(weights * (sigmoid(logits) - is_true), design.values) + pull

    curvature = penalty + by_feature(weights * is_true / 4, design.values**2)
    return minimise(loss, start, curvature, _EVALUATIONS)
