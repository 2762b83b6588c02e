"""Minimising a smooth convex loss by L-BFGS.

SciPy's version holds the GIL and sums through threaded BLAS. This one lets several arcs train at once, and
gives the same bits on any number of threads.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from hornbeam.runtime.arrays import Floats

Loss = Callable[[Floats], tuple[float, Floats]]
"""The loss at a point, and its gradient."""

_MEMORY = 10


def _dot(left: Floats, right: Floats) -> float:
    return float(np.einsum("i,i", left.ravel(), right.ravel()))


def minimise(
    loss: Loss, start: Floats, curvature: Floats, evaluations: int, stop: Callable[[], bool] = lambda: False
) -> Floats:
    """The best point found. `curvature` is a rough second derivative along each axis."""
    point, (value, gradient) = start, loss(start)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    direction = -gradient / curvature
    step = min(1.0, 0.3 * value / max(-_dot(gradient, direction), 1e-12))
    for _ in range(evaluations):
        slope = _dot(gradient, direction)
        if -slope < 1e-6 * max(value, 1) or stop():
            break
        new_value, new_gradient = loss(point + step * direction)
        if not new_value <= value + 1e-4 * step * slope:
            step /= 4
            continue
        moved, turned = step * direction, new_gradient - gradient
        if (bend := _dot(moved, turned)) > 0:
            history.append((moved, turned, bend))
        point, value, gradient = point + moved, new_value, new_gradient
        direction, step = _direction(gradient, curvature, history), 1.0
    return point


def _direction(gradient: Floats, curvature: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    direction, shares = -gradient, []
    for moved, turned, bend in reversed(history):
        shares.append(_dot(moved, direction) / bend)
        direction -= shares[-1] * turned
    direction /= curvature
    if history:
        _, turned, bend = history[-1]
        direction *= bend / _dot(turned, turned / curvature)
    for moved, turned, bend in history:
        direction += (shares.pop() - _dot(turned, direction) / bend) * moved
    return direction
