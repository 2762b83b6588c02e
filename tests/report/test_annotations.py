"""Names and source rows beside findings."""

import shlex

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.io.overwriting import check_replaceable
from hornbeam.io.tables.formats import write_table
from hornbeam.reporting.annotations import for_screen
from hornbeam.reporting.names import shown_names
from tests.io.shop import sqlite_file

NODES = """id,label,code,city,title,first_name,last_name,lat
1,airport,AUS,Austin,,,,30.10
2,airport,DFW,Dallas,,,,
3,person,,,Pilot,Ana,Oak,
4,person,,,Pilot,Bo,Oak,
5,gate,G1,,,,,
6,gate,,,,,,
"""


@pytest.fixture
def airports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.csv").write_text(NODES)
    (tmp_path / "e.csv").write_text("from,type,to\n1,route,2\n\n3,flies,1\n1,route,2\n")
    return lambda **options: hb.read("e.csv", nodes="n.csv", **options)


def findings(*rows):
    return pl.DataFrame(rows, ["subject", "relation", "object", "kind", "action"], orient="row")


def test_a_label_is_named_by_what_nearly_all_its_nodes_have_and_few_share(airports):
    nodes = ["1", "3", "4", "5", "absent"]

    assert shown_names(airports(), nodes) == ["AUS", "Ana Oak", "Bo Oak", "5", "absent"]
    assert shown_names(airports(show=["city", "code"]), nodes) == [
        "Austin",
        "Ana Oak",
        "Bo Oak",
        "G1",
        "absent",
    ]
    with pytest.raises(hb.HornbeamError, match='Did you mean "city"'):
        airports(show="City")


def test_findings_get_names_and_rows(airports):
    table = findings(
        ("1", "route", "2", "edge", "remove"),
        ("1", "lat", "30.1", "number", "remove"),
        ("2", "lat", "1", "number", "add"),
        ("3", "sameAs", "4", "edge", "merge"),
        (None, None, None, None, None),
    )

    assert hb.annotate(table, airports()).drop(table.columns).rows() == [
        ("AUS", "DFW", "e.csv, line 2; e.csv, line 5"),
        ("AUS", None, "n.csv, line 2"),
        ("DFW", None, "n.csv, line 3"),
        ("Ana Oak", "Bo Oak", "n.csv, line 4; n.csv, line 5"),
        (None, None, None),
    ]
    assert hb.annotate(table, hb.read([("1", "route", "2")], source_rows=False)).equals(table)
    assert hb.annotate(table[:0], airports()).equals(table[:0])


def test_a_databases_row_is_named_by_its_key(tmp_path):
    table = findings(
        ("line/10/2", "order", "order/10", "edge", "remove"),
        ("customer/2", "rating", "product/B2", "edge", "remove"),
    )

    assert hb.annotate(table, hb.read(sqlite_file(tmp_path / "a.db")))["source_row"].to_list() == [
        "line, order_id = 10, line_no = 2",
        "rating, customer_id = 2, product_code = B2",
    ]


def test_a_terminal_gets_names_inside_reasons(airports):
    reason = 'route("1", "2") :- airport("2"), "1".lat = 30.1, "3".title = "2", and 2 are usual.'
    table = findings(*[("1", "route", "2", "edge", "remove")] * 2).with_columns(reason=pl.lit(reason))

    first, second = for_screen(table, airports(), 1)["subject", "reason", "source_row"].rows()

    assert first == (
        "AUS (1)",
        'route(AUS, DFW) :- airport(DFW), AUS.lat = 30.1, "Ana Oak".title = "2", and 2 are usual.',
        "e.csv, line 2; e.csv, line 5",
    )
    assert second == ("1", reason, None)


def test_a_reviewed_file_keeps_its_decisions_and_no_stale_row(hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "n.csv").write_text("id,code\n1,A\n2,B\n3,C\n4,D\n")
    (tmp_path / "e.csv").write_text("1,r,2\n3,r,4\n2,s,1\n")
    (tmp_path / "a.rules").write_text(
        "@confidence(0.8) s(?y, ?x) :- r(?x, ?y).\n@confidence(0.7) t(?x, ?y) :- r(?x, ?y)."
    )
    command = shlex.split(
        "complete e.csv --nodes n.csv --rules a.rules --confidence stated --no-types -o f.csv"
    )

    assert [hornbeam(*command).status for _ in range(2)] == [0, 0]
    first = pl.read_csv("f.csv", infer_schema=False)
    first.with_columns(decision=pl.when(relation="s").then(pl.lit("reject"))).write_csv("f.csv")
    assert hornbeam(*command, "--decisions", "f.csv", "--top", "1").status == 0

    assert first["subject_name", "object_name", "source_row"].row(0) == ("D", "C", "n.csv, line 5")
    assert pl.read_csv("f.csv")["relation", "decision"].rows() == [("t", None), ("s", "reject")]


def test_violations_name_their_variables_and_stay_a_baseline(airports, tmp_path):
    graph, rule = airports(), "false :- route(?x, ?y)."

    found = hb.annotate(hb.check(graph, rule, blame=False), graph)
    write_table(found, tmp_path / "known.csv")
    check_replaceable(tmp_path / "known.csv", force=False)

    assert found["node_names"].to_list() == ["?x AUS, ?y DFW"]
    assert hb.check(graph, rule, blame=False, baseline=tmp_path / "known.csv").is_empty()
