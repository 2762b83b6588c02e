"""Default `complete`: are its best suggestions true, and are its scores honest?

python -m benchmarks.completion precision honesty twins
"""

import argparse
import logging

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.generate import planted_graph
from benchmarks.harness import data, print_table

TRIPLE = ["subject", "relation", "object"]
HELD_OUT = ["codex-s", "wn18rr", "family", "kinship", "umls", "grail-wn18rr-v1", "fb13", "fb15k-237"]
WHOLE = ["kinship", "umls", "generated"]
EVERY = 10**7


def triples(name: str, *parts: str) -> pl.DataFrame:
    files = [data(name, f"{part}.tsv") for part in parts]
    return hb.read_facts(*files).select(TRIPLE).unique(maintain_order=True)


def is_in(suggestions: pl.DataFrame, facts: pl.DataFrame) -> np.ndarray:
    marked = facts.with_columns(found=True)
    return (
        suggestions.join(marked, TRIPLE, "left", maintain_order="left")["found"].fill_null(False).to_numpy()
    )


def precision(names: list[str], seed: int) -> None:
    """The share of the best 1,000 that the valid or test file holds."""

    def row(name: str) -> list[object]:
        graph, held_out = hb.read(data(name)), triples(name, "valid", "test")
        lists = hb.complete(graph, seed=seed, min_score=0), hb.complete(graph, confidence="rc")
        return [name, *(f"{is_in(found, held_out).mean():.3f}" for found in lists)]

    print_table(["Graph", "Default", "`--confidence rc`"], map(row, names))


def with_twins(facts: pl.DataFrame, twins: str) -> pl.DataFrame:
    """Every edge again, from its other end: under its own name, or under an inverse one."""
    suffix = "" if twins == "reversed" else "_inverse"
    turned = facts.select(subject="object", relation=pl.col("relation") + suffix, object="subject")
    return pl.concat([facts, turned]).unique(maintain_order=True) if twins else facts


def bands(found: pl.DataFrame, is_right: np.ndarray) -> tuple[str, str]:
    """The widest gap, and mean score against the share that is right, in each band of .1 with 100 rows."""
    rows = (
        found.with_columns(right=is_right)
        .group_by(band=(pl.col("score") * 10).floor())
        .agg(pl.mean("score"), pl.mean("right"), pl.len())
        .filter(pl.col("len") >= 100)
        .sort("band")
    )
    listed = ", ".join(f"{score:.2f} / {right:.2f}" for _, score, right, _ in rows.rows())
    return f"{(rows['score'] - rows['right']).abs().max() or 0:.2f}", listed


def honesty(names: list[str], seed: int, shares: list[float], twins: str = "") -> None:
    def row(name: str, share: float) -> list[object]:
        if name == "generated":
            facts = planted_graph(30_000, seed + 1).unique(maintain_order=True)
        else:
            facts = triples(name, "train", "valid", "test")
        if twins == "reversed":  # A pair that is stored both ways already is removed as one.
            facts = with_twins(facts, twins).filter(pl.col("subject") <= pl.col("object"))
        is_removed = np.random.default_rng(seed + 1).random(len(facts)) < share
        found = hb.complete(with_twins(facts.filter(~is_removed), twins), top=EVERY, seed=seed)
        return [name, f"{share:.0%}", *bands(found, is_in(found, with_twins(facts, twins)))]

    header = ["Graph", "Removed", "Widest gap", "Mean score / share true, by band"]
    print_table(header, (row(name, share) for name in names for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["precision", "honesty", "twins"])
    parser.add_argument("--graphs", nargs="+", help="only these graphs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("hornbeam").setLevel(logging.ERROR)
    if "precision" in options.parts:
        precision(options.graphs or HELD_OUT, options.seed)
    if "honesty" in options.parts:
        honesty(options.graphs or WHOLE, options.seed, [0.1, 0.3])
    for twins in ("reversed", "inverse") if "twins" in options.parts else ():
        print(f"With every edge also stored as its {twins} twin:\n")
        honesty(options.graphs or WHOLE[:2], options.seed, [0.2], twins)


if __name__ == "__main__":
    main()
