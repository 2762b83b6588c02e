import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.rules.parser import parse_rules
from hornbeam.scoring.apply import RuleScorer
from tests import naive, strategies


@given(
    strategies.property_graphs,
    st.lists(st.tuples(strategies.edge_rules(), st.floats(0, 1)), max_size=5),
    st.sampled_from(["noisy-or", "max"]),
)
def test_scores_in_both_directions_equal_the_naive_ones(facts, weighted, combine):
    graph, world = naive.graph_of(facts), naive.World(facts)
    scorer = RuleScorer(graph, [rule for rule, _ in weighted], np.array([c for _, c in weighted]), combine)
    labels, nodes = np.indices((graph.type_label, len(graph.nodes)), np.int32).reshape(2, -1)
    predicted = [
        (rule.head[0].relation, world.predictions(rule), confidence) for rule, confidence in weighted
    ]

    for label, node, scores in zip(labels, nodes, scorer.scores(labels, nodes), strict=True):
        for answer, score in zip(graph.nodes, scores, strict=True):
            pair = (graph.nodes[node], answer)[:: -1 if label & 1 else 1]
            votes = np.array(
                [c for r, pairs, c in predicted if r == graph.relations[label >> 1] and pair in pairs]
            )
            assert score == pytest.approx(
                votes.max(initial=0) if combine == "max" else 1 - np.prod(1 - votes)
            )


def test_a_prior_scores_its_answer_for_every_subject():
    graph = naive.graph_of(naive.edge_facts([("a", "speaks", "b"), ("c", "speaks", "a")]))
    scorer = RuleScorer(graph, parse_rules("speaks(?x, b)."), np.array([0.25]))

    scores = scorer.scores(np.array([0, 1, 1, 0], np.int32), np.array([2, 1, 0, -1], np.int32))

    assert scores == pytest.approx(np.array([[0, 0.25, 0], [0.25] * 3, [0] * 3, [0] * 3]))
