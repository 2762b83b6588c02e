import numpy as np
import pytest

from hornbeam.numeric.logistic import sigmoid
from hornbeam.numeric.mixtures import UNLABELLED, Features, fit_mixture

CENTRES = np.array([[0, 0, 0], [4, 0, 0], [0, 4, 0]])


def drawn(unlabelled, labelled):
    """Rows around each centre, their true kinds, and the kinds that the fit is told. Centre 0 is no kind."""
    true = np.repeat(np.tile(np.arange(3), 2), [*unlabelled, 0, *labelled])
    values = (CENTRES[true] + np.random.default_rng(0).normal(size=(len(true), 3))).astype(np.float32)
    kinds = np.where(np.arange(len(true)) < sum(unlabelled), UNLABELLED, true - 1).astype(np.int32)
    return Features(values, np.zeros(len(true), np.int32)), true, kinds


@pytest.mark.parametrize("hidden", [(400, 100), (100, 0), (0, 0)])
def test_planted_shares_are_recovered(hidden):
    features, _, kinds = drawn((8000, *hidden), (1000, 1000))

    mixture = fit_mixture(features, kinds, np.ones(len(kinds)), 1)

    chances = sigmoid(mixture.log_odds(features.take(kinds == UNLABELLED)))
    assert chances.sum() == pytest.approx(sum(hidden), rel=0.2, abs=10)
    assert 1000 / np.exp(mixture.levels) == pytest.approx(hidden, rel=0.25, abs=10)


def test_with_a_given_level_the_ratios_tell_the_kind():
    features, true, kinds = drawn((4000, 500, 0), (1000, 0))

    mixture = fit_mixture(features, kinds, np.ones(len(kinds)), 1, level=np.log(2))

    chances = np.exp(mixture.log_ratios(features)) / 2
    assert chances[kinds == UNLABELLED].sum() == pytest.approx(500, rel=0.1)
    assert chances[true == 1].mean() > 0.85 and chances[true == 0].mean() < 0.02
