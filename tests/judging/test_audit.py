import re
from collections import Counter
from itertools import chain, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.names import Names
from hornbeam.graph.properties import MARK
from hornbeam.judging.names import shared_words
from tests.judging.worlds import facts_in, firm, table

# Each wrong fact, with the end to replace and what belongs there.
SWAPS = {
    ("p7", "livesIn", "004", "edge"): ("object", "001"),
    ("t2", "owns", "desk21", "edge"): ("subject", "t9"),
    ("p30", "type", "Lawyer", "label"): ("object", "Engineer"),
    ("p41", "floor", "03", "text"): ("object", "01"),
}
EXTRA = ("p52", "livesIn", "000", "edge")
WRONG = {*SWAPS, EXTRA}


def mended(fact):
    end, name = SWAPS[fact]
    return tuple(name if column == end else cell for column, cell in zip(FACT_COLUMNS, fact, strict=True))


@pytest.fixture(scope="module")
def graph():
    return hb.read(table(firm() - set(map(mended, SWAPS)) | WRONG))


@pytest.fixture(scope="module")
def found(graph):
    return hb.audit(graph, min_score=0, top=30, threads=1)


@pytest.fixture(scope="module")
def model():
    return hb.train(table(firm()), max_length=2, threads=1)


def test_planted_errors_come_first(found):
    assert found.columns == [
        *FACT_COLUMNS,
        *["score", "reason", "action", "replaces", "replacement", "decision", "id"],
    ]
    # The only evidence for who sits at the desk is its wrong owner.
    assert set(facts_in(found[: len(WRONG) + 1])) == WRONG | {("p21", "sitsAt", "desk21", "edge")}
    assert found["score"].is_sorted(descending=True)
    assert found["score"][len(WRONG)] > 0.5 and found["score"][len(WRONG) + 1] < 0.1
    assert found["id"].is_unique().all()
    assert MARK not in found.write_csv()


def test_replacements_name_the_true_fact(found):
    actions = dict(zip(facts_in(found), found["action", "replaces", "replacement"].rows(), strict=True))

    assert {fact: actions[fact] for fact in SWAPS} == {k: ("replace", *swap) for k, swap in SWAPS.items()}
    assert actions[EXTRA] == ("remove", None, None)
    assert "also has livesIn(p52, " in found.filter(subject="p52", relation="livesIn")["reason"][0]


def test_a_clean_graph_has_next_to_no_doubts():
    assert len(hb.audit(table(firm()), min_score=0.5)) <= 1


def test_threads_change_nothing_and_kinds_only_filter(graph, found):
    chosen = hb.audit(graph, kind=["label", "value"], min_score=found["score"][-1] + 1e-12, threads=2)

    assert len(chosen) >= 2
    assert chosen.equals(found.filter(pl.col("kind") != "edge", pl.col("score") > found["score"][-1]))


def test_a_given_model_and_constraints(graph, model):
    found = hb.audit(graph, model=model, constraints="false :- memberOf(p3, ?t).", min_score=0, top=8)

    assert facts_in(found)[0] == ("p3", "memberOf", "t3", "edge")
    assert set(facts_in(found)) > WRONG
    assert found["reason"][0].startswith("It breaks ")


def test_an_embedding_judges_edges(cases):
    edges = hb.read_facts(cases / "model-1/graph.tsv")

    found = hb.audit(edges, model=cases / "model-1/complex.model", min_score=0, top=5)

    assert len(found) == 5
    assert set(facts_in(found)) <= set(facts_in(edges))
    assert found["score"].is_between(0, 1).all()


def test_decided_facts_are_not_raised_again(graph, found, model):
    words = {"p7": "accept", "p52": "accept", "p30": "reject"}
    decisions = found[: len(WRONG) + 1].with_columns(
        decision=pl.col("subject").replace_strict(words, default="")
    )

    again = hb.audit(graph, model=model, decisions=decisions, min_score=0, top=5)

    assert set(facts_in(again)) & WRONG == {fact for fact in WRONG if fact[0] not in words}


