import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from hornbeam.numeric.logistic import Design, fit_logistic, logit, sigmoid
from tests.profiles import scaled


@scaled(60)
@given(
    seed=st.integers(0, 2**32),
    examples=st.integers(0, 60),
    features=st.integers(1, 6),
    density=st.sampled_from([0.1, 0.5, 1]),
    true_share=st.sampled_from([0, 0.1, 0.5, 1]),
    options=st.sets(st.sampled_from(["weights", "offsets", "centre"])),
)
def test_the_fit_equals_a_general_minimisers(seed, examples, features, density, true_share, options):
    random, shape = np.random.default_rng(seed), (examples, features)
    table = random.normal(size=shape) * random.uniform(0.2, 5, features) * (random.random(shape) < density)
    is_true, penalty = random.random(examples) < true_share, random.uniform(0.2, 3, features)
    drawn = {
        "weights": random.uniform(0, 3, examples),
        "offsets": random.normal(size=examples),
        "centre": random.normal(size=features),
    }
    chosen = {name: drawn[name] for name in options}

    def loss(point):
        logits = table @ point + chosen.get("offsets", 0)
        surprise = -log_expit(np.where(is_true, logits, -logits))
        pull = penalty * (point - chosen.get("centre", 0)) ** 2
        return (chosen.get("weights", 1) * surprise).sum() + pull.sum() / 2

    found = fit_logistic(Design.of_dense(table), is_true, penalty, **chosen)

    expected = minimize(loss, np.zeros(features), method="BFGS", jac="3-point")
    assert loss(found) == pytest.approx(expected.fun, rel=1e-4, abs=1e-4)
    assert found == pytest.approx(expected.x, abs=0.05)


def test_sigmoid_and_logit_hold_at_the_extremes():
    logits = np.array([-np.inf, -700, -30, 0, 2, np.inf])

    with np.errstate(over="raise", divide="raise", invalid="raise"):
        assert sigmoid(np.array([-1e6, 1e6])).tolist() == [0, 1]
        np.testing.assert_allclose(sigmoid(logits), expit(logits))
        np.testing.assert_allclose(logit(expit(logits)), logits)
