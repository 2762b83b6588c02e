"""Patches in SQL, run on SQLite and PostgreSQL with their foreign keys enforced."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import hornbeam as hb
from tests.io.shop import sqlite_file
from tests.postgres import create
from tests.profiles import scaled
from tests.repair.deciding import ODD, decisions, drawn_decisions, facts, merge, repaired

SCHEMA = """
CREATE TABLE person (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, "e""; --mail" TEXT UNIQUE, badge TEXT UNIQUE, vip BOOLEAN,
    boss_id INTEGER REFERENCES person ON DELETE CASCADE, photo BYTEA
);
CREATE TABLE "it'em /*" (code TEXT PRIMARY KEY, price NUMERIC(8, 2));
CREATE TABLE profile (person_id INTEGER PRIMARY KEY REFERENCES person ON DELETE CASCADE, motto TEXT);
CREATE TABLE "order" (
    id INTEGER PRIMARY KEY, person_id INTEGER NOT NULL REFERENCES person ON DELETE CASCADE,
    badge TEXT REFERENCES person (badge) ON DELETE CASCADE
);
CREATE TABLE line (
    order_id INTEGER REFERENCES "order" ON DELETE CASCADE, no INTEGER, item TEXT REFERENCES "it'em /*",
    PRIMARY KEY (order_id, no)
);
CREATE TABLE parcel (
    id INTEGER PRIMARY KEY, no INTEGER, order_id INTEGER,
    FOREIGN KEY (no, order_id) REFERENCES line (no, order_id) ON UPDATE CASCADE ON DELETE SET NULL
);
CREATE TABLE rating (
    person_id INTEGER REFERENCES person ON DELETE CASCADE, item TEXT REFERENCES "it'em /*", stars INTEGER,
    PRIMARY KEY (person_id, item)
);
CREATE TABLE member (
    id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES person, club TEXT REFERENCES "it'em /*", role TEXT,
    UNIQUE (user_id, club)
);
CREATE TABLE knows (a INTEGER REFERENCES person, b INTEGER REFERENCES person);
CREATE TABLE log (note TEXT, about INTEGER REFERENCES person);
"""
ROWS = """
INSERT INTO person VALUES (1, 'Ana', NULL, NULL, NULL, NULL, NULL), (2, 'Bo', 'bo@x', 'b2', TRUE, 1, 'png'),
    (3, 'Cy', 'cy@x', 'b3', FALSE, 2, NULL), (4, 'Di', NULL, NULL, NULL, 3, NULL);
