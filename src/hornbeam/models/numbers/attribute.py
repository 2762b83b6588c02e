"""The fitted model of one attribute."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.models.numbers.densities import error_density, true_density
from hornbeam.models.numbers.mixture import PRIOR, Ballots, Forecast, error_share
from hornbeam.models.numbers.rules import NodeIndex, Rules
from hornbeam.runtime.arrays import Floats, Ints, Longs

_SAMPLE = 10_000
_BATCH = 4096
_ROUNDS = 2


class AttributeModel:
    def __init__(self, index: NodeIndex, attribute: int, seed: int) -> None:
        self.measurement = measurement = index.measurements[attribute]
        self._rules = Rules(index, attribute)
        sample = np.sort(np.random.default_rng(seed).permutation(len(measurement.nodes))[:_SAMPLE])
        ballots = Ballots.of(self._rules.known_votes, sample, measurement)
        numbers, truths = measurement.numbers[sample], measurement.positions[sample]
        self._parameters = PRIOR
        for _ in range(_ROUNDS):  # The density of errors depends on that of true values.
            errors = error_density(ballots.mixture(self._parameters), numbers)
            self._parameters = ballots.fit(truths, errors / measurement.slope(numbers), self._parameters)
        self.share = error_share(self._parameters)
        # Conformal intervals: use the levels between which 80% of the hidden values fell.
        points, below = ballots.mixture(self._parameters, self.share).points()
        levels = np.where(points <= truths[:, None], below, 0).max(axis=1)
        low, high = np.quantile(levels, [0.1, 0.9]) if len(sample) >= 20 else (0.1, 0.9)
        self._levels = np.clip([0.5, low, high], [0.5, 0.01, 0.5], [0.5, 0.5, 0.99])

    def _batches(self, nodes: Ints) -> Iterator[tuple[Longs, Forecast, pl.DataFrame]]:
        """Places among the nodes, with their distributions and their strongest votes."""
        known = self.measurement.nodes
        is_known = np.isin(nodes, known)
        for chosen, listed in ((is_known, known), (~is_known, np.unique(nodes[~is_known]))):
            rows = np.flatnonzero(chosen)
            votes = (
                self._rules.votes(listed) if len(rows) and listed is not known else self._rules.known_votes
            )
            for begin in range(0, len(rows), _BATCH):
                batch = rows[begin : begin + _BATCH]
                ballots = Ballots.of(votes, np.searchsorted(listed, nodes[batch]), self.measurement)
                mixture = ballots.mixture(self._parameters, self.share)
                strongest = (mixture.weights / mixture.scales).argmax(axis=1)
                yield batch, mixture, votes[ballots.places[np.arange(len(batch)), strongest]]

    def estimates(self, nodes: Ints) -> pl.DataFrame:
        """For some nodes, the numbers `estimate low high`, beside the strongest vote."""
        parts, ordered = [], self.measurement.ordered
        for rows, mixture, votes in self._batches(nodes):
            points, below = mixture.points()
            found = np.array(
                [points[np.arange(len(rows)), (below < level).sum(axis=1)] for level in self._levels]
            )
            estimate, low, high = self.measurement.number(found)
            if ordered[0] >= 0:  # An amount that is never negative is not estimated to be.
                estimate, low, high = np.maximum([estimate, low, high], 0)
            estimate, low, high = np.clip(
                [estimate, low, high], -self.measurement.limit, self.measurement.limit
            )
            parts.append(votes.with_columns(row=rows, estimate=estimate, low=low, high=high))
        return pl.concat(parts, how="vertical_relaxed").sort("row")

    def densities(self, nodes: Ints, numbers: Floats, of_errors: bool = True) -> tuple[Floats, Floats]:
        """The density of each number as its node's true value, and as an error."""
        true, error = np.zeros((2, len(nodes)))
        for rows, mixture, _ in self._batches(nodes):
            true[rows] = true_density(mixture, numbers[rows])
            if of_errors:
                error[rows] = error_density(mixture, numbers[rows])
        return true, error
