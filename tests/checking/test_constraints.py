from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.checking.proposals import equalities
from hornbeam.rules.syntax import Attribute, Contradiction, Label, parts_in
from tests import naive, strategies
from tests.deduction.naive_strata import Model
from tests.profiles import scaled


def names(facts, **options):
    return {rule.name for rule in hb.constraints(naive.graph_of(facts), **options)}


def values(attribute, texts, kind="text"):
    return {(f"n{number}", attribute, str(text), kind) for number, text in enumerate(texts)}


def naive_counts(world, rule, unit):
    """(exceptions, cases), from the rule's matches alone."""
    matches = list(world.matches(rule.body, {}, set()))
    head, x, last = rule.head[0], rule.variables[0], rule.variables[-1]
    broken = [b for b in matches if isinstance(head, Contradiction) or not world.holds(head, b, set())]
    if unit in ("subject", "object"):
        return len({b[last] for b in broken}), len({b[last] for b in matches})
    if unit == "node":
        # Its cases are the nodes in scope, which for a rule about an attribute's values have that attribute.
        scope = [literal for literal in rule.body if isinstance(literal, Label) and literal.node == x]
        scope += [part for part in parts_in(rule.body) if isinstance(part, Attribute) and part.node == x]
        return len({b[x] for b in broken}), len(list(world.matches(scope, {}, set())))
    if unit == "repeat":
        pairs = [(b[x], *(world.values(k.left, b, set())[0] for k in (rule.body[-3], head))) for b in matches]
        groups = Counter(pair[1:] for pair in set(pairs))
        commonest = {
            first: max(n for (other, _), n in groups.items() if other == first) for first, _ in groups
        }
        return groups.total() - sum(commonest.values()), groups.total() - len(commonest)
    if rule.name.endswith(("both ways", "to itself")):
        return len(broken), sum(fact[1] == rule.body[0].relation for fact in world.facts)
    if rule.name.endswith("edge back"):
        return tuple(sum(b[x] != b[last] for b in found) for found in (broken, matches))
    return len(broken), len(matches)


@scaled(60)
@given(strategies.property_graphs)
def test_counts_are_those_of_the_rules_own_matches(facts):
    found = hb.constraints(naive.graph_of(facts), min_confidence=0.5, min_support=1, threads=1)

    for rule, (exceptions, cases, unit) in zip(
        found, found.measures["exceptions", "cases", "unit"].rows(), strict=True
    ):
        assert (exceptions, cases) == naive_counts(Model(facts), rule, unit), rule
        assert rule.confidence == pytest.approx(1 - exceptions / cases, abs=1e-4)


@scaled(50)
@given(strategies.edge_graphs)
def test_every_single_valued_relation_is_found(facts):
    found = hb.constraints(naive.graph_of(facts), min_confidence=1, min_support=1, threads=1)

    uses = Counter((relation, subject) for subject, relation, _, _ in facts)
    expected = {relation for relation, _ in uses} - {relation for (relation, _), n in uses.items() if n > 1}
    assert {rule.body[0].relation for rule in found if "one node to two" in rule.name} == expected


def test_the_example_has_exceptions_where_mistakes_were_put_in():
    table = hb.constraints(hb.example_graph()).to_frame()

    assert dict(table.filter(table["exceptions"] > 0)["name", "exceptions"].rows()) == {
        "livesIn never leads from one node to two": 3,
        "reportsTo never runs both ways": 2,
        "worksOn never leads from one node to two": 1,
        "worksOn always leads to a Project": 1,
    }
    assert "no Person shares its email with another" in table["name"]


def test_what_is_trivial_or_implied_is_not_proposed():
    chain = naive.edge_facts((f"n{n}", "next", f"n{n + 1}") for n in range(30))
    two_sided = naive.edge_facts((f"n{n}", "likes", f"t{n % 2 + m}") for n in range(31) for m in (0, 2))
    on_every_node = {(node, "type", "Thing", "label") for node in naive.World(chain | two_sided).nodes}

    assert names(chain | two_sided | on_every_node | values("planet", ["Earth"] * 31)) == {
        "next never leads from one node to two",
        "next never leads from two nodes to one",
        "next never runs both ways",
        "every Thing has at most 2 likes edges from it",
    }


def test_the_narrowest_type_is_proposed():
    edges = naive.edge_facts((f"n{n}", "in", f"c{m}") for n in range(20) for m in range(2))
    labels = {(f"c{m}", "type", "City", "label") for m in range(2)}
    labels |= {(f"c{m}", "type", "Area", "label") for m in range(3)}

    assert names(edges | labels) == {"in always leads to a City"}


