"""One small database, in SQL that SQLite and PostgreSQL both take."""

import sqlite3
from contextlib import closing

SHOP = """
CREATE TABLE customer (
    id INTEGER PRIMARY KEY, name TEXT, zip TEXT, vip BOOLEAN, joined TIMESTAMP,
    parent_id INTEGER REFERENCES customer
);
CREATE TABLE product (code TEXT PRIMARY KEY, title TEXT, price NUMERIC(8, 2));
CREATE TABLE "order" (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer (id));
CREATE TABLE line (
    order_id INTEGER REFERENCES "order", line_no INTEGER, product_code TEXT REFERENCES product,
    PRIMARY KEY (order_id, line_no)
);
CREATE TABLE parcel (
    id INTEGER PRIMARY KEY, line_no INTEGER, order_id INTEGER, weight REAL,
    FOREIGN KEY (line_no, order_id) REFERENCES line (line_no, order_id)
);
CREATE TABLE rating (
    customer_id INTEGER REFERENCES customer, product_code TEXT REFERENCES product, stars INTEGER,
    PRIMARY KEY (customer_id, product_code)
);
CREATE TABLE log (level TEXT, note TEXT);
INSERT INTO customer VALUES
    (1, 'Ana "A", O''Neil', '02134', TRUE, '2020-01-02 03:04:05.000', NULL),
    (2, 'Bö
Lund', '97201', FALSE, '2021-05-06 07:08:09.5', 1),
    (3, NULL, NULL, NULL, NULL, 1);
INSERT INTO product VALUES ('a/1', 'Tea', 4.50), ('B2', 'Pot', 20);
INSERT INTO "order" VALUES (10, 1), (11, 2), (12, NULL);
INSERT INTO line VALUES (10, 1, 'a/1'), (10, 2, 'B2'), (11, 1, 'B2');
INSERT INTO parcel VALUES (1, 2, 10, 0.25), (2, 1, 11, 3), (3, NULL, 11, 1);
INSERT INTO rating VALUES (1, 'a/1', 5), (1, 'B2', NULL), (2, 'B2', 1);
INSERT INTO log VALUES ('info', 'up'), ('info', 'up'), ('info', 'down');
"""
TABLES = ["customer", "product", "order", "line", "parcel", "rating", "log"]


def sqlite_file(path, script=SHOP):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path
