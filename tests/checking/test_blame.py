from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.checking import blame, blame_support
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.values import Value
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


@scaled(80)
@given(strategies.property_graphs, strategies.association_rules(predictors=False))
def test_the_blamed_fact_takes_part_in_its_violation(facts, rule):
    graph, world = naive.graph_of(facts), naive.World(facts)

    found = hb.check(graph, [rule], threads=1)

    assert found.drop(blame.BLAME.names()).equals(hb.check(graph, [rule], blame=False, threads=1))
    for row in found.iter_rows(named=True):
        suspects = involved(facts, world, rule, {v: row[f"?{v.name}"] for v in rule.variables})
        assert tuple(row[name] for name in FACT_COLUMNS) in (suspects or {(None,) * 4})
        assert (row["next_support"] is not None) == (len(suspects) > 1)


@scaled(40)
@given(strategies.edge_graphs)
def test_paths_are_the_naive_ones(facts):
    graph = naive.graph_of(facts)
    arcs, subjects, objects = graph.edges().T
    relations = arcs >> 1
    edges = np.column_stack([2 * relations, subjects, objects])
    steps = [step for r, s, o in edges.tolist() for step in [(r, s, o), (r + 1, o, s)]]

    paths = blame_support._Surroundings(graph, edges)._paths(
        subjects.astype(np.int64), objects.astype(np.int64)
    )

    expected = Counter(
        (row, first * len(graph.adjacency.spans) + second)
        for row, (_, subject, target) in enumerate(edges.tolist())
        for first, start, middle in steps
        for second, end, met in steps
        if (start, end, met) == (subject, target, middle) and middle not in (subject, target)
    )
    assert (
        dict(
            zip(zip(paths.rows, paths.columns >> 3, strict=True), np.round(2**paths.values - 1), strict=True)
        )
        == expected
    )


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


def test_blame_is_the_same_on_any_thread_count_and_in_parts(monkeypatch):
    graph = hb.example_graph()
    rules = [*hb.constraints(graph), "false :- knows(?x, ?y), speaks(?x, German)."]
    alone = hb.check(graph, rules, threads=1)

    monkeypatch.setattr(blame_support, "_FACTS_AT_ONCE", 7)

    assert len(alone) > 30
    assert hb.check(graph, rules, threads=3).equals(alone)


def test_nothing_is_learned_without_violations(monkeypatch, caplog):
    monkeypatch.delattr(blame, "log_odds")

    found = hb.check(hb.example_graph(), "false :- pairsWith(?x, ?x).")

    assert found.is_empty()
    assert found.columns == ["rule", *FACT_COLUMNS, "support", "next_support", "tied_with"]
    assert caplog.text == ""


def test_the_command_names_the_fact_unless_told_not_to(hornbeam, tmp_path):
    edges, nodes = copy_example(tmp_path)
    (rules := tmp_path / "types.rules").write_text("Project(?y) :- worksOn(?x, ?y).")
    command = "check", edges, "--nodes", nodes, "--rules", rules

    blamed, plain = hornbeam(*command), hornbeam(*command, "--no-blame")

    assert blamed.status == plain.status == 1
    table = pl.read_csv(blamed.out.encode(), separator="\t")
    assert table[list(FACT_COLUMNS)].rows() == [("Mina_Birch", "worksOn", "Lisbon", "edge")]
    assert plain.out.splitlines()[0] == "rule\t?y\t?x"
