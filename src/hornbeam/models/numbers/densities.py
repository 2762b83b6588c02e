"""How likely a number is as a node's true value, and as a mistake for it."""

from functools import partial

import numpy as np

from hornbeam.models.numbers.measurements import Measurement
from hornbeam.models.numbers.mixture import TINY, Forecast
from hornbeam.runtime.arrays import Floats

# The assumed mix of errors. Were it learned, one kind would explain away a real attribute's long tail.
_ANOTHER, _ANYTHING, _TENFOLD, _SIGN, _DIGIT = 0.35, 0.15, 0.2, 0.1, 0.2
_LEADING_DIGITS = 3


def true_density(mixture: Forecast, numbers: Floats) -> Floats:
    measurement = mixture.measurement
    positions = measurement.position(numbers)
    density = mixture.density(positions)
    if measurement.limit == 180:  # Longitudes meet at the date line.
        density += mixture.density(measurement.position(numbers - np.copysign(360, numbers)))
    density *= _taper(measurement, positions) * measurement.slope(numbers)
    return np.where(abs(numbers) <= measurement.limit, density, 0)


def _taper(measurement: Measurement, positions: Floats) -> Floats:
    """Votes have long tails, but beyond the few most extreme values an attribute thins out exponentially."""
    ordered, few = measurement.ordered, 3 + len(measurement.ordered) // 1000
    excess = np.zeros(len(positions))
    if len(ordered) > 20 * few:
        for sign, edge, inner in (
            (-1, ordered[few], ordered[10 * few]),
            (1, ordered[~few], ordered[~(10 * few)]),
        ):
            length = max(abs(edge - inner) / np.log(10), measurement.width / 10)
            excess += np.maximum(sign * (positions - edge) / length - 1, 0)
    return np.exp(-excess)


def error_density(mixture: Forecast, numbers: Floats) -> Floats:
    """Another node's value, any number at all, a factor of ten, a lost sign, or a wrong leading digit."""
    measurement, true = mixture.measurement, partial(true_density, mixture)
    positions = measurement.position(numbers)
    distances = abs(positions - measurement.centre) / measurement.width
    anything = 0.5 / (1 + distances) / (1 + np.log1p(distances)) ** 2
    density = _ANOTHER * measurement.overall_density(positions) + _ANYTHING * anything / measurement.width
    density *= measurement.slope(numbers)
    density += _TENFOLD * (numbers != 0) * (true(numbers / 10) / 10 + true(numbers * 10) * 10) / 2
    density += _SIGN * true(-numbers)
    leading = np.floor(np.log10(np.maximum(abs(numbers), 1e-30)))
    for place in range(_LEADING_DIGITS):
        unit = np.copysign(10 ** (leading - place), numbers)
        digit = np.floor(numbers / unit) % 10
        for change in range(1, 10):
            density += _DIGIT / (9 * _LEADING_DIGITS) * true(numbers + ((digit + change) % 10 - digit) * unit)
    return np.asarray(density + TINY)
