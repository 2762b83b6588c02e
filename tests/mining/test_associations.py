from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.mining.associations import samples
from hornbeam.mining.associations.ladders import index_ladders, reaching, rung_counts
from hornbeam.rules.syntax import Edge, title_of
from tests import naive, strategies
from tests.measures.naive_facts import fact_measures
from tests.profiles import scaled

PLANTED = [
    "Adult(?x) :- ?x.age >= 18.",
    "Indebted(?x) :- ?x.budget < ?x.spent.",
    "Mentor(?x) :- coaches(?x, ?y).",
    'Veteran(?x) :- ?x.joined <= "2004-01-01".',
    '?x.currency = "EUR" :- ?x.country = "FR".',
    '?x.badge = "gold" :- Mentor(?x), ?x.country = "US".',
    "?x.floor = ?y.level :- sitsIn(?x, ?y).",
    "?x.boss = ?y.boss :- ?x.team = ?y.team, ?x != ?y.",
    "trusts(?x, ?y) :- knows(?x, ?y), Mentor(?y).",
    "visits(?x, ?y) :- knows(?x, ?y), ?x.country = ?y.country.",
    "envies(?x, ?y) :- knows(?x, ?y), ?x.age > ?y.age.",
    "meets(?x, ?y) :- coaches(?x, ?z), knows(?z, ?y), ?z.age <= 30.",
    "owns(?x, ?y) :- ?x.desk = ?y.number.",
]


def planted_facts():
    random, people, facts = Random(0), [f"p{n}" for n in range(300)], set()

    def add(node, **values):
        facts.update((node, a, str(v), "text" if isinstance(v, str) else "number") for a, v in values.items())

    def link(relation, pairs):
        facts.update((x, relation, y, "edge") for x, y in pairs)

    age = {x: random.randrange(5, 60) for x in people}
    country = {x: random.choice(["FR", "US", "JP"]) for x in people}
    knows = [(x, y) for x in people for y in random.sample(people, 4) if x != y]
    coaches = [(x, y) for x in people[:100] for y in random.sample(people, 2) if x != y]
    mentors = {x for x, _ in coaches}
    for n, x in enumerate(people):
        budget, spent = random.randrange(1000, 1020), random.randrange(1000, 1020)
        year, team, room = random.randrange(2000, 2012), random.randrange(40), random.randrange(30)
        add(x, age=age[x], budget=budget, spent=spent, joined=f"{year}-01-01", country=country[x])
        add(x, team=f"t{team}", boss=f"b{team // 2}", floor=f"f{room % 10}", desk=f"d{n}")
        add(x, currency="EUR" if country[x] == "FR" else random.choice(["USD", "JPY"]))
        add(x, badge="gold" if x in mentors and country[x] == "US" else random.choice(["red", "blue"]))
        add(f"room{room}", level=f"f{room % 10}")
        add(f"desk{n}", number=f"d{n}")
        link("sitsIn", [(x, f"room{room}")])
        link("owns", [(x, f"desk{n}")])
        labels = {"Person": True, "Adult": age[x] >= 18, "Indebted": budget < spent}
        labels |= {"Mentor": x in mentors, "Veteran": year <= 2004}
        facts.update((x, "type", label, "label") for label, holds in labels.items() if holds)
    link("knows", knows)
    link("coaches", coaches)
    link("trusts", [(x, y) for x, y in knows if y in mentors])
    link("visits", [(x, y) for x, y in knows if country[x] == country[y]])
    link("envies", [(x, y) for x, y in knows if age[x] > age[y]])
    link("meets", [(x, y) for x, z in coaches for w, y in knows if w == z and age[z] <= 30])
    return facts


@pytest.fixture(scope="module")
def graph():
    return naive.graph_of(planted_facts())


@pytest.fixture(scope="module")
def mined(graph):
    return hb.mine(graph, attributes=True, threads=1, min_support=10)


def test_planted_rules_of_each_form_are_found(mined):
    assert set(PLANTED) - set(map(title_of, mined)) == set()


def test_a_planted_rule_has_no_near_copies_and_no_mirror(mined):
    texts = list(map(title_of, mined))

    for head in ("Adult(", "Indebted(", '?x.currency = "EUR"', "?x.floor = ?y"):
        assert sum(text.startswith(head) for text in texts) == 1
    assert not any(text.startswith("?x.level = ?y.floor") for text in texts)


def test_plain_rules_are_kept_as_they_are(graph, mined):
    plain = [rule for rule in mined if all(isinstance(k, Edge) for k in rule.head + rule.body)]

    assert plain == list(hb.mine(graph, min_support=10))