UPDATE person SET boss_id = 2 WHERE id = 1;
INSERT INTO "it'em /*" VALUES ('a/1', 4.5), ('b''; --\\', NULL), ('007', 20);
INSERT INTO profile VALUES (1, NULL), (2, 'go'), (3, 'stop');
INSERT INTO "order" VALUES (10, 1, 'b2'), (11, 2, 'b3'), (12, 2, NULL);
INSERT INTO line VALUES (10, 1, 'a/1'), (10, 2, '007'), (11, 3, '007'), (12, 1, NULL);
INSERT INTO parcel VALUES (1, 2, 10), (2, 3, 11), (3, NULL, 11);
INSERT INTO rating VALUES (1, 'a/1', 5), (1, '007', NULL), (2, '007', 1), (2, 'a/1', 2), (3, '007', NULL);
INSERT INTO member VALUES (1, 1, '007', NULL), (2, 2, '007', 'chair'), (3, 2, 'a/1', NULL);
INSERT INTO knows VALUES (1, 2), (1, 2), (2, 3), (1, 3);
INSERT INTO log VALUES ('up', 1), ('up', 1), ('up', 2), ('down', NULL);
"""
TABLES = ["log", "knows", "member", "rating", "parcel", "line", '"order"', "profile", '"it\'em /*"', "person"]
ITEM = "it'em /*/"


class Engine:
    def __init__(self, source, connection, run, patch):
        self.source, self.connection, self.run, self.patch = source, connection, run, patch
        self.graph = hb.read(source)

    def reset(self):
        self.run(f"BEGIN; {''.join(f'DELETE FROM {table};' for table in TABLES)} {ROWS} COMMIT;")

    def patched(self):
        self.run(self.patch.read_text())
        return facts(self.source)

    def rows(self, query):
        return self.connection.execute(query).fetchall()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def opened(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    if request.param == "sqlite":
        with closing(sqlite3.connect(source := sqlite_file(folder / "a.db", SCHEMA + ROWS))) as connection:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF")
            yield Engine(source, connection, connection.executescript, folder / "fixes.sql")
    else:
        source = create(request.getfixturevalue("server"), "repair", SCHEMA + ROWS)
        with pytest.importorskip("psycopg").connect(source, autocommit=True) as connection:
            yield Engine(source, connection, connection.execute, folder / "fixes.sql")


@pytest.fixture
def engine(opened):
    opened.reset()
    return opened


@scaled(5)
@given(data=st.data())
def test_a_patch_gives_the_repaired_graph(opened, data):
    opened.reset()
    chosen = data.draw(
        drawn_decisions(opened.graph, lambda node: node.partition("/")[0], kept=["type"], most=4)
    )
    graph = repaired(opened.graph, chosen, opened.patch)
    event("refused" if graph is None else "run")

    assert graph is None or opened.patched() == facts(graph)


def test_merges_repoint_every_kind_of_foreign_key(engine, caplog):
    chosen = decisions(
        merge("person/2", "person/1"),
        merge("order/11", "order/10"),
        merge(ITEM + "007", ITEM + "b'; --\\"),
        ("replace", "person/3", "name", "Cy", "text", ODD),
        ("add", "person/4", "knows", "person/2", "edge"),
    )

    graph = hb.apply(engine.source, chosen, engine.patch)

    assert facts(engine.source) == facts(engine.graph)
    assert engine.patched() == facts(graph)
    assert engine.rows("SELECT * FROM person WHERE id = 1")[0][:4] == (1, "Ana", "bo@x", "b2")
    assert engine.rows("SELECT id FROM person WHERE photo = 'png'") == [(1,)]
    assert engine.rows("SELECT name, boss_id FROM person WHERE id = 3") == [(ODD, 1)]
    assert engine.rows('SELECT * FROM "order" ORDER BY id') == [(10, 1, "b2"), (12, 1, None)]
    assert engine.rows("SELECT * FROM parcel WHERE id = 2") == [(2, 3, 10)]
    assert engine.rows("SELECT * FROM profile ORDER BY 1") == [(1, "go"), (3, "stop")]
    assert engine.rows("SELECT stars FROM rating WHERE person_id = 1 ORDER BY 1") == [(1,), (5,)]
    assert f'rating(person/2, {ITEM}a/1) {{"stars":2}}, merged into person/1' in caplog.text
    assert "badge(order/11, person/3), merged into order/10" in caplog.text


def test_changes_that_no_table_can_hold_are_listed_by_row(engine):
    causes = {
        ("add", "order/10", "person", "person/3", "edge"): "order.person_id of order/10 is filled",
        ("add", "person/3", "name", "Si", "text"): "person.name has room for one value",
        ("remove", "person/4", "name", "Di", "text"): "person.name of person/4 cannot be null",
        ("remove", "order/12", "person", "person/2", "edge"): "order.person_id cannot be null",
        ("add", "person/1", "type", "vip", "label"): "no column holds the label vip",
        ("add", "person/1", "likes", "person/2", "edge"): "no column holds likes(person/1, person/2)",
        ("add", "person/4", 'e"; --mail', "cy@x", "text"): "two rows of person would have",
        ("add", ITEM + "b'; --\\", "price", "cheap", "text"): "it'em /*.price cannot hold the text",
        merge("parcel/3", "member/3"): "parcel/3 is a row of parcel, and member/3 is not",
    }
    engine.patch.unlink(missing_ok=True)

    with pytest.raises(hb.HornbeamError) as raised:
        hb.apply(engine.graph, decisions(*causes), engine.patch)

    assert [k for row, k in enumerate(causes.values(), 1) if f"row {row}: {k}" not in str(raised.value)] == []
    assert not engine.patch.exists()


def assert_patches(source, run, rows, patch):
    graph = hb.apply(source, decisions(*rows), patch)
    run(patch.read_text())
    assert facts(source) == facts(graph)


def test_sqlite_s_shell_commits_nothing_after_an_error(tmp_path):
    if shutil.which("sqlite3") is None:
        pytest.skip("SQLite's shell is not installed")
    script = (
        "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT CHECK (n < 9)); INSERT INTO t VALUES (1, 1), (2, 2)"
    )
    source, patch = sqlite_file(tmp_path / "a.db", script), tmp_path / "fixes.sql"
    before = facts(source)
    hb.apply(
        source, decisions(*(("replace", f"t/{n}", "n", str(n), "number", str(5 * n)) for n in (1, 2))), patch
    )

    assert subprocess.run(["sqlite3", source], input=patch.read_bytes(), capture_output=True).returncode == 1
    assert facts(source) == before


def test_sqlite_s_keys_without_a_type_or_of_bytes(tmp_path):
    script = """
        CREATE TABLE a (id BLOB PRIMARY KEY, mail); CREATE UNIQUE INDEX m ON a (lower(mail));
        CREATE TABLE b (id PRIMARY KEY, a_id REFERENCES a);
        CREATE TABLE c (id INTEGER PRIMARY KEY, b_id REFERENCES b);
        INSERT INTO a VALUES (x'00ff', 'm@x'), (x'01ff', NULL);
        INSERT INTO b VALUES (1, x'00ff'), (' x', NULL);
        INSERT INTO c VALUES (1, ' x'), (2, NULL);
    """
    rows = (
        merge("a/00ff", "a/01ff"),
        ("replace", "c/1", "b", "b/x", "edge", "b/1"),
        ("add", "c/2", "b", "b/x"),
    )
    with closing(sqlite3.connect(source := sqlite_file(tmp_path / "a.db", script))) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        assert_patches(source, connection.executescript, rows, tmp_path / "fixes.sql")
        assert connection.execute("SELECT b_id FROM c").fetchall() == [(1,), (" x",)]


def test_postgres_s_own_types_and_schemas(server, tmp_path):
    script = """
        CREATE SCHEMA "s s"; SET search_path TO "s s";
        CREATE TABLE a (id uuid PRIMARY KEY, tags text[], at timestamptz, n int, day date);
        CREATE TABLE log (a_id uuid REFERENCES a, doc json, r real, tags int[]);
        INSERT INTO a VALUES (md5('1')::uuid, '{x,y}', '2020-01-01 01:00+02', 1, NULL);
        INSERT INTO a VALUES (md5('2')::uuid, '{z}', NULL, NULL, '2020-01-02');
        INSERT INTO log SELECT md5('1')::uuid, '{"a": 1}', 0.1, '{1,2}' FROM generate_series(1, 2);
    """
    url = create(server, "own_types", script)
    graph, patch = hb.read(source := url + "?options=-csearch_path%3D%22s%5C%20s%22"), tmp_path / "fixes.sql"
    two, one, log, _ = graph.nodes.series.sort().gather([1, 0, 2, 3])

    with pytest.raises(hb.HornbeamError, match=r"(?s)a.day cannot hold.*a.n cannot hold the number .2.5"):
        hb.apply(
            graph,
            decisions(("add", one, "day", "Jan 2 2020", "text"), ("add", two, "n", "2.5", "number")),
            patch,
        )
    with pytest.importorskip("psycopg").connect(url, autocommit=True) as connection:
        rows = merge(one, two), ("add", two, "tags", ODD, "text"), ("remove", log, "r", "0.1", "number")
        assert_patches(source, connection.execute, rows, patch)


def test_a_mapping_of_files_patches_the_tables_of_their_names(tmp_path):
    (tmp_path / "triples.csv").write_text("s,p,o\na,r,b\nb,r,c\nc,t,a\n")
    entry = '[[edges]]\n{}\nsubject = "s"\nobject = "o"\nrelation_column = "p"\n'
    (files := tmp_path / "files.toml").write_text(entry.format('file = "triples.csv"'))
    (tables := tmp_path / "tables.toml").write_text('database = "a.db"\n' + entry.format('table = "triples"'))
    script = "CREATE TABLE triples (s, p, o);"
    script += "INSERT INTO triples VALUES ('a', 'r', 'b'), ('b', 'r', 'c'), ('c', 't', 'a');"
    rows = (
        merge("a", "b"),
        ("add", "c", "o'; --", "a"),
        ("remove", "a", "r", "b"),
        ("merge", "t", "inverseOf", "r", "relation"),
    )

    graph = hb.apply(files, decisions(*rows), patch := tmp_path / "fixes.sql")
    sqlite_file(tmp_path / "a.db", script + patch.read_text())

    assert facts(tables) == facts(graph) == [("b", "r", "c", "edge"), ("c", "o'; --", "b", "edge")]