def test_keys_are_identifiers_and_not_dates_or_measurements():
    facts = values("id", range(1, 31), "number") | values("code", [f"c{n}" for n in range(30)])
    facts |= values("weight", [n + 0.5 for n in range(30)], "number")
    facts |= values("population", [n**3 for n in range(30)], "number")
    facts |= values("born", [f"1990-01-{n + 1:02}" for n in range(30)])

    keys = {name for name in names(facts) if "shares" in name}
    assert keys == {"no node shares its id with another", "no node shares its code with another"}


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

    [rule] = (rule for rule in hb.constraints(naive.graph_of(facts)) if rule.name.startswith("along"))

    assert str(rule).endswith("?x.code = ?y.country :- contains(?x, ?y), Country(?x), ?x.code, ?y.country.")


@pytest.mark.parametrize("file", ["company.rules", "company.csv"])
def test_the_file_is_read_by_check_and_deduce(hornbeam, tmp_path, file):
    edges, nodes, _ = copy_example(tmp_path)
    path = tmp_path / "out" / file
    path.parent.mkdir()

    assert hornbeam("constraints", edges, "--nodes", nodes, "-o", path).status == 0

    assert list(hb.read_rules(path)) == list(hb.constraints(hb.example_graph(), threads=1))
    for command in ("check", "deduce"):
        outcome = hornbeam(command, edges, "--nodes", nodes, "--rules", path)
        assert outcome.status == 1
        assert "reportsTo never runs both ways" in outcome.out + outcome.err


def test_a_slice_keeps_its_comments():
    found = hb.constraints(hb.example_graph())
    position = [rule.name for rule in found].index("livesIn never leads from one node to two")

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
    assert sum("is the end's" in name for name in screened) == 4


def shop():
    """Orders and customers, with one mistake of each kind, all at the order o0."""
    random = np.random.default_rng(0)
    facts = {(f"c{k}", "type", "Customer", "label") for k in range(40)}
    facts |= {(f"c{k}", "code", f"AB-{k:03}", "text") for k in range(40)}
    for k in range(200):
        town, day = int(random.integers(20)), int(random.integers(1, 20))
        texts = {"code": f"AB-{k:03}", "status": ["open", "paid"][k % 2], "town": f"town {town}"}
        texts |= {
            "land": f"land {town % 15}",
            "placed": f"2020-01-{day:02}",
            "sent": f"2020-01-{day + k % 3:02}",
        }
        texts |= {"note": "a b" * (1 + k % 50)}
        weight = int(random.integers(1, 90))
        if k == 0:
            texts |= {
                "code": "AB000",
                "status": "Open",
                "land": f"land {(town + 1) % 15}",
                "sent": "2019-01-01",
            }
            del texts["note"]
            weight = 9000
        facts |= {(f"o{k}", name, text, "text") for name, text in texts.items()}
        facts |= {(f"o{k}", "type", "Order", "label"), (f"o{k}", "weight", str(weight), "number")}
        facts |= naive.edge_facts([(f"o{k}", "twin", f"o{k ^ 1}")] * (k != 1))
        facts |= naive.edge_facts(
            [(f"o{k}", "buyer", f"c{k % 40}"), (f"c{k % 40}", "bought", f"o{k}")] * (k != 0)
        )
    return naive.graph_of(facts)


def test_each_kind_of_proposal_finds_its_mistake_and_nothing_else():
    found = hb.constraints(graph := shop())

    violations = hb.check(graph, found, blame=False)

    assert {
        "every Order has a note",
        "every Order has at least one buyer edge from it",
        "every twin edge has a twin edge back",
        "no Order has its placed after its sent",
        "the code of every Order is written like AB-100",
        "the status of every Order is open or paid",
        "the town of every Order determines its land",
        "the weight of every Order is from 0 to 140",
    } <= set(violations["rule"])
    assert all({"o0", "o1", "c0"} & set(row) for row in violations.rows())
    assert {"every buyer edge has a bought edge back", "no Order shares its code with another"} <= {
        k.name for k in found
    }


def test_the_proposals_for_air_routes_are_broken_only_by_its_faults(shared):
    graph = hb.read(shared / "data/air-routes/edges.csv.gz", nodes=shared / "data/air-routes/nodes.csv.gz")

    found = hb.constraints(graph)

    assert {
        "every airport has exactly one contains edge from a country",
        "every airport has exactly one contains edge from a continent",
        "the region of every airport determines its country",
        "the lat of every airport is from -90 to 90",
        "the lon of every airport is from -180 to 180",
    } <= {rule.name for rule in found}
    assert dict(hb.check(graph, found, blame=False)["rule"].value_counts().rows()) == {
        "no airport shares its icao with another": 2,
        "the dist of a route edge is the same both ways": 9,
    }


@pytest.mark.parametrize(("hubs", "is_proposed"), [(1, True), (3, False)])
def test_several_hubs_show_that_a_relation_has_many_ends(hubs, is_proposed):
    edges = [(f"box{n}", "feeds", f"zone{n}") for n in range(100)]
    edges += [(f"fan{n % hubs}", "feeds", f"box{n}") for n in range(100)]

    names = [rule.name for rule in hb.constraints(edges)]

    assert ("feeds never leads from one node to two" in names) == is_proposed
