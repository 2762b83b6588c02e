from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.rules.syntax import Comparison, Edge, Label, Rule, Variable
from tests import naive, strategies
from tests.measures.naive_facts import fact_measures
from tests.profiles import scaled


def test_the_worked_example_of_zupanc_and_davis(cases):
    scored = hb.score(cases / "input/politicians.tsv", "isPoliticianOf(?x, ?y) :- livesIn(?x, ?y).")

    row = scored.measures.row(0, named=True)
    assert row["rc_confidence"] == pytest.approx(41 / 108)
    assert (row["cwa_confidence"], row["pca_confidence"], row["head_coverage"]) == (1 / 3, 1, 1 / 3)


@scaled(250)
@given(
    strategies.property_graphs,
    st.lists(strategies.edge_rules(), max_size=3),
    st.sampled_from(["rule", "pca"]),
)
def test_any_rule_is_measured_as_the_definitions_say(facts, rules, beta):
    scored = hb.score(naive.graph_of(facts), rules, beta=beta)

    for rule, row in zip(rules, scored.measures.iter_rows(named=True), strict=True):
        assert row == pytest.approx(naive.measures(naive.World(facts), rule, beta))


@scaled(60)
@given(strategies.property_graphs, strategies.bodies(), st.sampled_from(["rule", "pca"]), st.data())
def test_labels_and_values_are_measured_as_heads(facts, body, beta, data):
    bound = strategies.bound_terms(body)
    sides = strategies.attributes(bound)
    values = st.builds(Comparison, sides, st.just("="), sides | strategies.values)
    rule = Rule((data.draw(st.builds(Label, strategies.labels, bound) | values),), body)

    row = hb.score(naive.graph_of(facts), [rule], beta=beta).measures.row(0, named=True)

    assert row == pytest.approx(fact_measures(naive.World(facts), rule, beta))


@pytest.mark.parametrize("seed", range(6))
def test_paths_through_hubs_are_counted_exactly(seed):
    random = np.random.default_rng(seed)
    triples = {
        (f"n{s}", relation, f"n{o}")
        for relation, skew in zip("pqr", (1.2, 1.5, 2.5), strict=True)
        for s, o in zip(random.integers(0, 300, 900), random.zipf(skew, 900) % 300, strict=True)
    }
    facts = naive.edge_facts(triples)
    steps = {}
    for s, r, o in triples:
        steps.setdefault((r, False, s), set()).add(o)
        steps.setdefault((r, True, o), set()).add(s)
    rules, predictions = [], []
    for length in (2, 2, 2, 2, 2, 3, 3, 4):
        path = [(str(random.choice(list("pqr"))), bool(random.integers(2))) for _ in range(length)]
        names = [Variable(f"v{n}") for n in range(length + 1)]
        body = [
            Edge(r, *ends[:: -1 if back else 1])
            for (r, back), ends in zip(path, pairwise(names), strict=True)
        ]
        ends = (names[0], names[-1])[:: random.choice([1, -1])]
        rules.append(Rule((Edge(str(random.choice(list("pqr"))), *ends),), tuple(body)))
        reach = {f"n{n}": {f"n{n}"} for n in range(300)}
        for step in path:
            reach = {x: set().union(*(steps.get((*step, z), ()) for z in here)) for x, here in reach.items()}
        predictions.append({(x, y) if ends[0] == names[0] else (y, x) for x in reach for y in reach[x]})

    scored = hb.score(naive.graph_of(facts), rules)

    for rule, predicted, row in zip(rules, predictions, scored.measures.iter_rows(named=True), strict=True):
        assert row == pytest.approx(naive.measures(naive.World(facts), rule, predicted=predicted))


def test_rules_without_a_confidence_keep_their_row_and_a_typo_gets_a_warning(cases, caplog):
    rules = "false :- livesIn(?x, ?x).  diedIn(?x, ?y) :- livesin(?x, ?y).  diedIn(?x, Paris)."

    scored = hb.score(cases / "input/politicians.tsv", rules)

    assert scored.measures["support"].to_list() == [None, 0, None]
    assert 'no relation "livesin". Did you mean "livesIn"?' in caplog.text
    assert "2 rules left without measures" in caplog.text
