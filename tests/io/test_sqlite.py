import pytest

import hornbeam as hb
from hornbeam.graph.mapped_tables import row_of
from tests.io.shop import sqlite_file


def triples(graph, kind=None):
    return {row[:3] for row in graph.to_frame().rows() if kind in (None, row[3])}


@pytest.fixture
def database(tmp_path):
    return lambda script: sqlite_file(tmp_path / "a.db", script)


def test_rows_are_nodes_and_foreign_keys_are_edges(tmp_path, caplog):
    path = sqlite_file(tmp_path / "my shop?#1.data")
    before = path.read_bytes()

    graph = hb.read(path)

    assert triples(graph, "edge") == {
        *[(f"customer/{n}", "parent", "customer/1") for n in (2, 3)],
        *[("order/10", "customer", "customer/1"), ("order/11", "customer", "customer/2")],
        *[(f"line/{key}", "order", f"order/{key[:2]}") for key in ("10/1", "10/2", "11/1")],
        ("line/10/1", "product_code", "product/a/1"),
        *[(f"line/{key}", "product_code", "product/B2") for key in ("10/2", "11/1")],
        *[("parcel/1", "line", "line/10/2"), ("parcel/2", "line", "line/11/1")],
        *[("customer/1", "rating", "product/a/1"), ("customer/1", "rating", "product/B2")],
        ("customer/2", "rating", "product/B2"),
    }
    assert graph.edge_properties["properties"].to_list() == ['{"stars":5}', '{"stars":1}']
    assert {row[1:4] for row in graph.to_frame().filter(subject="customer/1").rows() if row[3] != "edge"} == {
        *[("type", "customer", "label"), ("name", 'Ana "A", O\'Neil', "text"), ("zip", "02134", "text")],
        *[("vip", "true", "boolean"), ("joined", "2020-01-02 03:04:05", "text")],
    }
    assert dict(hb.info(graph).labels.rows())["log"] == 3
    assert (path.read_bytes(), list(tmp_path.iterdir()), caplog.text) == (before, [path], "")


def test_a_node_leads_back_to_its_row(database):
    graph = hb.read(
        database("""CREATE TABLE t (a, b, c, PRIMARY KEY (a, b)); CREATE TABLE "t/x" (a PRIMARY KEY);
        INSERT INTO t VALUES ('p/q', '5%2F', 1), ('p', 'q/5%2F', 2), (NULL, 1, 3);
        INSERT INTO "t/x" VALUES ('r/s')""")
    )

    found = [row_of(graph.notation.tables, node) for node in graph.nodes]

    assert [(table.table, key) for table, key in found] == [
        *[
            ("t", {}),
            ("t", {"a": "p/q", "b": "5%2F"}),
            ("t", {"a": "p", "b": "q/5%2F"}),
            ("t/x", {"a": "r/s"}),
        ]
    ]
    assert found[0][0].attributes == ("a", "b", "c")


def test_dangling_and_null_keys_are_counted(database, caplog):
    graph = hb.read(
        database("""
        CREATE TABLE a (code TEXT PRIMARY KEY, mail TEXT UNIQUE, photo BLOB);
        CREATE TABLE b (id INT PRIMARY KEY, a_id REFERENCES A, owner REFERENCES a (MAIL), x REFERENCES gone);
        CREATE TABLE ab (a_id REFERENCES a, b_id REFERENCES b);
        INSERT INTO a VALUES ('x', 'x@e', x'00ff'), (NULL, 'n@e', NULL);
        INSERT INTO b VALUES (1, 'x', 'x@e', 7), (2, 'y', 'y@e', NULL), (3, 'z', NULL, NULL);
        INSERT INTO ab VALUES ('x', 1), (NULL, 2)""")
    )

    assert triples(graph, "edge") == {
        *[("b/1", "a", "a/x"), ("b/2", "a", "a/y"), ("b/3", "a", "a/z"), ("a/x", "ab", "b/1")],
        *[("b/1", "owner", "a/x"), ("b/2", "owner", "a/mail=y@e")],
    }
    assert ("b/1", "x", "7") in triples(graph, "number")
    for words in (
        '2 dangling references in "a_id"',
        "1 row without a key",
        "1 row with a null end",
        "a.photo",
    ):
        assert words in caplog.text


def test_cells_of_another_type_stay_text(database, caplog):
    graph = hb.read(
        database("""CREATE TABLE t (id INTEGER PRIMARY KEY, n INT, big NUMERIC, any);
        CREATE VIRTUAL TABLE search USING fts5(body); CREATE VIEW v AS SELECT 1;
        INSERT INTO t VALUES (1, 'many', 9007199254740993, 2), (2, 4, 0.5, 3)""")
    )

    assert triples(graph, "text") == {("t/1", "n", "many")}
    assert {("t/2", "n", "4"), ("t/1", "big", "9007199254740993"), ("t/1", "any", "2")} < triples(
        graph, "number"
    )
    assert (list(graph.labels), '"many" is no number' in caplog.text) == (["t"], True)


def test_a_row_without_a_key_keeps_its_name_when_others_change(database):
    before = set(hb.read(database("CREATE TABLE t (a); INSERT INTO t VALUES ('m'), ('n')")).nodes)

    assert (
        len(before & set(hb.read(database("DELETE FROM t WHERE a = 'm'; INSERT INTO t VALUES ('o')")).nodes))
        == 1
    )


def test_damaged_and_empty_databases(database, file, hornbeam):
    empty = database("CREATE TABLE t (a); DROP TABLE t")
    cut = file("cut.db", sqlite_file(empty.with_name("whole.db")).read_bytes()[:5000])

    for path, cause in [
        (empty, "has no tables"),
        (cut, "whole SQLite"),
        (file("a.sqlite", "a,b,c"), "whole SQLite"),
    ]:
        status, _, err = hornbeam("info", path)
        assert (status, cause in err) == (2, True)
    assert "17 nodes" in hornbeam("info", f"sqlite:///{empty.with_name('whole.db')}").out
