from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.measures.families import group_in_families
from hornbeam.prediction import rule_scorer as apply
from hornbeam.prediction.query_graph import NOBODY, QueryGraph
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.triggers import Triggers
from hornbeam.rules.parser import parse_program
from hornbeam.runtime.arrays import rows_of
from hornbeam.storage.fact_base import FactBase
from tests import naive, strategies


def scores_of(scorer, arcs, nodes):
    return np.array(
        [scorer.scores(arc, rows_of(node, NOBODY))[0] for arc, node in zip(arcs, nodes, strict=True)]
    )


@given(
    strategies.property_graphs,
    st.lists(st.tuples(strategies.edge_rules(), st.floats(0, 1)), max_size=5),
    st.sampled_from(["noisy-or", "max"]),
)
def test_scores_in_both_directions_equal_the_naive_ones(facts, weighted, combine):
    graph, world = naive.graph_of(facts), naive.World(facts)
    scorer = RuleScorer(
        QueryGraph(graph), [rule for rule, _ in weighted], np.array([c for _, c in weighted]), combine
    )
    arcs, nodes = np.indices((graph.type_arc, len(graph.nodes)), np.int32).reshape(2, -1)
    predicted = [
        (rule.head[0].relation, world.predictions(rule), confidence) for rule, confidence in weighted
    ]

    for arc, node, scores in zip(arcs, nodes, scores_of(scorer, arcs, nodes), strict=True):
        for answer, score in zip(graph.nodes, scores, strict=True):
            pair = (graph.nodes[node], answer)[:: -1 if arc & 1 else 1]
            votes = np.array(
                [c for r, pairs, c in predicted if r == graph.relations[arc >> 1] and pair in pairs]
            )
            assert score == pytest.approx(
                votes.max(initial=0) if combine == "max" else 1 - np.prod(1 - votes)
            )


def test_a_prior_scores_its_answer_for_every_subject():
    graph = naive.graph_of(naive.edge_facts([("a", "speaks", "b"), ("c", "speaks", "a")]))
    scorer = RuleScorer(QueryGraph(graph), parse_program("speaks(?x, b)."), np.array([0.25]))

    scores = scores_of(scorer, np.array([0, 1, 1, 0]), np.array([2, 1, 0, -1]))

    assert scores == pytest.approx(np.array([[0, 0.25, 0], [0.25] * 3, [0] * 3, [0] * 3]))


ENDS = ["?x", "?y", "a", "b"]
atoms = st.builds("{}({}, {})".format, st.sampled_from("pq"), st.sampled_from(ENDS), st.sampled_from(ENDS))


@given(
    st.sets(st.tuples(st.sampled_from("abc"), st.sampled_from("pq"), st.sampled_from("abc")), min_size=3),
    st.lists(st.tuples(atoms, atoms), max_size=12),
)
def test_rules_with_constants_reach_every_question_that_they_answer(triples, clauses):
    facts = naive.edge_facts(sorted(triples | {("a", "p", "b"), ("b", "q", "c")}))
    graph, world = naive.graph_of(facts), naive.World(facts)
    rules = parse_program("".join(f"{head} :- {body}, *(?x), *(?y).\n" for head, body in clauses))
    arcs, nodes = np.indices((4, 3), np.int32).reshape(2, -1)

    with patch.object(apply, "_SEEDS_AT_ONCE", 7):
        scores = scores_of(
            RuleScorer(QueryGraph(graph), rules, np.full(len(rules), 0.5)), arcs, nodes
        ).reshape(2, 2, 3, 3)

    votes = np.zeros((2, 3, 3))
    for rule in rules:
        for subject, target in world.predictions(rule):
            votes["pq".index(rule.head[0].relation), "abc".index(subject), "abc".index(target)] += 1
    assert scores[:, 0] == pytest.approx(1 - 0.5**votes)
    assert scores[:, 1] == pytest.approx(1 - 0.5 ** votes.transpose(0, 2, 1))


def test_rules_about_other_nodes_are_not_tried():
    graph = naive.graph_of(naive.edge_facts([(f"p{n}", "bornIn", f"land{n}") for n in range(5)]))
    rules = parse_program("".join(f"bornIn(?x, land{n}) :- bornIn(?x, land{4 - n}).\n" for n in range(5)))
    triggers = Triggers(graph, group_in_families(FactBase(graph), enumerate(rules)))

    asked = triggers.rules_for(
        np.array([0, 1, 1], np.int32), graph.nodes.encode(pl.Series(["p3", "land1", "p0"]))
    )

    assert [column.tolist() for column in asked] == [[0, 1], [1, 1]]
