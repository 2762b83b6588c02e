"""Real graphs with facts removed and corrupted, and nodes split, at random."""

from typing import NamedTuple

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.duplicate_data import mistyped
from benchmarks.harness import SHARED, data

Fact = tuple[str, str, str, str]
COLUMNS = ["subject", "relation", "object", "kind"]


def real_graph(name: str, whole: bool = False) -> hb.Graph:
    """`whole` adds the held-out facts to the training file."""
    if name == "air-routes":
        return hb.read(data(name, "edges.csv"), nodes=data(name, "nodes.csv"))
    files = [data(name, f"{part}.tsv") for part in ("train", "valid", "test")[: 3 if whole else 1]]
    has_nodes = (SHARED / "data" / name / "nodes.tsv.gz").exists()
    return hb.read(files, nodes=data(name, "nodes.tsv") if has_nodes else None)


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
    facts = graph.to_frame().filter(pl.col("kind") != "node")[COLUMNS].unique(maintain_order=True).rows()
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


def with_duplicates(graph: hb.Graph, share: float, seed: int) -> tuple[hb.Graph, dict[str, str]]:
    """The graph with second copies of some nodes, and the original of each copy.

    A copy takes 20% to 50% of the node's edges. It has the labels and four in five of the values, and
    three in ten of its texts have a typing error.
    """
    random = np.random.default_rng(seed)
    facts = graph.to_frame()[COLUMNS]
    edges = facts.filter(kind="edge")
    ends = pl.concat([edges["subject"], edges["object"]]).value_counts().sort("subject")
    chosen = ends.filter(pl.col("count") >= 4)["subject"].sample(round(share * len(graph.nodes)), seed=seed)
    copies = dict(zip(chosen, (f"x{number}" for number in random.permutation(len(chosen))), strict=True))
    taken = dict(zip(chosen, random.uniform(0.2, 0.5, len(chosen)), strict=True))

    def end(node: str) -> str:
        return copies[node] if random.random() < taken.get(node, 0) else node

    rows = [(end(subject), relation, end(target), kind) for subject, relation, target, kind in edges.rows()]
    for subject, relation, target, kind in facts.filter(pl.col("kind") != "edge").rows():
        rows.append((subject, relation, target, kind))
        if subject in copies and (kind == "label" or random.random() < 0.8):
            is_mistyped = kind == "text" and len(target) > 1 and random.random() < 0.3
            rows.append(
                (copies[subject], relation, mistyped(target, random) if is_mistyped else target, kind)
            )
    return hb.read(pl.DataFrame(rows, COLUMNS, orient="row")), {copy: node for node, copy in copies.items()}
