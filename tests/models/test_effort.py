"""Where training spends its work."""

from collections import Counter

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.judging.judge import QUICK_EFFORT
from hornbeam.models.paths import fitting
from hornbeam.models.training_run import FULL_EFFORT, TrainingRun, linked_rate
from hornbeam.models.walks.sampler import ExampleSampler, affordable_length
from hornbeam.prediction.query_graph import QueryGraph


def half_linked():
    """Half of the facts of `p` join nodes that `q` joins too."""
    edges = [(f"a{n}", "p", f"b{n % 50}") for n in range(1000)]
    return QueryGraph(hb.read(edges + [(s, "q", o) for s, _, o in edges[::2]]))


@pytest.mark.parametrize(
    ("asked", "is_thinned"),
    [
        ([(f"a{n}", "p", f"b{(n + 1) % 50}") for n in range(500)], True),
        ([(f"a{n}", "p", f"b{(n + 1) % 50}") for n in range(5)], False),
        ([(f"a{n}", "p", f"b{n % 50}") for n in range(500)], False),
    ],
    ids=["never linked", "too few to tell", "a sample of the graph"],
)
def test_linked_facts_are_thinned_only_if_those_asked_are_surely_unlike_them(asked, is_thinned):
    query_graph = half_linked()
    held_out = query_graph.encode(hb.read_facts(asked)["subject", "relation", "object"])
    assert (
        (linked_rate(query_graph, held_out) < 0.01) if is_thinned else linked_rate(query_graph, held_out) == 1
    )


@pytest.mark.parametrize(("rate", "linked"), [(1, 500), (0.25, 125), (1e-4, 20)])
def test_thinning_keeps_every_other_fact_and_a_few_linked_ones(rate, linked):
    query_graph = half_linked()
    run = TrainingRun(query_graph, query_graph.encode(hb.read_facts([])), None, 0, None, linked_rate=rate)
    kinds = Counter(int(query_graph.nodes[source][1:]) % 2 for source, _ in fitting._like_those_asked(run, 0))
    assert (kinds[0], kinds[1]) == (pytest.approx(linked, abs=1), 500)


def test_only_many_facts_with_short_chains_get_less_effort(monkeypatch):
    monkeypatch.setattr(fitting, "_STEPS_IN_ALL", 1500 * 10_000)
    run = TrainingRun(half_linked(), None, None, 0, None)
    lean = fitting.affordable_effort(run, 3)
    assert (lean.steps, lean.evaluations < FULL_EFFORT.evaluations) == (10_000, True)
    assert fitting.affordable_effort(run, 6) == FULL_EFFORT


def test_the_quick_model_seeks_no_chains_that_reach_every_node():
    ends = np.random.default_rng(0).integers(100, size=(600, 2))
    dense = QueryGraph(hb.read((f"n{s}", "p", f"n{o}") for s, o in ends)).index
    line = QueryGraph(hb.read((f"n{n}", "p", f"n{n + 1}") for n in range(100))).index
    assert [affordable_length(index, QUICK_EFFORT.walks_per_node) for index in (dense, line)] == [3, 6]
    assert affordable_length(dense) == 6


def test_common_arcs_count_each_node_once_for_each_time_that_it_is_given():
    query_graph = half_linked()
    nodes = np.array([query_graph.nodes.find(name) for name in ("b0", "b1", "b1", "a0")], np.int32)
    sampler = ExampleSampler(query_graph.index, 0, None, None)
    assert sampler.common_arcs(nodes, 0).tolist() == [1, 0, 2, 3]
    assert sampler.common_arcs(nodes, 0.25).tolist() == [1]
    assert sampler.common_arcs(nodes[:0], 0).tolist() == []
