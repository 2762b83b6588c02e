from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.checking.proposals import equalities
from tests import naive, strategies
from tests.profiles import scaled


def names(facts, **options):
    return {rule.name for rule in hb.constraints(naive.graph_of(facts), **options)}


def values(attribute, texts, kind="text"):
    return {(f"n{number}", attribute, str(text), kind) for number, text in enumerate(texts)}


def naive_counts(world, rule, unit):
    """(exceptions, cases), from the rule's matches alone."""
    matches = world.matches(rule.body)
    broken = [binding for binding in matches if not world.holds(rule.head[0], binding)]
    x, last = rule.variables[0], rule.variables[-1]
    if unit in ("subject", "object"):
        return len({b[last] for b in broken}), len({b[last] for b in matches})
    if unit == "node":
        owners = {node for node, name in world.classes if name == rule.body[0].left.name}
        return len({b[x] for b in broken}), len(owners)
    if rule.name.endswith(("both ways", "no loops")):
        return len(broken), sum(relation == rule.body[0].relation for _, relation, _ in world.edges)
    return len(broken), len(matches)


@scaled(60)
@given(strategies.property_graphs)
def test_counts_are_those_of_the_rules_own_matches(facts):
    found = hb.constraints(naive.graph_of(facts), min_confidence=0.5, min_support=1, threads=1)

    for rule, (exceptions, cases, unit) in zip(
        found, found.measures["exceptions", "cases", "unit"].rows(), strict=True
    ):
        assert (exceptions, cases) == naive_counts(naive.World(facts), rule, unit), rule
        assert rule.confidence == pytest.approx(1 - exceptions / cases, abs=1e-4)


@scaled(50)
@given(strategies.edge_graphs)
def test_every_single_valued_relation_is_found(facts):
    found = hb.constraints(naive.graph_of(facts), min_confidence=1, min_support=1, threads=1)

    uses = Counter((relation, subject) for subject, relation, _, _ in facts)
    expected = {relation for relation, _ in uses} - {relation for (relation, _), n in uses.items() if n > 1}
    assert {rule.body[0].relation for rule in found if "one object" in rule.name} == expected


def test_the_example_has_exceptions_where_mistakes_were_put_in():
    table = hb.constraints(hb.example_graph()).to_frame()

    assert dict(table.filter(table["exceptions"] > 0)["name", "exceptions"].rows()) == {
        "livesIn: one object for each subject": 3,
        "reportsTo: never both ways": 2,
        "worksOn: one object for each subject": 1,
        "worksOn: the object is of type Project": 1,
    }
    assert "email: a key" in table["name"]


def test_what_is_trivial_or_implied_is_not_proposed():
    chain = naive.edge_facts((f"n{n}", "next", f"n{n + 1}") for n in range(30))
    two_sided = naive.edge_facts((f"n{n}", "likes", f"t{n % 2 + m}") for n in range(31) for m in (0, 2))
    on_every_node = {(node, "type", "Thing", "label") for node in naive.World(chain | two_sided).nodes}

    assert names(chain | two_sided | on_every_node | values("planet", ["Earth"] * 31)) == {
        "next: one object for each subject",
        "next: one subject for each object",
        "next: never both ways",
    }


def test_the_narrowest_type_is_proposed():
    edges = naive.edge_facts((f"n{n}", "in", f"c{m}") for n in range(20) for m in range(2))
    labels = {(f"c{m}", "type", "City", "label") for m in range(2)}
    labels |= {(f"c{m}", "type", "Area", "label") for m in range(3)}

    assert names(edges | labels) == {"in: the object is of type City"}


def test_keys_are_identifiers_and_not_dates_or_measurements():
    facts = values("id", range(1, 31), "number") | values("code", [f"c{n}" for n in range(30)])
    facts |= values("weight", [n + 0.5 for n in range(30)], "number")
    facts |= values("population", [n**3 for n in range(30)], "number")
    facts |= values("born", [f"1990-01-{n + 1:02}" for n in range(30)])

    assert names(facts) == {"id: a key", "code: a key"}


def test_a_placeholder_is_left_out_of_a_key():
    graph = naive.graph_of(values("code", ["none"] * 12 + [f"c{n}" for n in range(30)]))

    [key] = hb.constraints(graph)

    assert str(key).endswith('?x = ?y :- ?x.code = ?y.code, ?x.code != "none".')
    assert hb.check(graph, [key]).is_empty()


def test_attributes_that_agree_only_under_a_label():
    facts = values("country", [f"C{n % 5}" for n in range(40)])
    for label, holders in (("Country", [f"C{n}" for n in range(5)]), ("Zone", ["Z0", "Z1"])):
        facts |= {row for h in holders for row in [(h, "type", label, "label"), (h, "code", h, "text")]}
        facts |= naive.edge_facts((holders[n % len(holders)], "contains", f"n{n}") for n in range(40))

    [rule] = hb.constraints(naive.graph_of(facts))

    assert str(rule).endswith("?x.code = ?y.country :- contains(?x, ?y), Country(?x), ?x.code, ?y.country.")


@pytest.mark.parametrize("file", ["company.rules", "company.csv"])
def test_the_file_is_read_by_check_and_deduce(hornbeam, tmp_path, file):
    edges, nodes = copy_example(tmp_path)
    path = tmp_path / "out" / file
    path.parent.mkdir()

    assert hornbeam("constraints", edges, "--nodes", nodes, "-o", path).status == 0

    assert list(hb.read_rules(path)) == list(hb.constraints(hb.example_graph(), threads=1))
    for command in ("check", "deduce"):
        outcome = hornbeam(command, edges, "--nodes", nodes, "--rules", path)
        assert outcome.status == 1
        assert "reportsTo: never both ways" in outcome.out + outcome.err


def test_a_slice_keeps_its_comments():
    found = hb.constraints(hb.example_graph())
    position = [rule.name for rule in found].index("livesIn: one object for each subject")

    assert f"# 3 exceptions among 209 subjects.\n{found[position]}\n" in found[position:].to_text()


def test_an_empty_result_names_the_thresholds_and_bad_ones_are_refused(hornbeam, tmp_path):
    (graph := tmp_path / "graph.tsv").write_text("a\tp\tb\n")

    assert "--min-support 20" in hornbeam("constraints", graph, "-o", tmp_path / "none.rules").err
    assert len(hb.read_rules(tmp_path / "none.rules")) == 0
    assert hornbeam("constraints", graph, "--min-confidence", "2").status == 2
    assert hornbeam("constraints", graph, "-o", graph).status == 2


def test_the_screen_for_equal_attributes_loses_none(monkeypatch):
    random = np.random.default_rng(0)
    facts = {(f"n{k}", "next", f"n{k + 100}", "edge") for k in range(100)}
    facts |= {(f"n{k}", "type", "AB"[k < 40], "label") for k in range(200)}
    for k in range(200):
        noise = {f"a{n}": random.integers(n + 1) for n in range(6)}
        own = {"all": k % 100, "some": k % 100 if k % 100 < 40 else -k}
        facts |= {(f"n{k}", name, str(value), "number") for name, value in (noise | own).items()}
    screened = names(facts)

    monkeypatch.setattr(
        equalities, "_promising", lambda graph, *_: np.ones([len(graph.attributes)] * 2, bool)
    )

    assert screened == names(facts)
    assert sum("is the object's" in name for name in screened) == 4
