from itertools import combinations, product

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.values import Value
from hornbeam.rules.parser import parse_program
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Rule,
    Same,
    Variable,
    variables_of,
)
from tests import naive, strategies
from tests.deduction.naive_chase import plain_rows
from tests.profiles import scaled

X, Y = Variable("x"), Variable("y")
ONE, TWO = Value("number", "1"), Value("number", "2")


def every_tiny_world():
    """Two nodes, one relation, one label, and one attribute with at most one value."""
    optional = [(s, "p", o, "edge") for s, o in product("ab", repeat=2)] + [
        (n, "type", "A", "label") for n in "ab"
    ]
    for chosen, numbers in product(product([0, 1], repeat=6), product(["", *"01234"], repeat=2)):
        facts = {fact for fact, has in zip(optional, chosen, strict=True) if has} | {
            (n, "", "", "node") for n in "ab"
        }
        yield naive.World(
            facts | {(n, "u", number, "number") for n, number in zip("ab", numbers, strict=True) if number}
        )


WORLDS = list(every_tiny_world())


def obeys(world, rule):
    return all(world.holds(literal, binding) for binding in world.matches(rule.body) for literal in rule.head)


def pattern(rule):
    return [literal for literal in rule.body if isinstance(literal, Edge | Label)]


@st.composite
def tiny_rules(draw, only_paper):
    def literals(terms):
        attribute = st.builds(Attribute, terms, st.just("u"))
        equality = st.builds(Comparison, attribute, st.just("="), st.sampled_from([ONE, TWO]) | attribute)
        return (
            st.builds(Edge, st.just("p"), terms, terms)
            | st.builds(Label, st.just("A"), terms)
            | attribute
            | equality
        )

    body = draw(st.lists(literals(st.sampled_from([X, Y])), min_size=1, max_size=2))
    bound = st.sampled_from(list(variables_of(*body)))
    heads = literals(bound) | st.just(Contradiction())
    if not only_paper:
        ordering = st.builds(
            Comparison,
            st.builds(Attribute, bound, st.just("u")),
            st.sampled_from(["<", ">=", "!="]),
            st.sampled_from([ONE, TWO]),
        )
        body += draw(
            st.lists(
                st.builds(Different, bound, bound) | st.builds(Same, bound, bound) | ordering, max_size=1
            )
        )
        heads |= st.builds(Same, bound, bound)
    return Rule((draw(heads),), tuple(body))


def may_be_unknown(rules):
    """Only `!=`, comparisons and keys excuse that answer."""
    return any(
        isinstance(literal, Different | Same) or (isinstance(literal, Comparison) and literal.operator != "=")
        for rule in rules
        for literal in rule.head + rule.body
    )


def assert_mostly_decided(answers):
    assert {True, False} <= set(answers)
    assert answers.count(None) <= len(answers) / 5


@pytest.mark.parametrize("only_paper", [True, False])
def test_implication_agrees_with_brute_force(only_paper):
    hard_answers = []

    @scaled(45)
    @given(st.lists(tiny_rules(only_paper), min_size=2, max_size=4))
    def check(drawn):
        rule, *rules = drawn
        # No rule creates nodes, so if any graph is a counter-example, one on the body's two nodes is.
        expected = not any(
            not obeys(world, rule) and all(obeys(world, other) for other in rules) for world in WORLDS
        )

        answer = hb.implies(rules, rule)

        if may_be_unknown(drawn):
            hard_answers.append(answer)
        assert answer is expected or (answer is None and may_be_unknown(drawn))

    check()
    if not only_paper:
        assert_mostly_decided(hard_answers)


@pytest.mark.parametrize("only_paper", [True, False])
def test_satisfiability_agrees_with_brute_force(only_paper):
    hard_answers = []

    @scaled(45)
    @given(st.lists(tiny_rules(only_paper), min_size=1, max_size=4))
    @example(parse_program("?x.u = 1 :- A(?x).  false :- A(?x), ?x.u < 2."))
    def check(drawn):
        result = hb.check_rules(drawn)

        rules = [rule for rule in drawn if rule not in result.forbidden]
        models = [world for world in WORLDS if all(obeys(world, rule) for rule in rules)]
        if may_be_unknown(rules):
            hard_answers.append(result.satisfiable)
        else:
            assert result.satisfiable is not None
            if not all(any(world.matches(pattern(rule)) for world in models) for rule in rules):
                assert result.satisfiable is False
        if any(all(world.matches(pattern(rule)) for rule in rules) for world in models):
            assert result.satisfiable is not False
        if result.satisfiable is False:
            assert hb.check_rules(result.clash).satisfiable is False
            for fewer in combinations(result.clash, len(result.clash) - 1):
                assert hb.check_rules(list(fewer)).satisfiable is not False

    check()
    if not only_paper:
        assert_mostly_decided(hard_answers)


@scaled(45)
@given(strategies.property_graphs, st.lists(strategies.association_rules(predictors=False), max_size=4))
def test_a_cover_gives_the_same_result(facts, rules):
    single_valued = {(*row[:2], row[2] if row[3] in ("edge", "label") else ""): row for row in sorted(facts)}
    graph = naive.graph_of(set(single_valued.values()))

    kept = hb.minimize(rules + rules)

    full, reduced = hb.deduce(graph, rules), hb.deduce(graph, kept)
    assert len(kept) <= len(rules)
    assert full.has_conflicts or plain_rows(full.facts) == plain_rows(reduced.facts)


@pytest.mark.parametrize(
    ("rules", "rule", "expected"),
    [
        ("p(?x, ?z) :- p(?x, ?y), p(?y, ?z).", "p(?a, ?d) :- p(?a, ?b), p(?b, ?c), p(?c, ?d).", True),
        ("q(?x, ?y) :- p(?x, ?y), ?x != ?y.", "q(?x, ?y) :- p(?x, ?y), A(?x), ?x != ?y.", True),
        ("q(?x, ?y) :- p(?x, ?y), ?x != ?y.", "q(?x, ?y) :- p(?x, ?y).", None),
        ("A(?x) :- ?x.age > 17.", "A(?x) :- ?x.age >= 21.", True),
        ("A(?x) :- ?x.age > 21.", "A(?x) :- ?x.age >= 21.", False),
        ("A(?x) :- *(?x, ?y).", "A(?x) :- p(?x, ?y).", True),
        ("A(?x) :- p(?x, ?y).", "A(?x) :- *(?x, ?y).", False),
        ("A(?x) :- p(?x, ?y).", "A(?x) :- predicts(m, p(?x, ?y)).", False),
        ("p(?x, ?y) :- q(?x, ?y).", "predicts(m, p(?x, ?y)) :- q(?x, ?y).", False),
        ("?x = ?y :- ?x.id = ?y.id.", "?x = ?y :- A(?x), A(?y), ?y.id = ?x.id.", True),
        ("A(?x) :- B(?x).", "C(?x) :- ?x.u = 1, ?x.u = 2.", True),
    ],
)
def test_implication_by_example(rules, rule, expected):
    assert hb.implies(rules, rule) is expected


@pytest.mark.parametrize(
    "rules", ["?x = ?y :- ceo(?c, ?x), ceo(?c, ?y).", "false :- ceo(?c, ?x), ceo(?c, ?y), ?x != ?y."]
)
def test_a_single_valued_relation_is_satisfiable(rules):
    assert hb.check_rules(rules).satisfiable is True