@pytest.mark.parametrize("options", [{"top": 0}, {"min_score": 2}, {"kind": "node"}, {"seed": -1}])
def test_bad_options_are_named(graph, options):
    with pytest.raises(hb.HornbeamError, match=next(iter(options))):
        hb.audit(graph, **options)


ODD_GRAPHS = {
    "empty": [],
    "one edge": [("a", "r", "b", "edge")],
    "one loop": [("a", "r", "a", "edge")],
    "bare nodes": [("a", "", "", "node"), ("b", "", "", "node")],
    "one label": [("a", "type", "A", "label")],
    "labels": [(f"n{n}", "type", f"{kind}{n % 3}", "label") for n in range(90) for kind in "AB"],
    "values": [(f"n{n}", "colour", f"c{n % 2}", "text") for n in range(12)],
    "numbers": [(f"n{n}", "size", str(n), "number") for n in range(30)],
    "one number": [("a", "size", "1", "number")],
}


@pytest.mark.parametrize("facts", ODD_GRAPHS.values(), ids=ODD_GRAPHS)
def test_odd_graphs(facts):
    graph = hb.Graph.from_facts(table(facts))
    asked = [fact for fact in facts[:1] if fact[3] != "node"] + [("a", "r", "z", "edge")]

    doubts, missing = hb.audit(graph, min_score=0), hb.complete(graph)
    scored = hb.predict(graph, facts=table(asked))
    answers = hb.predict(graph, queries=[*((*fact[:2], "?") for fact in asked), ("a", "?", "b")])

    assert set(facts_in(doubts)) <= set(facts)
    assert not set(facts_in(missing)) & set(facts)
    assert facts_in(scored) == sorted(asked)
    assert all(frame["score"].is_between(0, 1).all(ignore_nulls=False) for frame in (doubts, missing, scored))
    assert MARK not in answers.write_csv()


def test_a_small_graphs_one_blatant_error_is_judged_likely_wrong():
    wrong = ("p7", "livesIn", "004", "edge")

    found = hb.audit(table(firm(48) - {mended(wrong)} | {wrong}), min_score=0.7)

    assert facts_in(found) == [wrong]


@given(st.lists(st.text("aAb1_. ", min_size=1, max_size=5), min_size=1, max_size=12, unique=True))
def test_shared_words_are_weighed_by_their_rarity(names):
    words = [set(re.findall("[ab1]+", name.lower())) for name in sorted(names)]
    uses = Counter(chain(*words))
    pairs = np.array(list(product(range(len(names)), repeat=2)), np.int32)

    found = shared_words(Names(pl.Series(sorted(names))), *pairs.T)

    shared = (
        [uses[k] for k in words[a] & words[b] if a != b and 2 * uses[k] <= len(names)] for a, b in pairs
    )
    assert found == pytest.approx([np.log(len(names) / min(own, default=len(names))) for own in shared])


def test_a_reason_says_when_a_node_is_of_another_sort(model):
    wrong = ("desk5", "livesIn", "001", "edge")

    found = hb.audit(table(firm() | {wrong}), model=model, min_score=0, top=1)

    assert facts_in(found) == [wrong]
    assert "Of 144 nodes with a fact like " in found["reason"][0]
    assert "no other has one like livesIn(desk5, ?)" in found["reason"][0]


def test_the_values_of_a_lookup_table_are_not_judged_by_those_of_another(hasty):
    facts = [(f"c{n}", "type", "customer", "label") for n in range(60)]
    facts += [(f"c{n}", "country", f"land {n % 4}", "text") for n in range(60)]
    facts += [(f"c{n}", "city", f"town{n % 8}", "edge") for n in range(60)]
    facts += [
        (f"r{n}", *rest)
        for n in range(4)
        for rest in (("type", "rep", "label"), ("country", f"land {n}", "text"))
    ]
    graph = pl.DataFrame(facts, ["subject", "relation", "object", "kind"], orient="row")

    found = hb.audit(graph, min_score=0, kind="value")

    assert set(found["subject"].str.head(1)) == {"c"}