def test_noise_gives_no_rules():
    random, nodes = Random(1), [f"n{n}" for n in range(150)]
    facts = {(x, r, random.choice(nodes), "edge") for x in nodes for r in "ppqq"}
    facts |= {(x, "type", random.choice("ABC"), "label") for x in nodes}
    for name, values in (("u", 3), ("v", 50), ("w", 50)):
        facts |= {(x, name, str(random.randrange(values)), "number") for x in nodes}

    assert not hb.mine(naive.graph_of(facts), attributes=True)


@scaled(10)
@given(
    strategies.property_graphs, st.sets(strategies.value_rows, min_size=5), st.sampled_from(["rule", "pca"])
)
def test_mined_rules_have_the_counts_of_a_naive_count(facts, values, beta):
    world, graph = naive.World(facts | values), naive.graph_of(facts | values)

    mined = hb.mine(graph, attributes=True, exhaustive=True, max_atoms=2, beta=beta)

    assert len(set(map(title_of, mined))) == len(mined)
    for rule, row in zip(mined, mined.measures.to_dicts(), strict=True):
        assert row == pytest.approx(fact_measures(world, rule, beta))
        assert row["support"] >= 2
        assert rule.head[0] not in rule.body


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2)), st.lists(st.integers(-1, 2), min_size=8, max_size=8))
def test_ladders_count_each_prediction_once(matches, heights):
    reached = [(n // 2, 3 * (n % 2) + height) for n, height in enumerate(heights) if height >= 0]
    feet = np.array([0, 0, 0, 3, 3, 3], np.int32)
    ladders = index_ladders(4, *np.array(reached, np.int32).reshape(-1, 2).T, feet)
    predictions, items = np.array(sorted(matches), np.int32).reshape(-1, 2).T.copy()

    counts = rung_counts(ladders, items, predictions, predictions % 2 == 1)

    for rung in range(6):
        holds = [any(i == item and rung <= top < feet[rung] + 3 for i, top in reached) for item in items]
        left = set(predictions[np.array(holds, bool)])
        assert reaching(ladders, items, rung).tolist() == holds
        assert counts[rung].tolist() == [sum(p % 2 == right for p in left) for right in range(2)]


def test_a_sample_finds_the_rule_and_its_counts_stay_exact(graph, monkeypatch):
    monkeypatch.setattr(samples, "MOST_MATCHES", 300)

    mined = hb.mine(graph, attributes=True, relation="visits")

    assert PLANTED[9] in map(title_of, mined)
    assert hb.score(graph, mined) == mined


def test_a_graphs_only_label_is_judged_in_a_closed_world():
    facts = {(f"n{n}", "age", str(n), "number") for n in range(60)}
    facts |= {(f"n{n}", "type", "Adult", "label") for n in range(18, 60)}

    assert PLANTED[0] in map(title_of, hb.mine(naive.graph_of(facts), attributes=True))


def test_threads_and_workers_change_nothing(graph):
    pytest.importorskip("distributed")
    options = {"attributes": True, "relation": ["owns", "floor", "level", "number"], "min_support": 10}
    alone = hb.mine(graph, threads=1, **options)

    assert {PLANTED[6], PLANTED[12]} <= set(map(title_of, alone))
    assert hb.mine(graph, threads=3, **options) == alone
    assert hb.mine(graph, workers=2, **options) == alone


@pytest.mark.parametrize("ending", ["rules", "tsv", "parquet"])
def test_a_saved_file_gives_the_same_rules_and_scores(graph, mined, tmp_path, ending):
    mined.save(path := tmp_path / f"mined.{ending}")

    assert list(map(title_of, hb.read_rules(path))) == list(map(title_of, mined))
    assert hb.score(graph, path) == mined


@pytest.mark.parametrize("attributes", [False, True])
def test_min_new_selects_from_the_full_result(attributes):
    graph = hb.example_graph()
    every = hb.mine(graph, attributes=attributes).to_frame()

    chosen = hb.mine(graph, attributes=attributes, min_new=20).to_frame()

    assert 0 < len(chosen) < len(every)
    assert chosen.equals(every.filter(pl.col("body_size") - pl.col("support") >= 20))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["mine", "--attributes"], 0, "no labels or values for --attributes"),
        (["mine", "--min-support", "1", "--min-new", "999"], 0, "--min-new 999"),
        (["mine", "--min-new", "-1"], 2, "--min-new must be at least 0"),
        (["complete", "--attributes"], 2, "--attributes"),
        (["complete", "--min-new", "1"], 2, "--min-new"),
    ],
)
def test_the_flags_explain_themselves(hornbeam, cases, arguments, status, cause):
    outcome = hornbeam(*arguments, cases / "input/politicians.tsv")

    assert outcome.status == status
    assert cause in outcome.err
