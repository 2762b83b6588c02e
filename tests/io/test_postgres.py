"""Against a PostgreSQL server that the tests start on loopback."""

from pathlib import Path

import pytest

import hornbeam as hb
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.graphs.relational.loading import open_database
from tests.io.shop import SHOP, TABLES, sqlite_file
from tests.postgres import SECRET, create

psycopg = pytest.importorskip("psycopg")
sqlalchemy = pytest.importorskip("sqlalchemy")


@pytest.fixture(scope="module")
def shop(server):
    return create(server, "shop", SHOP)


def test_sqlite_postgres_and_the_csv_export_give_one_graph(shop, tmp_path):
    (export := tmp_path / "export").mkdir()
    with psycopg.connect(shop) as connection, connection.cursor() as cursor:
        for table in TABLES:
            with cursor.copy(f'COPY "{table}" TO STDOUT (FORMAT csv, HEADER)') as rows:
                (export / f"{table}.csv").write_bytes(b"".join(rows))
    (moved := tmp_path / "moved.toml").write_text(
        'folder = "export"\n' + str(hb.map(shop)).partition("\n")[2]
    )
    expected = hb.read(sqlite_file(tmp_path / "shop.db")).to_frame().rows()

    for source in (shop, hb.map(shop), hb.map(export), moved):
        assert hb.read(source).to_frame().rows() == expected


def test_postgres_own_types(server):
    url = create(
        server,
        "types",
        """
        CREATE TABLE "Odd: ""t"" %s" (
            id uuid PRIMARY KEY, tags text[], doc jsonb, at timestamptz, c char(4), n numeric, b bytea);
        INSERT INTO "Odd: ""t"" %s" VALUES
            ('00000000-0000-0000-0000-000000000001', '{a,b}', '[1]', '2020-01-01 01:00+02', 'x', 1e30, 'ab');
        CREATE TABLE event (id int PRIMARY KEY, at timestamp) PARTITION BY RANGE (id);
        CREATE TABLE event_1 PARTITION OF event FOR VALUES FROM (0) TO (9);
        INSERT INTO event VALUES (1, 'infinity')""",
    )

    assert {row[1:] for row in hb.read(url).to_frame().rows()} == {
        *[
            ("type", 'Odd: "t" %s', "label"),
            ("type", "event", "label"),
            ("tags", "a", "text"),
            ("tags", "b", "text"),
        ],
        *[("doc", "[1]", "text"), ("at", "2019-12-31 23:00:00+00:00", "text"), ("at", "infinity", "text")],
        *[("c", "x", "text"), ("n", str(10**30), "number")],
    }


def test_the_connection_is_read_only(shop):
    with pytest.raises(hb.HornbeamError, match="read-only"), open_database(DatabaseUrl(shop)) as database:
        database._connection.execute(sqlalchemy.text("DELETE FROM log"))


@pytest.mark.parametrize(
    ("url", "remedy"),
    [
        ("postgresql://ana:hunter2@{}/shop", "Check the address, the user and the password"),
        ("postgresql://ana@{}/shop?password=hunter2@&sslmode=disable", "Check the address"),
        ("postgres://ana:hunter2@x/y@{}/absent", '"absent" does not exist'),
        ("postgresql://ana:hunter2@{}x/shop", "Write it like"),
        ("postgresql://ana:hunter2@{}/shop?nonsense=1", "nonsense"),
        ("postgresql+pg8000://ana:hunter2@{}/shop", "Install that driver"),
        ("nosuch://ana:hunter2@{}/shop", "Write it like"),
    ],
)
def test_a_bad_address_gets_a_remedy_and_shows_no_password(server, shop, hornbeam, url, remedy):
    status, out, err = hornbeam("info", url.format(server))
    misplaced = hornbeam("info", "--nodes", url.format(server))

    assert (status, remedy in err, misplaced.status) == (2, True, 2)
    assert "hunter2" not in out + err + misplaced.err


def test_no_output_holds_the_password(shop, hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.rules").write_text("Buyer(?c) :- customer(?o, ?c).")

    runs = [
        hornbeam("map", shop, "-o", "graph.toml"),
        hornbeam("deduce", shop, "--rules", "a.rules", "--save", "store"),
        hornbeam("update", "store", "--to", shop),
    ]
    refused = hornbeam("info", "graph.toml")
    monkeypatch.setenv("HORNBEAM_DATABASE_PASSWORD", SECRET)

    assert [run.status for run in (*runs, refused, hornbeam("info", "graph.toml"))] == [0, 0, 0, 2, 0]
    assert "HORNBEAM_DATABASE_PASSWORD" in refused.err
    assert "hunter2" not in repr([runs, hb.map(shop), vars(hb.read(shop).notation)])
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
