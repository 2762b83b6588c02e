"""Hornbeam's own findings, accepted as a steward would, and applied once and again."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.checking.audit import _with_ties_shared
from hornbeam.io.findings.ids import with_ids
from hornbeam.judging import errors
from tests.io.shop import sqlite_file
from tests.repair.deciding import decisions, facts, merge

pytestmark = pytest.mark.usefixtures("hasty")

SHOP = """
CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT, age INTEGER NOT NULL);
CREATE TABLE sale (id INTEGER PRIMARY KEY, person_id INTEGER NOT NULL REFERENCES person);
INSERT INTO person VALUES (1, 'Ana', 'Oslo', 30), (2, 'Anna', NULL, 30), (3, 'Bo', 'Rom', 400),
    (4, 'Ann', 'x', 30);
INSERT INTO sale VALUES (10, 2), (11, 3);
"""
TOO_OLD = "false :- ?x.age > 120."
AGE = "person/3", "age", "400", "number"


@pytest.fixture
def shop(tmp_path):
    return sqlite_file(tmp_path / "shop.db", SHOP)


def run(patch, database):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(patch.read_text())


def accepted(table):
    return table.with_columns(decision=pl.lit("accept"))


def test_a_partial_patch_leaves_out_what_tables_cannot_hold(shop, tmp_path, caplog):
    chosen = decisions(
        ("remove", *AGE),
        ("replace", "person/3", "city", "Rom", "text", "Rome"),
        ("remove", *AGE),
        ("remove", "sale/11", "person", "person/3", "edge"),
        merge("person/2", "person/1"),
    )
    with pytest.raises(hb.HornbeamError, match=r"(?s)person.age of person/3 cannot be null.*partial=True"):
        hb.apply(shop, chosen, patch := tmp_path / "fixes.sql")
    caplog.clear()

    graph = hb.apply(shop, chosen, patch, partial=True)

    run(patch, shop)
    assert facts(shop) == facts(graph) and "person/2" not in graph.nodes
    assert {AGE, ("person/3", "city", "Rome", "text")} <= set(facts(graph))
    assert all(f"row {row}: " in caplog.text for row in (1, 3, 4)) and "row 2" not in caplog.text
    assert caplog.text.count("were left out") == 1


def test_a_removal_that_is_given_a_replacement_replaces(shop):
    found = accepted(hb.check(shop, TOO_OLD)).with_columns(replacement=pl.lit("40"))

    assert found["action"].to_list() == ["remove"]
    assert ("person/3", "age", "40", "number") in facts(hb.apply(shop, found))


def test_a_replacement_that_is_made_a_removal_removes(shop):
    offered = with_ids(decisions(("replace", *AGE, "40", "object")))

    repaired = hb.apply(shop, offered.with_columns(action=pl.lit("remove")))

    assert ("person/3", "age") not in [fact[:2] for fact in facts(repaired)]


def test_a_violation_in_a_later_file_keeps_a_replacement(shop):
    files = [decisions(("replace", *AGE, "40")), accepted(hb.check(shop, TOO_OLD))]

    assert ("person/3", "age", "40", "number") in facts(hb.apply(shop, files))


def test_a_row_is_not_asked_to_leave_its_table(shop):
    found = hb.check(shop, "false :- sale(?x).")

    assert found["action"].to_list() == [None, None]


def test_a_label_is_not_blamed_for_a_missing_value(shop):
    found = hb.check(hb.read(shop).to_frame(), "?x.city :- person(?x).")

    assert found["?x", "action"].rows() == [("person/2", None)]


def test_applied_decisions_are_only_counted(shop, tmp_path, caplog):
    chosen = with_ids(
        decisions(
            merge("person/4", "person/2"),
            merge("person/2", "person/1"),
            ("add", "person/2", "city", "Bern", "text"),
            ("replace", *AGE, "40", "object"),
            ("remove", "person/3", "city", "Rom", "text"),
        )
    )
    assert hb.check(shop, TOO_OLD, decisions=chosen, blame=False).is_empty()
    assert "checked as if they were made" in caplog.text
    repaired = hb.apply(shop, chosen, patch := tmp_path / "fixes.sql")
    run(patch, shop)
    caplog.clear()

    assert facts(hb.apply(shop, chosen)) == facts(repaired)
    assert caplog.messages == ["the Polars frame: the graph already follows 5 accepted decisions."]


def test_a_mistyped_removal_is_not_counted_as_applied(shop, caplog):
    hb.apply(shop, decisions(("remove", "person/3", "city", "Rum", "text"), merge("person/9", "person/1")))

    assert "city(person/3, Rum)" in caplog.text and "sameAs(person/9, person/1)" in caplog.text
    assert "already" not in caplog.text


def test_a_file_of_several_commands_is_in_no_other_order(shop, caplog):
    mixed = decisions(("replace", *AGE, "40", "object"))

    hb.apply(shop, mixed.select(pl.exclude("replaces"), "replaces", rule=pl.lit("")))

    assert "another order" not in caplog.text


def test_a_shared_value_is_not_passed_to_another_node(monkeypatch):
    monkeypatch.setattr(errors, "_PLANTED", 1500)
    sorts = {"sort": ["book", "toy", "food"] * 30, "vat": ["low", "high", "none"] * 30}
    sorts["vat"][3:5] = "high", None
    nodes = pl.DataFrame({"id": [f"p{k}" for k in range(90)], **sorts})

    found = hb.audit(hb.read(nodes=nodes), kind="value", min_score=0)

    assert set(found["replaces"].drop_nulls()) == {"object"}


def test_two_values_that_accuse_each_other_share_their_score():
    rows = [
        ("p", "vat", "19", "number", 1.0, 'Far likelier is p.vat = 7 :- p.sort = "book", q.vat = 7.'),
        ("p", "sort", "book", "text", 1.0, 'Far likelier is p.sort = "toy" :- p.vat = 19.'),
        ("p", "shelf", "1", "number", 0.9, "Far likelier is p.shelf = 2 :- p.vat = 19."),
    ]
    table = pl.DataFrame(rows, ["subject", "relation", "object", "kind", "score", "reason"], orient="row")

    assert _with_ties_shared(table.with_columns(replaces=pl.lit("object")))["score"].to_list() == [
        0.5,
        0.5,
        0.9,
    ]
