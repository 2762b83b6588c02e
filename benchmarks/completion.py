"""Default `complete`: are its best suggestions true, are its scores honest, and what does it cost?

python -m benchmarks.completion precision honesty time --amie 'java -jar amie.jar'
"""

import argparse
import logging
import shlex

import numpy as np
import polars as pl
from scipy.stats import mannwhitneyu

import hornbeam as hb
from benchmarks.generate import planted_graph
from benchmarks.harness import HORNBEAM, OUT, data, print_table, run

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
        lists = hb.complete(graph, seed=seed), hb.complete(graph, confidence="rc")
        return [name, *(f"{is_in(found, held_out).mean():.3f}" for found in lists)]

    print_table(["Graph", "Default", "`--confidence rc`"], map(row, names))


def separation(seed: int) -> None:
    """CoDEx's test facts against its false ones. A fact that is not suggested scores 0."""
    graph = hb.read(data("codex-s"))

    def row(title: str, found: pl.DataFrame) -> list[object]:
        true, false = (
            triples("codex-s", part).join(found, TRIPLE, "left")["score"].fill_null(0).to_numpy()
            for part in ("test", "test_negatives")
        )
        area = mannwhitneyu(true, false).statistic / (len(true) * len(false))
        return [title, area, *(int((scores > least).sum()) for least in (0, 0.5) for scores in (true, false))]

    lists = {"Default": {"seed": seed}, "`--confidence rc`": {"confidence": "rc"}}
    print_table(
        ["Scores", "ROC area", "True, listed", "False, listed", "True, over .5", "False, over .5"],
        (row(title, hb.complete(graph, top=EVERY, **options)) for title, options in lists.items()),
    )


def with_twins(facts: pl.DataFrame, twins: str) -> pl.DataFrame:
    """Every edge again, from its other end: under its own name, or under an inverse one."""
    suffix = "" if twins == "reversed" else "_inverse"
    turned = facts.select(subject="object", relation=pl.col("relation") + suffix, object="subject")
    return pl.concat([facts, turned]).unique(maintain_order=True) if twins else facts


def honesty(names: list[str], seed: int, shares: list[float], twins: str = "") -> None:
    """Mean score against the share that is true, in each band of width .1 with 100 suggestions or more."""

    def row(name: str, share: float) -> list[object]:
        if name == "generated":
            facts = planted_graph(30_000, seed + 1).unique(maintain_order=True)
        else:
            facts = triples(name, "train", "valid", "test")
        if twins == "reversed":  # A pair that is stored both ways already is removed as one.
            facts = with_twins(facts, twins).filter(pl.col("subject") <= pl.col("object"))
        is_removed = np.random.default_rng(seed + 1).random(len(facts)) < share
        found = hb.complete(with_twins(facts.filter(~is_removed), twins), top=EVERY, seed=seed)
        facts = with_twins(facts, twins)
        bands = (
            found.with_columns(true=is_in(found, facts))
            .group_by(band=(pl.col("score") * 10).floor())
            .agg(pl.mean("score"), pl.mean("true"), pl.len())
            .filter(pl.col("len") >= 100)
            .sort("band")
        )
        listed = ", ".join(f"{score:.2f} / {true:.2f}" for _, score, true, _ in bands.rows())
        return [name, f"{share:.0%}", f"{(bands['score'] - bands['true']).abs().max():.2f}", listed]

    header = ["Graph", "Removed", "Widest gap", "Mean score / share true, by band"]
    print_table(header, (row(name, share) for name in names for share in shares))


def time(amie: list[str], threads: int) -> None:
    graph = data("fb15k-237")
    run(*HORNBEAM, "demo")  # Compiles the kernels.
    runs = {
        "`complete`": run(*HORNBEAM, "complete", graph, "--threads", threads, "-o", OUT / "suggested.tsv")
    }
    if amie:
        runs["AMIE, mining alone"] = run(*amie, "-nc", threads, graph)
    else:
        print("AMIE is absent: give its command with --amie to time it too.\n")
    print_table(["On fb15k-237", "Seconds", "Peak MB"], ([title, *took[:2]] for title, took in runs.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["precision", "separation", "honesty", "twins", "time"])
    parser.add_argument("--graphs", nargs="+", help="only these graphs")
    parser.add_argument("--amie", default="", help="the command that starts AMIE")
    parser.add_argument("--threads", type=int, default=2, help="for the timed runs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("hornbeam").setLevel(logging.ERROR)
    if "precision" in options.parts:
        precision(options.graphs or HELD_OUT, options.seed)
    if "separation" in options.parts:
        separation(options.seed)
    if "honesty" in options.parts:
        honesty(options.graphs or WHOLE, options.seed, [0.1, 0.3])
    for twins in ("reversed", "inverse") if "twins" in options.parts else ():
        print(f"With every edge also stored as its {twins} twin:\n")
        honesty(options.graphs or WHOLE[:2], options.seed, [0.2], twins)
    if "time" in options.parts:
        time(shlex.split(options.amie), options.threads)


if __name__ == "__main__":
    main()
