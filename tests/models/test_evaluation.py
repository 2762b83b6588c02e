"""The metrics against an independent computation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.models.calibration import best_threshold
from hornbeam.numeric.lbfgs import minimise
from hornbeam.prediction import ranker
from tests.profiles import scaled

RULES = """
@confidence(0.5) p(?x, ?y) :- q(?x, ?y).
@confidence(0.25) p(?x, ?y) :- q(?y, ?x).
@confidence(0.125) p(?x, a).
"""


def triples(nodes, relations, least):
    nodes = st.sampled_from(nodes)
    return st.sets(st.tuples(nodes, st.sampled_from(relations), nodes), min_size=least, max_size=14)


@scaled(40)
@given(triples("abcde", "pq", 3), triples("abcdef", "ppqr", 1), triples("abcdeg", "p", 1), st.booleans())
def test_ranks_match_a_slow_count_with_ties_and_unknown_names(known, test, filtered, by_maximum):
    known |= {("a", "q", "b")}
    present, true = {node for s, _, o in known for node in (s, o)}, known | test | filtered
    nodes = present | {node for s, _, o in test for node in (s, o)}

    def score(s, r, o):
        fired = [
            0.5 * ((s, "q", o) in known),
            0.25 * ((o, "q", s) in known),
            0.125 * (o == "a" and s in present),
        ]
        return (max(fired) if by_maximum else 1 - np.prod(1 - np.array(fired))) if r == "p" else 0

    expected = {}
    for s, r, o in test:
        for asked, rivals in (
            ("object", [(s, r, n) for n in nodes]),
            ("subject", [(n, r, o) for n in nodes]),
        ):
            scores = [score(*rival) for rival in rivals if rival not in true]
            best, worst = (
                1 + sum(holds(x, score(s, r, o)) for x in scores) for holds in (np.greater, np.greater_equal)
            )
            expected[s, r, o, asked] = (best + worst) / 2
    result = hb.evaluate(
        known, test, rules=RULES, filter=filtered, combine="max" if by_maximum else "noisy-or"
    )
    assert {row[:4]: row[4] for row in result.ranks.rows()} == expected
    for relation, *metrics in result.to_frame().rows():
        ranks = np.array([rank for key, rank in expected.items() if relation in ("*", key[1])])
        assert metrics == pytest.approx(
            [len(ranks), np.mean(1 / ranks), *(np.mean(ranks <= k) for k in (1, 3, 10))]
        )


def test_rules_answer_with_reasons_and_only_where_they_apply():
    graph = [("b", "q", "c"), ("c", "q", "b"), ("d", "q", "b"), ("a", "q", "e")]
    found = hb.predict(graph, "p(b, ?)", rules=RULES)
    assert found["object"].to_list() == ["c", "d", "a"]
    assert found["score"].to_list() == pytest.approx([0.625, 0.25, 0.125])
    assert found["reason"].to_list()[:2] == ["p(b, c) :- q(b, c).", "p(b, d) :- q(d, b)."]
    assert hb.predict(graph, "p(?, d)", rules=RULES, combine="max")[:, :4].rows() == [("b", "p", "d", 0.25)]


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=20), st.integers(0, 3))
def test_the_threshold_has_the_best_f1(rows, unlisted):
    scores, true = np.array([row[0] / 10 for row in rows]), np.array([row[1] for row in rows])

    def f1(cut):
        return 2 * true[scores >= cut].sum() / max((scores >= cut).sum() + true.sum() + unlisted, 1)

    assert f1(best_threshold(scores, true, true.sum() + unlisted)) == pytest.approx(max(map(f1, scores)))


@pytest.mark.parametrize("seed", range(5))
def test_descent_reaches_the_least_squares_solution(seed):
    random = np.random.default_rng(seed)
    table, wanted = random.normal(size=(40, 12)) * random.uniform(0.1, 10, 12), random.normal(size=40)

    def loss(point):
        errors = table @ point - wanted
        return errors @ errors / 2, errors @ table

    found = minimise(loss, np.zeros(12), (table**2).sum(axis=0), 100)
    np.testing.assert_allclose(found, np.linalg.lstsq(table, wanted)[0], atol=0.02)


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("8\t1\t0.125\tp(X,Y) <= q(X,Y)\n", 0.125),
        ("rule\tsupport\tconfidence\trc_confidence\np(?x, ?y) :- q(?x, ?y).\t1\t0.25\t0.75\n", 0.25),
        ("rule\tsupport\trc_confidence\np(?x, ?y) :- q(?x, ?y).\t1\t0.75\n", 0.75),
    ],
)
def test_a_rule_from_any_file_counts_with_its_own_confidence_unless_a_measure_is_named(text, own, tmp_path):
    (file := tmp_path / "rules.tsv").write_text(text)
    graph = [("a", "q", "b"), ("a", "p", "b"), ("c", "q", "d")]
    assert hb.predict(graph, "p(c, ?)", rules=file)["score"].to_list() == pytest.approx([own])
    assert hb.predict(graph, "p(c, ?)", rules=file, confidence="pca")["score"].to_list() == [1]


def test_only_the_rules_of_the_asked_relations_are_measured(monkeypatch):
    measure, measured = ranker.plain_confidences, []
    monkeypatch.setattr(
        ranker, "plain_confidences", lambda *given: measured.extend(given[1]) or measure(*given)
    )
    rules = hb.parse_rules("p(?x, ?y) :- q(?x, ?y). q(?x, ?y) :- p(?x, ?y).")
    graph = [("a", "q", "b"), ("a", "p", "b"), ("c", "q", "d")]
    assert hb.predict(graph, "p(c, ?)", rules=rules)["object"].to_list() == ["d"]
    assert measured == [rules[0]]
