"""What decisions on the rows of `audit` do, wherever they are passed."""

from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.checking.decisions import apply_decisions
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.io.findings.columns import FINDINGS
from hornbeam.io.findings.ids import with_ids
from hornbeam.io.tables.formats import read_table, write_table
from hornbeam.prediction.inputs import read_predictions
from tests.judging.worlds import facts_in, table

ROWS = [
    ("007", "in", "x", "edge", "remove", None, None, "accept"),
    ("b", "in", "x", "edge", "replace", "object", "007", "accept"),
    ("c", "in", "y", "edge", "replace", "subject", "007", "accept"),
    ("b", "type", "A", "label", "replace", "object", "B", "accept"),
    ("b", "zip", "01", "text", "replace", "object", "02", "accept"),
    ("d", "in", "x", "edge", "replace", "object", "y", "reject"),
    ("d", "in", "z", "edge", "remove", None, None, "reject"),
]
OTHERS = {("7", "in", "z", "edge"), ("c", "type", "B", "label"), ("c", "zip", "02", "text")}
BEFORE = {row[:4] for row in ROWS} | OTHERS
REMOVED = {row[:4] for row in ROWS if row[-1] == "accept"}
AFTER = BEFORE - REMOVED | {
    ("b", "in", "007", "edge"),
    ("007", "in", "y", "edge"),
    ("b", "type", "B", "label"),
    ("b", "zip", "02", "text"),
}
DELETED = [[], ["action"], ["id"], ["kind"], ["action", "replaces"]]


@pytest.fixture(scope="module")
def review():
    columns = [*FACT_COLUMNS, "action", "replaces", "replacement", "decision"]
    rows = pl.DataFrame(ROWS, columns, orient="row").with_columns(score=0.9, reason=pl.lit("Weak."))
    return with_ids(rows)[FINDINGS]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(BEFORE).write_parquet("graph.parquet")


def after(decisions, facts=BEFORE):
    graph = apply_decisions(hb.read(table(facts)), decisions, (), 1).graph
    return {fact for fact in facts_in(graph.to_frame()) if fact[3] != "node"}


@pytest.mark.parametrize("deleted", DELETED, ids=str)
def test_accepted_actions_are_done_once_and_rejected_ones_never(review, deleted):
    assert after(review.drop(deleted)) == AFTER
    assert after(review.drop(deleted), AFTER) == AFTER


def test_a_row_that_has_lost_its_action_and_its_id_is_refused(review):
    with pytest.raises(hb.HornbeamError, match="action"):
        after(review.drop("action", "id"))


@pytest.mark.parametrize("deleted", [*DELETED, ["action", "id"]], ids=str)
def test_doubts_are_not_read_as_facts(review, deleted, folder):
    write_table(review.drop(deleted), "r.csv")

    for read in (hb.read_facts, read_predictions):
        try:
            assert not {fact[:3] for fact in REMOVED} & {row[:3] for row in read("r.csv").rows()}
        except hb.HornbeamError as error:
            assert "r.csv" in str(error)


@pytest.mark.parametrize("deleted", DELETED[:3], ids=str)
def test_a_removed_fact_is_neither_used_nor_suggested(review, deleted):
    rules = '@confidence(0.9) at(?x, ?y) :- in(?x, ?y). @confidence(0.8) in("007", x) :- in(d, x).'

    found = hb.complete(table(BEFORE), rules=rules, confidence="stated", decisions=review.drop(deleted))

    assert set(facts_in(found)) == {(s, "at", o, kind) for s, _, o, kind in AFTER if kind == "edge"}


@pytest.mark.parametrize(
    ("ending", "command"),
    [("csv", ["audit"]), ("xlsx", ["audit"]), ("csv", ["complete", "--confidence", "rc"])],
)
def test_decisions_survive_in_place_where_a_spreadsheet_respelled_them(
    hornbeam, folder, review, ending, command
):
    file, respelled = f"r.{ending}", {"007": "7", "01": "1", "02": "2"}
    write_table(review.with_columns(pl.col("subject", "object", "replacement").replace(respelled)), file)

    for _ in range(2):
        status, _, err = hornbeam(
            *command, "graph.parquet", "--min-score", 0, "--decisions", file, "-o", file
        )
        assert status == 0, err

    written = read_table(file)
    assert after(file) == AFTER
    assert written.filter(pl.col("decision") != "")["id"].to_list() == review["id"].to_list()
    assert not set(facts_in(written.filter(decision=""))) & set(facts_in(review))


def test_reviewed_doubts_are_not_overwritten(hornbeam, folder, review):
    write_table(review, "r.csv")
    before = Path("r.csv").read_bytes()

    assert "holds 7 decisions" in hornbeam("audit", "graph.parquet", "-o", "r.csv").err
    assert Path("r.csv").read_bytes() == before
