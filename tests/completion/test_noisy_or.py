from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.syntax import Edge
from tests import naive, strategies
from tests.profiles import scaled


def admits(world, subject, relation, target, types):
    known = [(s, o) for s, r, o in world.edges if r == relation]

    def fits(node, end):
        own = {label for owner, label in world.labels if owner == node}
        seen = {label for owner, label in world.labels if any(pair[end] == owner for pair in known)}
        return not (types and known and own) or bool(own & seen)

    allows_loop = subject != target or any(s == o for s, o in known)
    return (subject, target) not in known and allows_loop and fits(subject, 0) and fits(target, 1)


@scaled(150)
@given(
    strategies.property_graphs,
    st.lists(
        st.tuples(strategies.edge_rules(), st.sampled_from([0, 0.2, 0.5, 0.9, 1])), min_size=1, max_size=6
    ),
    st.integers(1, 12),
    st.booleans(),
)
def test_the_best_suggestions_equal_the_naive_ones(facts, weighted, top, types):
    world, votes = naive.World(facts), {}
    for rule, confidence in weighted:
        for s, o in world.predictions(rule):
            if confidence and admits(world, s, rule.head[0].relation, o, types):
                votes.setdefault((s, rule.head[0].relation, o), []).append(confidence)
    expected = {fact: 1 - np.prod(1 - np.array(given)) for fact, given in votes.items()}
    rules = [replace(rule, confidence=confidence) for rule, confidence in weighted]

    found = hb.complete(naive.graph_of(facts), rules=rules, confidence="stated", top=top, types=types)

    assert found["score"].to_list() == pytest.approx(sorted(expected.values(), reverse=True)[:top])
    for subject, relation, target, score, reason, rule, *_ in found.rows():
        assert score == pytest.approx(expected[subject, relation, target])
        proof = parse_rule(reason)
        assert proof.head == (Edge(relation, subject, target),)
        assert all(world.holds(literal, {}) for literal in proof.body)
        assert (parse_rule(rule), max(votes[subject, relation, target])) in weighted


def test_stated_takes_the_confidence_that_another_tool_wrote(tmp_path):
    (tmp_path / "anyburl.txt").write_text("10\t3\t0.3\tspeaks(X,Y) <= learns(X,Y)\n")
    graph = [("ana", "learns", "welsh"), ("ana", "speaks", "welsh"), ("bo", "learns", "welsh")]

    found = hb.complete(graph, rules=tmp_path / "anyburl.txt", confidence="stated", types=False)

    assert found.select("subject", "score").rows() == [("bo", pytest.approx(0.3))]


@pytest.mark.parametrize("measure", ["rc", "pca", "cwa"])
def test_mined_saved_and_unmeasured_rules_give_the_same_suggestions(measure, tmp_path):
    graph = hb.example_graph()
    rules = hb.mine(graph)
    rules.save(tmp_path / "rules.tsv")
    expected = hb.complete(graph, confidence=measure, top=300, threads=1)

    assert len(expected) == 300
    assert hb.complete(graph, rules=tmp_path / "rules.tsv", confidence=measure, top=300, threads=3).equals(
        expected
    )
    assert hb.complete(graph, rules=list(map(str, rules)), confidence=measure, top=300).equals(expected)
    assert hb.complete(graph, confidence=measure, top=7).equals(expected[:7])


def test_one_relation_can_be_chosen_and_a_typo_is_refused():
    graph = hb.example_graph()
    every = hb.complete(graph, confidence="rc", top=10**6)

    chosen = hb.complete(graph, confidence="rc", top=10**6, relation="speaks")

    assert chosen.equals(every.filter(relation="speaks"))
    with pytest.raises(hb.HornbeamError, match='Did you mean "speaks"'):
        hb.complete(graph, relation="speeks")


def test_most_of_the_best_suggestions_for_codex_are_held_out_facts(shared):
    folder = shared / "data/codex-s"
    found = hb.complete(folder / "train.tsv.gz", confidence="rc")

    held_out = hb.read_facts(folder / "valid.tsv.gz", folder / "test.tsv.gz")
    assert len(found.join(held_out, ["subject", "relation", "object"], "semi")) >= 580
