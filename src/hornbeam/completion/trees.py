"""Boosted trees that tell the candidates that a trial confirmed from the others.

A fact that is true but missing is an unconfirmed candidate in every trial, and trees that saw it would hold
that against it. So pairs of nodes fall into groups, and each group is judged by trees fitted on the rest.
"""

from typing import TYPE_CHECKING

import numpy as np

from hornbeam.completion.candidates import Candidates, only_helps
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.runtime.workers import Workers

if TYPE_CHECKING:
    from lightgbm import Booster

_GROUPS = 4
_ROUNDS, _RATE = 120, 0.08
_PILOT_ROUNDS, _PILOT_RATE = 15, 0.3
_PILOT_ROWS, _UNCONFIRMED_ROWS, _CONFIRMED_ROWS = 20_000, 50_000, 50_000
_CONFIRMED_PER_LEAF_WEIGHT, _LEAF_WEIGHTS = 120, (2, 30)
_ROWS_AT_ONCE = 1 << 15
_TREES = {
    "objective": "binary",
    "num_leaves": 16,
    # A hidden fact has one known fact fewer around it than a missing one beside it. The best thresholds find
    # that difference, which says nothing about truth, and hold it against the missing fact.
    # Random thresholds are too coarse for that.
    "extra_trees": True,
    "max_bin": 63,
    # Each fit has one thread, so that its sums have one order.
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}


def require_lightgbm() -> None:
    """LightGBM's wheels need the system's OpenMP. Call this before any long work that ends in trees."""
    try:
        import lightgbm  # noqa: F401
    except (OSError, ImportError) as error:
        raise HornbeamError(
            f"The default scores need LightGBM, which could not be loaded ({str(error).splitlines()[0]}). "
            "It needs OpenMP: run `apt-get install libgomp1` on Debian or Ubuntu, `dnf install libgomp` on "
            "Fedora, or `brew install libomp` on a Mac. `complete --confidence rc` works without it."
        ) from None


class BoostedTrees:
    def __init__(self, candidates: Candidates, confirmed: Flags, seed: int, workers: Workers) -> None:
        import lightgbm

        self._seed, self._workers = seed % 2**31, workers
        draws, groups = np.random.default_rng(seed).random(len(confirmed)), self._groups(candidates.rows)
        # Chance decides which true facts are hidden, and small leaves would fit that.
        leaf = np.clip(confirmed.sum() / _CONFIRMED_PER_LEAF_WEIGHT, *_LEAF_WEIGHTS)
        options = _TREES | {
            "min_sum_hessian_in_leaf": leaf,
            "lambda_l2": leaf,
            "monotone_constraints": [int(only_helps(name)) for name in candidates.names],
        }

        def fit(allowed: Flags | bool, rates: Floats, rounds: int, learning_rate: float) -> "Booster":
            rates = np.where(confirmed, _CONFIRMED_ROWS / confirmed.sum(), rates).clip(max=1)
            rows = np.flatnonzero(allowed & (draws < rates))
            relation = candidates.names.index("relation")
            sample = lightgbm.Dataset(
                candidates.features[rows],
                confirmed[rows],
                weight=1 / rates[rows],
                categorical_feature=[relation],
            )
            settings = options | {"learning_rate": learning_rate, "seed": self._seed}
            return lightgbm.train(settings, sample, rounds, callbacks=[lambda _: advance(1)])

        with progress("Learning from the trials", _PILOT_ROUNDS + _GROUPS * _ROUNDS) as advance:
            # Most candidates are hopeless. A rough first fit finds them, and they are sampled thinly.
            pilot = fit(True, np.full(len(draws), _PILOT_ROWS / len(draws)), _PILOT_ROUNDS, _PILOT_RATE)
            promise = np.exp(self._predict([pilot], np.zeros_like(groups), candidates).clip(max=0) / 2)
            rates = promise * _UNCONFIRMED_ROWS / promise.sum()
            self._trees = workers.map(lambda n: fit(groups != n, rates, _ROUNDS, _RATE), range(_GROUPS))

    def log_odds(self, candidates: Candidates) -> Floats:
        """The odds of being a hidden fact, by trees that saw no candidate between these two nodes."""
        return self._predict(self._trees, self._groups(candidates.rows), candidates)

    def _groups(self, rows: Ints) -> Longs:
        ends = np.sort(rows[:, 1:3], axis=1)
        mixed = (pair_keys(*ends.T) + self._seed).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
        groups: Longs = (mixed >> np.uint64(40)).astype(np.int64) % _GROUPS
        return groups

    def _predict(self, trees: list["Booster"], groups: Longs, candidates: Candidates) -> Floats:
        odds = np.empty(len(groups))

        def predict(begin: int) -> None:
            for group, booster in enumerate(trees):
                if len(rows := begin + np.flatnonzero(groups[begin : begin + _ROWS_AT_ONCE] == group)):
                    odds[rows] = booster.predict(candidates.features[rows], raw_score=True, num_threads=1)
            advance(_ROWS_AT_ONCE)

        with progress("Scoring candidates", len(groups)) as advance:
            self._workers.map(predict, range(0, len(groups), _ROWS_AT_ONCE))
        return odds
