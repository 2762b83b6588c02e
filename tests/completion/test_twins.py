import re

import polars as pl
import pytest

import hornbeam as hb
from benchmarks.completion import with_twins
from hornbeam.rules.parser import parse_rule
from tests.completion.worlds import TRIPLE, are_in, split, truth


@pytest.mark.parametrize("rules", [None, "colleague(?x, ?y) :- colleague(?x, ?z), colleague(?z, ?y)."])
def test_pairs_that_are_missing_both_ways_score_high(case, rules):
    case("edges-stored-both-ways")

    found = hb.complete("both-ways.tsv", rules=rules)

    assert set(found[TRIPLE].rows()) == set(hb.read_facts("missing.tsv")[TRIPLE].rows())
    assert (found["score"] > 0.5).mean() > 0.95 and found["score"].mean() > 0.8


@pytest.fixture(scope="module")
def doubled():
    kept = hb.read_facts(split(truth(), 0.2)[0])[TRIPLE]
    return kept, with_twins(kept, "inverse")


@pytest.fixture(scope="module")
def found(doubled):
    return hb.complete(doubled[1], top=10**6)


def test_inverse_names_change_no_score(doubled, found):
    plain = hb.complete(doubled[0], top=10**6)

    expected = {
        row: score
        for subject, relation, target, score in plain[*TRIPLE, "score"].rows()
        for row in [(subject, relation, target), (target, f"{relation}_inverse", subject)]
    }
    assert dict(zip(found[TRIPLE].rows(), found["score"], strict=True)) == pytest.approx(expected, abs=1e-3)
    assert len(found) == 2 * len(plain)


def test_a_lone_twin_is_suggested_and_reasons_are_stored_facts(doubled, caplog):
    both = doubled[1]
    is_gone = (pl.col("relation") == "livesIn") & (pl.int_range(pl.len()) % 60 == 0)
    graph = both.remove(is_gone)

    found = hb.complete(graph, top=600)

    assert are_in(both.filter(is_gone), found.filter(pl.col("score") > 0.9)).all()
    for row in found.rows(named=True):
        reason = parse_rule(row["reason"])
        [head], stored = reason.head, set(graph.rows())
        assert (head.subject, head.relation, head.object) == tuple(row[column] for column in TRIPLE)
        assert all((edge.subject, edge.relation, edge.object) in stored for edge in reason.body)
    for relation, size, likely in re.findall(r"(\w+): (\d+) suggested, (\d+) at 0.5", caplog.text):
        scores = found.filter(relation=relation)["score"]
        assert (len(scores), (scores >= 0.5).sum()) == (int(size), int(likely))


def test_a_decision_on_one_twin_settles_the_other(doubled, found):
    first = found.filter(relation="livesIn_inverse")[:2]

    second = hb.complete(
        doubled[1], top=10**6, decisions=first.with_columns(decision=pl.Series(["yes", "no"]))
    )

    scores = dict(zip(second[TRIPLE].rows(), second["score"], strict=True))
    accepted, rejected = ((target, "livesIn", subject) for subject, _, target in first[TRIPLE].rows())
    assert scores[accepted] > 0.9 and rejected not in scores


def test_accepting_one_form_does_not_part_the_twins(doubled, found):
    first = found[:400]
    accepted = first.remove(pl.col("relation").str.ends_with("_inverse"))[:60]

    second = hb.complete(doubled[1], top=400, decisions=accepted.with_columns(decision=pl.lit("accept")))

    assert are_in(with_twins(accepted[TRIPLE], "inverse"), second).sum() == 60
    # The 60 accepted forms have left the list, so its middle is 60 places further down.
    assert second["score"].median() > first["score"][260] - 0.15


def test_a_constraint_drops_both_twins(doubled, found):
    subject, relation, target = found[TRIPLE].row(0)

    found = hb.complete(
        doubled[1], constraints=f'false :- {relation}("{subject}", "{target}").'.replace('"', "")
    )

    assert not {(subject, relation, target), (target, f"{relation}_inverse", subject)} & set(
        found[TRIPLE].rows()
    )
