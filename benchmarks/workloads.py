"""The deduction workloads, each as Hornbeam's rules, Soufflé's program and DuckDB's queries."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.duckdb_friends import friends_in_duckdb
from benchmarks.harness import data


class Workload(NamedTuple):
    facts: Callable[..., pl.DataFrame]
    """Makes a facts table. For the peers, each relation or attribute is a table (s, o) of integers."""
    rules: str
    results: tuple[str, ...]
    """The relations whose final sizes must agree."""
    souffle: str
    duckdb: Callable


def rows_of(subjects: pl.Series, relation: str, objects: pl.Series | str, kind: str = "edge") -> pl.DataFrame:
    return pl.select(subject=subjects, relation=pl.lit(relation), object=pl.lit(objects), kind=pl.lit(kind))


def names_of(prefix: str, numbers: np.ndarray) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String)


def wordnet() -> pl.DataFrame:
    columns = ["subject", "relation", "object"]
    triples = pl.read_csv(
        data("wn18rr"), separator="\t", has_header=False, new_columns=columns, infer_schema=False
    )
    chosen = triples.filter(pl.col("relation").is_in(["_hypernym", "_has_part"]))
    return chosen.with_columns(pl.col("relation").str.strip_prefix("_"), kind=pl.lit("edge"))


def chain(edges: int = 100_000) -> pl.DataFrame:
    nodes = names_of("n", np.arange(edges + 1))
    return pl.concat([rows_of(nodes[:-1], "next", nodes[1:]), rows_of(nodes[:1], "reach", nodes[:1])])


def friends(people: int = 100_000, seed: int = 0) -> pl.DataFrame:
    """Towns of 100 people with 5 cafes each. A person has one of 4 interests, 7 friends and 3 visits."""
    random = np.random.default_rng(seed)
    cafes, everyone = people // 20, np.arange(people)
    left = random.integers(0, people, people * 7 // 2)
    nearby = left // 100 * 100 + random.integers(0, 100, len(left))
    right = np.where(random.random(len(left)) < 0.9, nearby, random.integers(0, people, len(left)))
    left, right = left[left != right], right[left != right]
    visitors = np.repeat(everyone, 3)
    local = visitors // 100 * 5 + random.random((people, 5)).argsort(axis=1)[:, :3].ravel()
    visited = np.where(
        random.random(len(visitors)) < 0.8, local, (random.zipf(1.5, len(visitors)) - 1) % cafes
    )
    parts = [
        rows_of(
            names_of("p", np.concatenate([left, right])),
            "friend",
            names_of("p", np.concatenate([right, left])),
        ),
        rows_of(names_of("p", visitors), "visits", names_of("c", visited)),
        rows_of(names_of("p", everyone), "interest", names_of("i", random.integers(0, 4, people)), "text"),
        rows_of(names_of("c", np.arange(cafes)), "type", "Cafe", "label"),
    ]
    return pl.concat(parts).unique(maintain_order=True)


def _queries(*statements: str) -> Callable:
    return lambda database: [database.execute(statement) for statement in statements]


WORKLOADS = {
    "ancestors": Workload(
        wordnet,
        """ancestor(?x, ?y) :- hypernym(?x, ?y).
        ancestor(?x, ?z) :- hypernym(?x, ?y), ancestor(?y, ?z).
        part(?x, ?p) :- has_part(?x, ?p).
        part(?x, ?p) :- ancestor(?x, ?y), has_part(?y, ?p).""",
        ("ancestor", "part"),
        """ancestor(x, y) :- hypernym(x, y).
        ancestor(x, z) :- hypernym(x, y), ancestor(y, z).
        part(x, p) :- has_part(x, p).
        part(x, p) :- ancestor(x, y), has_part(y, p).""",
        _queries(
            """CREATE TABLE ancestor AS WITH RECURSIVE a(s, o) AS (
                FROM hypernym UNION SELECT h.s, a.o FROM hypernym h JOIN a ON h.o = a.s) FROM a""",
            """CREATE TABLE part AS FROM has_part
                UNION SELECT a.s, p.o FROM ancestor a JOIN has_part p ON a.o = p.s""",
        ),
    ),
    "generation": Workload(
        wordnet,
        """generation(?x, ?y) :- hypernym(?x, ?p), hypernym(?y, ?p), ?x != ?y.
        generation(?x, ?y) :- hypernym(?x, ?a), generation(?a, ?b), hypernym(?y, ?b).""",
        ("generation",),
        """generation(x, y) :- hypernym(x, p), hypernym(y, p), x != y.
        generation(x, y) :- generation(a, b), hypernym(x, a), hypernym(y, b).""",
        _queries(
            """CREATE TABLE generation AS WITH RECURSIVE g(s, o) AS (
                SELECT a.s, b.s FROM hypernym a JOIN hypernym b ON a.o = b.o AND a.s <> b.s
                UNION SELECT a.s, b.s FROM g JOIN hypernym a ON a.o = g.s JOIN hypernym b ON b.o = g.o
                ) FROM g"""
        ),
    ),
    "friends": Workload(
        friends,
        """friend(?x, ?z) :- friend(?x, ?y), friend(?y, ?z), Cafe(?c),
            visits(?x, ?c), visits(?y, ?c), visits(?z, ?c),
            ?x.interest = ?y.interest, ?z.interest = ?y.interest, ?x != ?z.""",
        ("friend",),
        """friend(x, z) :- friend(x, y), friend(y, z), interest(x, i), interest(y, i), interest(z, i), x != z,
            visits(x, c), visits(y, c), visits(z, c), type(c, _).""",
        friends_in_duckdb,
    ),
    "chain": Workload(
        chain,
        "reach(?s, ?z) :- reach(?s, ?y), next(?y, ?z).",
        ("reach",),
        "reach(s, z) :- reach(s, y), next(y, z).",
        _queries(
            """CREATE OR REPLACE TABLE reach AS WITH RECURSIVE r(s, o) AS (
                FROM reach UNION SELECT r.s, n.o FROM r JOIN next n ON r.o = n.s) FROM r"""
        ),
    ),
}
