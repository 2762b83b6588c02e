"""The LNN operators and their constraints."""

from itertools import product

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.models.lnn.doubt import likely_missing
from hornbeam.models.walks.layout import Evidence, Examples
from hornbeam.prediction.query_graph import QueryGraph

torch = pytest.importorskip("torch")

from hornbeam.models.lnn import training  # noqa: E402
from hornbeam.models.lnn.loss import MarginPairs  # noqa: E402
from hornbeam.models.lnn.operators import And, Or, Pred  # noqa: E402


def assert_feasible(conjunction, alpha):
    weights, beta = conjunction.weights_and_beta
    assert (weights >= 0).all()
    assert (beta - alpha * weights <= 1 - alpha + 1e-9).all()
    assert beta - (1 - alpha) * weights.sum() >= alpha - 1e-9


@pytest.mark.parametrize(("inputs", "alpha"), [(1, 0.51), (2, 0.7), (3, 0.8), (5, 0.95)])
def test_and_and_or_follow_their_truth_tables_for_any_parameters(inputs, alpha):
    generator = torch.Generator().manual_seed(0)
    rows = torch.tensor(list(product([0, 1 - alpha, alpha, 1], repeat=inputs)), dtype=torch.float64)
    for kind, expected in ((And, (rows >= alpha).all(1)), (Or, (rows >= alpha).any(1))):
        for _ in range(20):
            operator = kind(inputs, alpha).eval()
            operator.reach.data = 10 * torch.randn(inputs + 1, generator=generator, dtype=torch.float64)
            assert_feasible(operator, alpha)
            assert (operator(rows)[expected] >= alpha - 1e-9).all()
            assert (operator(rows)[~expected] <= 1 - alpha + 1e-9).all()


def test_the_clamp_leaks_a_gradient_only_in_training():
    for is_training in (True, False):
        inputs = torch.tensor([[0.1, 0.1]], requires_grad=True)
        value = And(2, 0.8).train(is_training)(inputs)
        value.backward()
        assert value == 0
        assert bool((inputs.grad > 0).all()) == is_training


@pytest.mark.parametrize("alpha", [0.75, 0.2, 1.0])
def test_an_alpha_that_cannot_be_met_is_refused(world, alpha):
    with pytest.raises(hb.HornbeamError, match="above 3/4"):
        hb.train(world[0], method="lnn-cm", max_length=3, alpha=alpha)


@pytest.mark.parametrize("method", ["lnn-mp", "lnn-cm"])
def test_the_constraints_hold_after_every_step(world, monkeypatch, method):
    descend, checked = training.descend, set()

    def checking(network, *rest):
        descend(network, *rest)
        for part in network.modules():
            if isinstance(part, And):
                assert_feasible(part, 0.9)
            elif isinstance(part, Pred):
                assert (part.weights >= 0).all()
                assert abs(part.weights.sum().item() - 1) < 1e-5
            checked.add(type(part))

    monkeypatch.setattr(training, "descend", checking)
    hb.train(world[0], method=method, max_length=2, valid=world[1][:1], threads=1)
    assert Pred in checked
    assert (And in checked) == (method == "lnn-cm")


def test_a_score_is_the_weighted_count_of_paths(trained):
    graph = [("p", "worksAt", f"firm{n}") for n in range(3)] + [
        (f"firm{n}", "basedIn", "town") for n in range(3)
    ]
    thrice, once = (trained("lnn-mp").explain(part, "p", "livesIn", "town") for part in (graph, graph[::3]))
    assert 0 < once.score <= 1
    assert thrice.score == pytest.approx(3 * once.score)
    assert len(set(thrice.contributions[0].paths)) == 3


def one_question(counts):
    """Node 1 is the true answer and the following nodes are wrong, each with so many paths of one rule."""
    places, ends = np.arange(len(counts), dtype=np.int32), np.array([0, len(counts)])
    evidence = Evidence(places, 0 * places, np.float32(counts)[:, None], ends[1:])
    return Examples(
        evidence, ends, ends, np.zeros(len(counts), np.float32), np.ones(len(ends) - 1, np.int32), places + 1
    )


@pytest.mark.parametrize(
    ("doubtful", "loss"), [([0, 0, 1], 1.5), ([1, 0, 1], 1.5), ([0, 1, 0], 6.5), ([0, 1, 1], 0)]
)
def test_a_doubtful_candidate_is_never_drawn_as_false(doubtful, loss):
    pairs = MarginPairs(one_question([1, 2, 7]), torch.device("cpu"), np.array(doubtful, bool))
    assert pairs.loss(torch.ones(1), 0.5, np.random.default_rng(0)) == 16 * loss


@pytest.mark.parametrize(("spacing", "doubted"), [(0.6, 1), (5, 0), (0.001, 3)])
def test_only_a_few_candidates_that_score_like_known_answers_are_doubted(spacing, doubted):
    names = [f"n{number:02}" for number in range(32)]
    places = {name: [spacing * (number - 1)] for number, name in enumerate(names)} | {"n00": [0]}
    model = hb.import_vectors("transe", places, {"r": [0]})
    scorer = model.trained.scorer(QueryGraph(hb.read([("n00", "r", "n01"), *((n, "s", n) for n in names)])))
    doubtful = likely_missing(scorer, 0, np.zeros(1, np.int32), one_question([1] * 31))
    assert doubtful[1:].tolist() == [True] * doubted + [False] * (30 - doubted)
