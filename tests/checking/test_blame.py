from itertools import groupby

import polars as pl
import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.checking import blame
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.values import Value
from hornbeam.judging import features
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label
from tests import naive, strategies
from tests.profiles import scaled


def involved(facts, world, rule, binding):
    """The stored facts behind the body, and those that stand where the head fails."""

    def values(attribute):
        return {
            f for f in facts if f[:2] == (attribute.node, attribute.name) and f[3] not in ("edge", "label")
        }

    found = set()
    for literal in (filled(literal, binding) for literal in rule.body):
        if isinstance(literal, Edge):
            ends = literal.subject, literal.object, "edge"
            found |= {f for f in facts if (f[0], *f[2:]) == ends and literal.relation in (None, f[1])}
        elif isinstance(literal, Label) and literal.label:
            found.add((literal.node, "type", literal.label, "label"))
        elif isinstance(literal, Attribute):
            found |= values(literal)
        elif isinstance(literal, Comparison):
            right = literal.right
            ours, theirs = values(literal.left), set() if isinstance(right, Value) else values(right)
            equal = {f[2:] for f in ours} & (
                {right[::-1]} if isinstance(right, Value) else {f[2:] for f in theirs}
            )
            found |= {f for f in ours | theirs if literal.operator != "=" or f[2:] in equal}
    for literal in (filled(literal, binding) for literal in rule.head if not world.holds(literal, binding)):
        if isinstance(literal, Label):
            found |= {f for f in facts if (f[0], f[3]) == (literal.node, "label")}
        elif isinstance(literal, Comparison):
            found |= values(literal.left) | (
                set() if isinstance(literal.right, Value) else values(literal.right)
            )
    return found


def missing(rule, binding):
    """The one edge or label that the head asks for."""
    match [filled(literal, binding) for literal in rule.head]:
        case [Edge(relation, subject, target)]:
            return {(subject, relation, target, "edge")}
        case [Label(label, node)]:
            return {(node, "type", label, "label")}
    return set()


@scaled(50)
@given(strategies.property_graphs, strategies.association_rules(predictors=False))
def test_the_blamed_fact_takes_part_in_its_violation(facts, rule):
    graph, world = naive.graph_of(facts), naive.World(facts)

    found = hb.check(graph, [rule], threads=1)

    plain = hb.check(graph, [rule], blame=False, threads=1)
    assert (
        found.drop(*blame.BLAME.names(), "reason", "replacement", "decision", "id")
        .sort(plain.columns)
        .equals(plain)
    )
    for row in found.iter_rows(named=True):
        binding = {v: row[f"?{v.name}"] for v in rule.variables}
        suspects = involved(facts, world, rule, binding)
        if any(fact[3] not in ("edge", "label") for fact in suspects):  # A label then only scopes the rule.
            scopes = {literal.label for literal in rule.body if isinstance(literal, Label)}
            suspects = {fact for fact in suspects if fact[3] != "label" or fact[2] not in scopes}
        absent = missing(rule, binding)
        blamed = tuple(row[name] for name in FACT_COLUMNS)
        assert blamed in {"remove": suspects, "add": absent, None: {(None,) * 4}}[row["action"]]
        assert (row["action"] is None) == (not suspects | absent)
        assert (row["next_support"] is not None) == (len(suspects | absent) > 1)


def teams(people=120):
    """People live where their team is based, and have its office's postcode."""
    facts = set()
    for number in range(people):
        person, team, city = f"p{number}", f"t{number % 12}", f"c{number % 12 // 2}"
        facts |= naive.edge_facts([(person, "in", team), (team, "at", city), (person, "home", city)])
        facts |= {(person, "type", "Person", "label"), (team, "type", "Team", "label")}
        facts |= {(node, "zip", f"z{number % 12}", "text") for node in (person, team)}
    return facts


@pytest.mark.parametrize(
    ("wrong", "replaced"),
    [
        (("p6", "home", "c0", "edge"), None),
        (("p6", "home", "c5", "edge"), None),
        (("p6", "in", "p7", "edge"), ("p6", "in", "t6", "edge")),
        (("t3", "type", "Person", "label"), ("t3", "type", "Team", "label")),
        (("p6", "zip", "z1", "text"), ("p6", "zip", "z6", "text")),
        (("t3", "zip", "z1", "text"), ("t3", "zip", "z3", "text")),
    ],
)
def test_a_planted_mistake_is_the_only_fact_blamed(wrong, replaced):
    graph = naive.graph_of(teams() - {replaced} | {wrong})

    found = hb.check(graph, hb.constraints(naive.graph_of(teams())))

    assert set(found[list(FACT_COLUMNS)].rows()) == {wrong}


@pytest.mark.parametrize(
    ("prefix", "rules", "expected"),
    [
        ("cont-", "cont", {("AS", "contains", "AU0"), ("SA", "contains", "MV0"), ("AS", "contains", "NZ0")}),
        ("hub-", "hub", {(f"o0_{number}", "shipCountry", "69004") for number in range(5)}),
        ("", "lat", {("A", "lat", "95")}),
    ],
)
def test_what_only_groups_or_scopes_a_violation_is_not_blamed(case, prefix, rules, expected):
    case("blame")

    found = hb.check(hb.read(f"{prefix}e.csv", nodes=f"{prefix}n.csv"), hb.read_rules(f"{rules}.rules"))

    blamed = found["subject", "relation", "object"].rows()
    assert set(blamed) == expected
    assert len(list(groupby(blamed))) == len(expected)


def test_a_missing_fact_can_be_the_cause():
    gone = ("p6", "home", "c3", "edge")

    found = hb.check(naive.graph_of(teams() - {gone}), "home(?p, ?c) :- in(?p, ?t), at(?t, ?c).")

    assert found[*FACT_COLUMNS, "action"].rows() == [(*gone, "add")]


def test_blame_is_the_same_on_any_thread_count_and_in_parts(monkeypatch):
    graph = hb.example_graph()
    rules = [*hb.constraints(graph), "false :- knows(?x, ?y), speaks(?x, German)."]
    alone = hb.check(graph, rules, threads=1)

    monkeypatch.setattr(features, "_AT_ONCE", 70)

    assert len(alone) > 30
    assert hb.check(graph, rules, threads=3).equals(alone)


def test_nothing_is_learned_without_violations(monkeypatch, caplog):
    monkeypatch.delattr(blame, "log_odds")

    found = hb.check(hb.example_graph(), "false :- pairsWith(?x, ?x).")

    assert found.is_empty()
    added = "support next_support tied_with action score reason replacement decision id"
    assert found.columns == ["rule", *FACT_COLUMNS, *added.split()]
    assert caplog.text == ""


def test_the_command_names_the_fact_unless_told_not_to(hornbeam, tmp_path):
    edges, nodes, _ = copy_example(tmp_path)
    (rules := tmp_path / "types.rules").write_text("Project(?y) :- worksOn(?x, ?y).")
    command = "check", edges, "--nodes", nodes, "--rules", rules

    blamed, plain = hornbeam(*command), hornbeam(*command, "--no-blame")

    assert blamed.status == plain.status == 1
    table = pl.read_csv(blamed.out.encode(), separator="\t")
    assert table[list(FACT_COLUMNS)].rows() == [("Mina_Birch", "worksOn", "Lisbon", "edge")]
    assert plain.out.splitlines()[0] == "rule\t?y\t?x"
