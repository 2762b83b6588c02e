"""Workloads with negation, aggregates, arithmetic and merging, in the language of each system."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.harness import data
from benchmarks.workloads import names_of, rows_of


class Workload(NamedTuple):
    facts: Callable[[], pl.DataFrame]
    """For the peers, each relation or attribute is a table (s, o) of integers."""
    results: dict[str, bool]
    """The relations and attributes that must agree, and for each whether its numbers are summed too."""
    rules: str
    duckdb: str
    souffle: str
    nemo: str


def genes(*relations: str) -> Callable[[], pl.DataFrame]:
    def facts() -> pl.DataFrame:
        columns = ["subject", "relation", "object"]
        triples = pl.read_csv(
            data("genes"), separator="\t", has_header=False, new_columns=columns, infer_schema=False
        )
        return triples.filter(pl.col("relation").is_in(relations)).with_columns(kind=pl.lit("edge"))

    return facts


def orders(count: int = 250_000) -> pl.DataFrame:
    """Orders of about four lines each. Prices are in cents, since not every peer has exact decimals."""
    random, lines = np.random.default_rng(0), names_of("l", np.arange(4 * count))

    def numbers(high: int) -> pl.Series:
        return pl.Series(random.integers(1, high, len(lines))).cast(pl.String)

    return pl.concat(
        [
            rows_of(names_of("o", random.integers(0, count, len(lines))), "line", lines),
            rows_of(
                names_of("o", np.arange(count)),
                "buyer",
                names_of("c", random.integers(0, count // 10, count)),
            ),
            rows_of(lines, "price", numbers(5000), "number"),
            rows_of(lines, "quantity", numbers(10), "number"),
        ]
    )


def records(count: int = 300_000) -> pl.DataFrame:
    """Customer records, of which many share a mail address or a phone, each with two purchases."""
    random, everyone = np.random.default_rng(0), names_of("r", np.arange(count))
    buyers = pl.concat([everyone, everyone])
    return pl.concat(
        [
            rows_of(everyone, "mail", names_of("m", random.integers(0, 2 * count, count)), "text"),
            rows_of(everyone, "phone", names_of("t", random.integers(0, 2 * count, count)), "text"),
            rows_of(buyers, "bought", names_of("p", random.integers(0, 1000, len(buyers)))),
        ]
    ).unique(maintain_order=True)


STRATIFIED = {
    "specific": Workload(
        genes("isa", "process", "disease"),
        {"specific": False, "candidate": False},
        """above(?t, ?u) :- isa(?t, ?u).
        above(?t, ?v) :- isa(?t, ?u), above(?u, ?v).
        implied(?g, ?u) :- process(?g, ?t), above(?t, ?u).
        specific(?g, ?t) :- process(?g, ?t), not implied(?g, ?t).
        candidate(?g, ?t) :- implied(?g, ?t), not disease(?g, ?).""",
        """CREATE TABLE above AS WITH RECURSIVE a(s, o) AS (
            FROM isa UNION SELECT i.s, a.o FROM isa i JOIN a ON i.o = a.s) FROM a;
        CREATE TABLE implied AS SELECT DISTINCT p.s, a.o FROM process p JOIN above a ON p.o = a.s;
        CREATE TABLE specific AS FROM process ANTI JOIN implied USING (s, o);
        CREATE TABLE candidate AS FROM implied ANTI JOIN disease USING (s)""",
        """above(t, u) :- isa(t, u).
        above(t, v) :- isa(t, u), above(u, v).
        implied(g, u) :- process(g, t), above(t, u).
        specific(g, t) :- process(g, t), !implied(g, t).
        candidate(g, t) :- implied(g, t), !disease(g, _).""",
        """above(?t, ?u) :- isa(?t, ?u).
        above(?t, ?v) :- isa(?t, ?u), above(?u, ?v).
        implied(?g, ?u) :- process(?g, ?t), above(?t, ?u).
        specific(?g, ?t) :- process(?g, ?t), ~implied(?g, ?t).
        ill(?g) :- disease(?g, _).
        candidate(?g, ?t) :- implied(?g, ?t), ~ill(?g).""",
    ),
    "citations": Workload(
        genes("citedIn"),
        {"size": True, "partners": True},
        """?p.size += count{?g : citedIn(?g, ?p)} :- citedIn(?, ?p).
        Focused(?p) :- ?p.size <= 10.
        ?g.partners += count{?h : citedIn(?g, ?p), Focused(?p), citedIn(?h, ?p)}
            :- citedIn(?g, ?q), Focused(?q).""",
        """CREATE TABLE size AS SELECT o AS s, count(*) AS o FROM citedIn GROUP BY ALL;
        CREATE TABLE focused AS FROM citedIn c SEMI JOIN (FROM size WHERE o <= 10) f ON c.o = f.s;
        CREATE TABLE partners AS SELECT a.s, count(DISTINCT b.s) AS o
            FROM focused a JOIN focused b USING (o) GROUP BY a.s""",
        """paper(p, 0) :- citedIn(_, p).
        size(p, n) :- paper(p, _), n = count : { citedIn(_, p) }.
        partner(g, h) :- size(p, n), n <= 10, citedIn(g, p), citedIn(h, p).
        gene(g, 0) :- partner(g, _).
        partners(g, n) :- gene(g, _), n = count : { partner(g, _) }.""",
        """size(?p, #count(?g)) :- citedIn(?g, ?p).
        focused(?p) :- size(?p, ?n), ?n <= 10.
        partners(?g, #count(?h)) :- focused(?p), citedIn(?g, ?p), citedIn(?h, ?p).""",
    ),
    "orders": Workload(
        orders,
        {"total": True, "largest": True},
        """?o.total += sum{?l.price * ?l.quantity, ?l : line(?o, ?l)} :- line(?o, ?).
        ?c.largest += max{?o.total : buyer(?o, ?c)} :- buyer(?, ?c).""",
        """CREATE TABLE total AS SELECT l.s, sum(p.o * q.o) AS o
            FROM line l JOIN price p ON p.s = l.o JOIN quantity q ON q.s = l.o GROUP BY l.s;
        CREATE TABLE largest AS SELECT b.o AS s, max(t.o) AS o
            FROM buyer b JOIN total t USING (s) GROUP BY b.o""",
        """sold(o, 0) :- line(o, _).
        total(o, t) :- sold(o, _), t = sum p * q : { line(o, l), price(l, p), quantity(l, q) }.
        client(c, 0) :- buyer(_, c).
        largest(c, m) :- client(c, _), m = max t : { buyer(o, c), total(o, t) }.""",
        """total(?o, #sum(?a, ?l)) :- line(?o, ?l), price(?l, ?p), quantity(?l, ?q), ?a = ?p * ?q.
        largest(?c, #max(?t)) :- buyer(?o, ?c), total(?o, ?t).""",
    ),
    "merging": Workload(
        records,
        {"basket": True},
        """@merge ?x = ?y :- ?x.mail = ?y.mail.
        @merge ?x = ?y :- ?x.phone = ?y.phone.
        ?x.basket += count{?p : bought(?x, ?p)} :- bought(?x, ?).""",
        """CREATE TABLE link AS SELECT a.s, b.s AS o FROM mail a JOIN mail b USING (o)
            UNION SELECT a.s, b.s FROM phone a JOIN phone b USING (o);
        CREATE TABLE lead AS WITH RECURSIVE r(s, o) AS (
            FROM link UNION SELECT r.s, l.o FROM r JOIN link l ON r.o = l.s)
            SELECT s, min(o) AS o FROM r GROUP BY s;
        CREATE TABLE own AS SELECT l.o AS s, count(DISTINCT b.o) AS o
            FROM lead l JOIN bought b USING (s) GROUP BY l.o;
        CREATE TABLE basket AS SELECT l.s, own.o FROM lead l JOIN own ON l.o = own.s""",
        """.decl same(s: number, o: number) eqrel
        same(x, y) :- mail(x, m), mail(y, m).
        same(x, y) :- phone(x, t), phone(y, t).
        lead(x, m) :- mail(x, _), m = min y : { same(x, y) }.
        held(m, p) :- lead(x, m), bought(x, p).
        basket(x, n) :- lead(x, m), n = count : { held(m, _) }.""",
        """link(?x, ?y) :- mail(?x, ?m), mail(?y, ?m).
        link(?x, ?y) :- phone(?x, ?t), phone(?y, ?t).
        same(?x, ?y) :- link(?x, ?y).
        same(?x, ?z) :- same(?x, ?y), link(?y, ?z).
        lead(?x, #min(?y)) :- same(?x, ?y).
        own(?m, #count(?p)) :- lead(?x, ?m), bought(?x, ?p).
        basket(?x, ?n) :- lead(?x, ?m), own(?m, ?n).""",
    ),
}
