from itertools import product

import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.deduction.program.symmetry import symmetries
from hornbeam.matching import pairing
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.syntax import Edge, Predicts, terms_of
from tests import naive, strategies
from tests.deduction.naive_chase import Chased, Oracle
from tests.profiles import scaled


@scaled(200)
@given(strategies.property_graphs, strategies.association_rules(), strategies.predictions)
def test_violations_are_the_naive_ones_with_one_of_each_symmetric_set(facts, rule, predicted):
    world = naive.World(facts, {("m", *triple) for triple in predicted})
    broken = [
        b for b in world.matches(rule.body) if not all(world.holds(literal, b) for literal in rule.head)
    ]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairing, "SMALL_GROUP", 10**6)
        found = hb.check(naive.graph_of(facts), [rule], predictors={"m": Oracle(predicted)}, blame=False)

    orbits = [
        {tuple(row[1 + place] for place in order) for order in symmetries(rule)} for row in found.rows()
    ]
    expected = {tuple(binding[variable] for variable in rule.variables) for binding in broken}
    assert {row[1:] for row in found.rows()} <= expected <= set().union(*orbits)
    assert sum(map(len, orbits)) == len(set().union(*orbits))


@pytest.mark.parametrize(
    ("rule", "count"),
    [
        ("?x = ?y :- ?x.a = ?y.a.", 2),
        ("false :- p(?x, ?y), p(?y, ?z), p(?z, ?x).", 3),
        ("?x.b = ?y.b :- p(?z, ?x), p(?z, ?y), ?y != ?x.", 2),
        ("p(?y, ?x) :- p(?x, ?y).", 1),
        ("?x = ?y :- A(?x), ?x.a = ?y.a.", 2),
        ("false :- ?x.a = ?y.a, ?x.a != 0, ?x != ?y.", 2),
        ("false :- ?x.a = ?y.a, A(?x), B(?y).", 1),
    ],
)
def test_the_symmetries_of_a_rule(rule, count):
    assert len(symmetries(parse_rule(rule))) == count


def test_a_rule_that_matches_nothing_is_named(caplog):
    found = hb.check([("a", "knows", "b")], "knows(?y, ?x) :- knws(?x, ?y).")

    assert found.is_empty()
    assert 'Did you mean "knows"?' in caplog.text
    assert "Nothing in the graph matches the body of 1 rule" in caplog.text


@scaled(60)
@given(strategies.property_graphs, strategies.programs, strategies.predictions)
def test_a_miss_has_literals_that_hold_and_one_that_fails(facts, rules, predicted):
    world = Chased(facts, rules, predicted)
    result = hb.deduce(naive.graph_of(facts), rules, predictors={"m": Oracle(predicted)})

    for subject, target in product("abc", repeat=2):
        answer = result.why((subject, "p", target))
        assert answer.holds == ((subject, "p", target) in world.edges)
        if not answer.holds and answer.rule:
            assert all(world.holds(literal, {}) for literal in answer.held)
            assert answer.failed
            assert not world.matches(answer.held + answer.failed, world.domain) or any(
                isinstance(k, Predicts) or not all(isinstance(t, str) for t in terms_of(k))
                for k in answer.failed
            )


def test_the_nearest_miss_names_the_literal_that_failed(cases):
    folder = cases / "deduce/friends"
    result = hb.deduce(folder / "graph.tsv", folder / "program.rules")

    assert result.why("friend(Joe, Max)").to_dict()["nearest"]["failed"] == ["Max.interest = Eva.interest"]
    assert result.why(Edge("enemy", "Bob", "Max")).rule is None
    assert result.why("friend(Bob, Eva)").depth == 2
