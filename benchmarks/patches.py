"""Writing and running patches of 10,000 decisions, beside reading their graph. All are CPU seconds.

python -m benchmarks.patches
"""

import logging
import sqlite3
from contextlib import closing
from time import process_time

import ladybug
import polars as pl
import pyoxigraph as ox

import hornbeam as hb
from benchmarks.harness import OUT, print_table

PEOPLE, EACH, BASE = 30_000, 2_500, "http://example.org/"
SCHEMA = """
CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT, boss_id INTEGER REFERENCES person);
CREATE TABLE knows (a INTEGER REFERENCES person, b INTEGER REFERENCES person, PRIMARY KEY (a, b));
CREATE INDEX by_boss ON person (boss_id);
CREATE INDEX by_known ON knows (b);
"""
PERSONS = [(n, f"Name {n}", n // 10) for n in range(PEOPLE)]
KNOWS = [(n, (n + step) % PEOPLE) for n in range(PEOPLE) for step in (7_001, 13_003)]


def decisions():
    """As many of each action."""
    rows = []
    for n in range(EACH):
        a, b, c, d = (f"person/{4 * EACH + 4 * n + at}" for at in range(4))
        rows += [
            ("add", a, "knows", f"person/{n}", "edge", None),
            ("remove", b, "boss", f"person/{(4 * EACH + 4 * n + 1) // 10}", "edge", None),
            ("replace", c, "name", f"Name {4 * EACH + 4 * n + 2}", "text", f"O'Name {n}"),
            ("merge", d, "sameAs", c, "edge", None),
        ]
    columns = ["action", "subject", "relation", "object", "kind", "replacement"]
    return pl.DataFrame(rows, columns, orient="row").with_columns(decision=pl.lit("accept"))


def timed(work, *arguments, **options):
    started = process_time()
    return work(*arguments, **options), process_time() - started


def sqlite(source):
    connection = sqlite3.connect(":memory:")
    with closing(sqlite3.connect(source)) as original:
        original.backup(connection)
    connection.execute("PRAGMA foreign_keys = ON")
    return connection.executescript


def oxigraph(source):
    hb.write(hb.read(source), OUT / "people.nt", BASE)
    (store := ox.Store()).load(path=OUT / "people.nt")
    return store.update


def ladybug_database(_):
    run = ladybug.Connection(ladybug.Database(max_num_threads=1)).execute
    for table, columns, rows in (
        ("NODE TABLE person", "id INT64 PRIMARY KEY, name STRING", [row[:2] for row in PERSONS]),
        ("REL TABLE boss", "FROM person TO person", [row[::2] for row in PERSONS]),
        ("REL TABLE knows", "FROM person TO person", KNOWS),
    ):
        pl.DataFrame(rows, orient="row").write_csv(OUT / "rows.csv", include_header=False)
        run(f"CREATE {table}({columns}); COPY {table.split()[-1]} FROM '{OUT / 'rows.csv'}';")
    return run


def rows():
    (source := OUT / "people.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as database, database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO person VALUES (?, ?, ?)", PERSONS)
        database.executemany("INSERT INTO knows VALUES (?, ?)", KNOWS)
    hb.apply(source, (chosen := decisions()).head(4))  # Loads the kernels.
    graph, reading = timed(hb.read, source)
    for ending, engine in {
        ".parquet": None,
        ".sql": sqlite,
        ".ru": oxigraph,
        ".cypher": ladybug_database,
    }.items():
        _, writing = timed(hb.apply, graph, chosen, patch := OUT / f"fixes{ending}", base=BASE)
        running = engine and timed(engine(source), patch.read_text())[1]
        yield f"`{ending}`", writing, writing / reading, running


if __name__ == "__main__":
    logging.getLogger("hornbeam").setLevel(logging.ERROR)
    OUT.mkdir(parents=True, exist_ok=True)
    print_table(["Output", "Writing", "Times reading the graph", "Running"], rows())
