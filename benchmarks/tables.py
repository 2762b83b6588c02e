"""Reading a million generated rows in four tables, beside fetching them with `sqlite3` and nothing more.

python -m benchmarks.tables
"""

import csv
import random
import sqlite3
import sys
from contextlib import closing

from benchmarks.harness import HORNBEAM, OUT, print_table, run

SCHEMA = """
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, city TEXT, born DATE);
CREATE TABLE product (id INTEGER PRIMARY KEY, title TEXT, price REAL);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customer, placed TIMESTAMP, total REAL);
CREATE TABLE item (
    sale_id INT REFERENCES sale, product_id INT REFERENCES product, quantity INT, price REAL,
    PRIMARY KEY (sale_id, product_id)
);
"""
FETCH = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
FETCH += "[db.execute(f'SELECT * FROM {table}').fetchall() for table in sys.argv[2:]]"
DATABASE, EXPORT, MAPPING = OUT / "shop.db", OUT / "shop", OUT / "shop.toml"
draw = random.Random(0).randrange


def day():
    return f"{draw(1950, 2020)}-{draw(1, 13):02}-{draw(1, 29):02}"


TABLES = {
    "customer": (90_000, lambda: (f"Name {draw(10**7)}", f"City {draw(500)}", day())),
    "product": (10_000, lambda: (f"Thing {draw(10**7)}", draw(10**4) / 100)),
    "sale": (450_000, lambda: (draw(90_000), f"{day()} {draw(24):02}:{draw(60):02}:00", draw(10**5) / 100)),
    "item": (450_000, lambda: (draw(10_000), draw(1, 9), draw(10**4) / 100)),
}


def generate():
    EXPORT.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.executescript(SCHEMA)
        for table, (size, cells) in TABLES.items():
            names = [column[0] for column in database.execute(f"SELECT * FROM {table}").description]
            made = [(number, *cells()) for number in range(size)]
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})", made)
            with (EXPORT / f"{table}.csv").open("w", newline="") as stream:
                csv.writer(stream).writerows([names, *made])


def rows():
    read = sys.executable, "-c", "import hornbeam, sys; hornbeam.read(sys.argv[1])"
    fetched = run(sys.executable, "-c", FETCH, DATABASE, *TABLES)
    for job, command in {
        "Read SQLite": (*read, DATABASE),
        "`map` its CSV export": (*HORNBEAM, "map", EXPORT, "-o", MAPPING, "--force"),
        "Read that mapping": (*read, MAPPING),
    }.items():
        done = run(*command)
        yield job, done.seconds, done.seconds / fetched.seconds, done.peak_mb


if __name__ == "__main__":
    if not DATABASE.exists():
        generate()
    print_table(["Job", "Seconds", "Times the fetch", "Peak MB"], rows())
