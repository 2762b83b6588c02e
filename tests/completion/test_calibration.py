import re

import polars as pl
import pytest

import hornbeam as hb
from tests.completion.worlds import TRIPLE, are_in, split, truth


@pytest.fixture(scope="module")
def known():
    return split(truth(400), 0.2)[0]


@pytest.fixture(scope="module")
def found(known):
    return hb.complete(known, top=10**6, threads=1)


@pytest.mark.parametrize(("size", "share"), [(1000, 0.1), (500, 0.3)])
def test_scores_match_the_share_that_is_true(size, share, caplog):
    known, removed = split(truth(size), share)

    found = hb.complete(known, top=10**6, min_score=0)

    scores, true = found["score"].to_numpy(), are_in(found, removed)
    bands = [band for n in range(10) if (band := (scores * 10).astype(int) == n).sum() >= 100]
    assert len(bands) >= 2
    assert max(abs(scores[band].mean() - true[band].mean()) for band in bands) < 0.15
    assert int(re.search(r"assume that (\d+)%", caplog.text)[1]) == pytest.approx(100 * share, abs=6)
    assert re.search(r"friend: [\d,]+ suggested, [\d,]+ at 0.5 or more", caplog.text)


def test_a_whole_graph_gets_no_confident_suggestion():
    assert hb.complete(truth(), min_score=0)["score"].max() < 0.3


def test_a_relation_that_is_kept_whole_does_not_lower_the_others():
    known, removed = split(truth(), 0.2)
    members = known.filter(relation="likes")
    inverse = members.select(subject="object", relation=pl.lit("likedBy"), object="subject")

    found = hb.complete(pl.concat([known, inverse]), relation="friend", top=50)

    assert are_in(found, removed).all()
    assert found["score"].median() > 0.5


def test_small_whole_relations_do_not_hide_that_the_example_lacks_a_tenth(caplog):
    found = hb.complete(hb.example_graph(), top=50)

    assert int(re.search(r"assume that (\d+)%", caplog.text)[1]) == pytest.approx(10, abs=5)
    assert found["score"].min() > 0.7 and found["score"].mean() > 0.8


def test_threads_row_order_and_top_change_nothing(known, found):
    assert found["score"].is_sorted(descending=True)
    assert found.columns == [
        *TRIPLE,
        "score",
        "reason",
        "rule",
        "decision",
        "id",
        "kind",
        "action",
        "replacement",
    ]
    assert hb.complete(known.reverse(), top=40, threads=3).equals(found[:40])


def test_relation_and_min_score_only_filter(known, found):
    chosen = hb.complete(known, relation="livesIn", min_score=0.3)

    assert len(chosen) > 10
    assert chosen.equals(found.filter(pl.col("score") >= 0.3, relation="livesIn"))


def test_a_stated_missing_share_scales_the_scores(known, found, caplog):
    lower = hb.complete(known, missing=0.02, min_score=0.9, seed=1)

    assert lower.is_empty()
    assert found["score"][50] > 0.8
    assert "below `min_score=0.9`" in caplog.text


def test_a_weak_given_rule_is_not_taken_for_a_certain_one():
    known, removed = split(truth(500), 0.1)
    rules = """
        livesIn(?p, ?c) :- memberOf(?p, ?t), basedIn(?t, ?c).
        @confidence(0.4) visits(?p, ?c) :- livesIn(?p, ?c), likes(?p, i1).
    """

    found = hb.complete(known, rules=rules, min_score=0)

    measured = found.filter(relation="livesIn")
    assert measured["score"].mean() == pytest.approx(are_in(measured, removed).mean(), abs=0.15)
    assert found.filter(relation="visits")["score"].unique().to_list() == [pytest.approx(0.4)]


def test_a_tiny_graph_says_that_there_is_too_little_data(cases, caplog):
    graph = hb.read(cases / "input/politicians.tsv")

    found = hb.complete(graph, min_support=1)

    assert len(found)
    assert found.equals(hb.complete(graph, min_support=1, confidence="rc"))
    assert "too little data" in caplog.text


def test_hiding_edges_keeps_ids_and_everything_else():
    graph = hb.example_graph()
    hidden = graph.edges()[::7]

    rest = graph.edited(remove=hidden)

    assert set(map(tuple, rest.edges())) == set(map(tuple, graph.edges())) - set(map(tuple, hidden))
    assert (rest.label_count, rest.value_count) == (graph.label_count, graph.value_count)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        # Some trials find no rule at all.
        ([(f"a{n}", "r", f"b{n}") for n in range(200)] + [(f"a{n}", "s", f"b{n}") for n in range(2)], 198),
        # Every candidate of every trial is confirmed.
        ([(f"n{n}", "r", f"n{n ^ 1}") for n in range(400)], 0),
        ([(f"n{n}", "r", f"n{n ^ 1}") for n in range(401)], 1),
    ],
)
def test_graphs_with_next_to_nothing_to_learn(edges, expected):
    assert len(hb.complete(edges, min_score=0)) == expected
