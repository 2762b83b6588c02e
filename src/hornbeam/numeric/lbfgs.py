"""Minimising a smooth convex loss by L-BFGS.

SciPy's version holds the GIL and sums through threaded BLAS. This one lets several arcs train at once, and
gives the same bits on any number of threads.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.kernels import inline, kernel

Loss = Callable[[Floats], tuple[float, Floats]]
"""The loss at a point, and its gradient."""

_MEMORY = 10


@inline
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel
def _descend(
    gradient: Floats, curvature: Floats, history: Annotated[Floats, 3], steps: int, direction: Floats
) -> float:
    """Fill in the direction by the two-loop recursion, and return the slope along it.

    `history` is a ring of (move, change of gradient). Their last cells hold a share, and the product of the
    two.
    """
    size, oldest = len(gradient), max(steps - _MEMORY, 0)
    for at in range(size):
        direction[at] = -gradient[at]
    for step in range(steps - 1, oldest - 1, -1):
        moved, turned = history[step % _MEMORY, 0], history[step % _MEMORY, 1]
        moved[size] = _dot(direction, moved) / turned[size]
        for at in range(size):
            direction[at] -= moved[size] * turned[at]
    scale = 1.0
    if steps:
        turned, squares = history[(steps - 1) % _MEMORY, 1], 0.0
        for at in range(size):
            squares += turned[at] ** 2 / curvature[at]
        scale = turned[size] / squares
    for at in range(size):
        direction[at] *= scale / curvature[at]
    for step in range(oldest, steps):
        moved, turned = history[step % _MEMORY, 0], history[step % _MEMORY, 1]
        share = moved[size] - _dot(direction, turned) / turned[size]
        for at in range(size):
            direction[at] += share * moved[at]
    return _dot(gradient, direction)


def minimise(
    loss: Loss,
    start: Floats,
    curvature: Floats,
    evaluations: int,
    stop: Callable[[], bool] = lambda: False,
    tolerance: float = 0,
) -> Floats:
    """The best point found. `curvature` is a rough second derivative along each axis.

    The search also ends when the slope along the next step is within the `tolerance`.
    """
    point, (value, gradient), curvature = start, loss(start), curvature.astype(np.float64).ravel()
    history, steps, direction = np.empty((_MEMORY, 2, start.size + 1)), 0, np.empty(start.shape)
    slope = _descend(gradient.ravel(), curvature, history, steps, direction.ravel())
    length = min(1.0, 0.3 * value / max(-slope, 1e-12))
    for _ in range(evaluations):
        if -slope < max(1e-6 * max(value, 1), tolerance) or stop():
            break
        moved = length * direction
        new_value, new_gradient = loss(new_point := point + moved)
        if not new_value <= value + 1e-4 * length * slope:
            length /= 4
            continue
        turned = new_gradient - gradient
        if (bend := (moved * turned).sum()) > 0:
            latest, steps = history[steps % _MEMORY], steps + 1
            latest[0, :-1], latest[1, :-1], latest[1, -1] = moved.ravel(), turned.ravel(), bend
        point, value, gradient, length = new_point, new_value, new_gradient, 1.0
        slope = _descend(gradient.ravel(), curvature, history, steps, direction.ravel())
    return point
