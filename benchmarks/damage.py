"""Real graphs with facts removed and corrupted at random."""

from typing import NamedTuple

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.harness import data

Fact = tuple[str, str, str, str]
COLUMNS = ["subject", "relation", "object", "kind"]


def real_graph(name: str) -> hb.Graph:
    if name == "air-routes":
        return hb.read(data(name, "edges.csv"), nodes=data(name, "nodes.csv"))
    return hb.read(data(name), nodes=data(name, "nodes.tsv") if name == "codex-s" else None)


def facts_of(table: pl.DataFrame) -> set[Fact]:
    return set(table.select(COLUMNS).drop_nulls().rows())


class Damaged(NamedTuple):
    graph: hb.Graph
    missing: set[Fact]
    """True facts that it lacks: the removed ones, and the originals of the corrupted ones."""
    wrong: set[Fact]


def damaged(graph: hb.Graph, removed: float, corrupted: float, plausible: bool, seed: int) -> Damaged:
    """An edge gets another subject or object, and a label or value is replaced.

    What is put in comes from another fact of the same relation. Unless the damage is `plausible`, an
    edge's new end is any node.
    """
    random = np.random.default_rng(seed)
    facts = graph.to_frame().filter(pl.col("kind") != "node").rows()
    true, nodes, siblings = set(facts), list(graph.nodes), {}
    for fact in facts:
        siblings.setdefault((fact[1], fact[3]), []).append(fact)
    shuffled = (facts[number] for number in random.permutation(len(facts)))
    missing, wrong = {next(shuffled) for _ in range(round(removed * len(facts)))}, set()
    while len(wrong) < round(corrupted * len(facts)):
        fact = next(shuffled)
        donors, is_edge = siblings[fact[1], fact[3]], fact[3] == "edge"
        for _ in range(20):  # Nearly every copy of some facts is true as well.
            end = 0 if is_edge and random.random() < 0.5 else 2
            anywhere = is_edge and not plausible
            new = (
                nodes[random.integers(len(nodes))] if anywhere else donors[random.integers(len(donors))][end]
            )
            copy = (*fact[:end], new, *fact[end + 1 :])
            if copy not in true and copy not in wrong:
                missing.add(fact)
                wrong.add(copy)
                break
    return Damaged(
        hb.read(pl.DataFrame(sorted(true - missing | wrong), COLUMNS, orient="row")), missing, wrong
    )


def measures(found: set[Fact], wanted: set[Fact]) -> tuple[int, float | None, float, float]:
    """How many were found, then precision, recall and F-measure."""
    right = len(found & wanted)
    precision = right / len(found) if found else None
    return len(found), precision, right / len(wanted), 2 * right / (len(found) + len(wanted))
