"""`audit`, labels and given facts: how right are the best rows, how honest the scores, and what do they cost?

python -m benchmarks.judging wrong honesty labels facts time --other OLD/src
"""

import argparse
import logging
import os

import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.completion import TRIPLE, bands, is_in, triples, with_twins
from benchmarks.generate import planted_graph
from benchmarks.harness import HORNBEAM, OUT, ROOT, data, print_table, run

JOBS = ["fb15k-237:caged", "wn18rr:caged", "codex-s:side", "codex-s:labelled"]


def false_edges(facts: pl.DataFrame, noise: str, share: float, seed: int) -> pl.DataFrame:
    """`caged`: half have one part replaced uniformly, and half all three. `side`: an end from a sibling."""
    random, size = np.random.default_rng(seed), round(share * len(facts))
    drawn = facts[random.integers(len(facts), size=5 * size)]
    if noise == "caged":
        nodes, relations = (
            pl.concat([facts["subject"], facts["object"]]).unique().sort(),
            facts["relation"].unique().sort(),
        )
        donors = [names[random.integers(len(names), size=len(drawn))] for names in (nodes, relations, nodes)]
        parts = np.where(random.random(len(drawn)) < 0.5, random.integers(3, size=len(drawn)), -1)
    else:
        donors = drawn.select(pl.all().shuffle(seed).over("relation")).get_columns()
        parts = 2 * random.integers(2, size=len(drawn))
    spoiled = drawn.with_columns(
        donor.zip_with(pl.Series((parts == part) | (parts < 0)), drawn[column]).alias(column)
        for part, (column, donor) in enumerate(zip(TRIPLE, donors, strict=True))
    )
    return spoiled.join(facts, TRIPLE, "anti", maintain_order="left").unique(maintain_order=True)[:size]


def wrong(jobs: list[str], seed: int) -> None:
    def row(job: str) -> list[object]:
        name, noise = job.split(":")
        facts = triples(name, "train", "valid", "test")
        false = (
            triples(name, "test_negatives") if noise == "labelled" else false_edges(facts, noise, 0.05, seed)
        )
        found = hb.audit(pl.concat([facts, false]), top=10 * len(false), min_score=0)
        is_wrong = is_in(found, false)
        best = (is_wrong[:size].mean() for size in ((len(facts) + len(false)) // 100, len(false)))
        return [name, f"`{noise}`", *(f"{share:.3f}" for share in best), bands(found, is_wrong)[0]]

    print_table(["Graph", "Noise", "Precision at 1%", "At 5%", "Widest gap"], map(row, jobs))


def honesty(seed: int) -> None:
    def row(name: str, share: float, twins: str) -> list[object]:
        facts = (
            planted_graph(30_000, seed).unique(maintain_order=True)
            if name == "generated"
            else triples(name, "train", "valid", "test")
        )
        false = false_edges(facts, "caged", share, seed) if share else facts.clear()
        found = hb.audit(with_twins(pl.concat([facts, false]), twins), top=len(facts), min_score=0)
        likely = int((found["score"] > 0.5).sum())
        return [
            name,
            f"{share:.0%}",
            twins or "none",
            likely,
            *bands(found, is_in(found, with_twins(false, twins))),
        ]

    cases = [
        ("wn18rr", 0.01, ""),
        ("wn18rr", 0.01, "inverse"),
        ("wn18rr", 0.05, "inverse"),
        ("kinship", 0.01, ""),
    ]
    header = ["Graph", "Planted", "Twins", "Above .5", "Widest gap", "Mean score / share wrong, by band"]
    print_table(header, (row(*case) for case in [*cases, ("generated", 0, "")]))


def labels(seed: int) -> None:
    facts = hb.read(data("codex-s"), nodes=data("codex-s", "nodes.tsv")).to_frame()
    is_hidden = (facts["kind"] == "label") & pl.Series(np.random.default_rng(seed).random(len(facts)) < 0.1)
    found = hb.complete(facts.filter(~is_hidden), kind="label", top=200, min_score=0)
    share = is_in(found, facts.filter(is_hidden)[TRIPLE]).mean()
    print_table(
        ["CoDEx-S labels hidden", "Share of the best 200 that are hidden"], [[int(is_hidden.sum()), share]]
    )


def given_facts(judged: str) -> None:
    parts = dict.fromkeys(["valid", judged])
    asked = pl.concat(
        triples("codex-s", part + ending).with_columns(part=pl.lit(part), true=not ending)
        for part in parts
        for ending in ("", "_negatives")
    )
    graph = hb.read(data("codex-s"), nodes=data("codex-s", "nodes.tsv"))

    def threshold(rows: pl.DataFrame) -> float:
        rows = rows.sort("score")
        right = np.append(0, np.cumsum(np.where(rows["true"], -1, 1)))
        return float(np.convolve([0, *rows["score"], 1], [0.5, 0.5], "valid")[right.argmax()])

    def row(title: str, model: hb.Model | None) -> list[object]:
        scored = asked.with_columns(hb.predict(graph, facts=asked[TRIPLE], model=model)["score"])
        valid, test = scored.filter(part="valid"), scored.filter(part=judged)
        own = {
            name: threshold(rows) for (name,), rows in valid.partition_by("relation", as_dict=True).items()
        }
        cuts = 0.5, threshold(valid), test["relation"].replace_strict(own, default=threshold(valid))
        return [title, *(((test["score"] > cut) == test["true"]).mean() for cut in cuts)]

    header = ["Model", "Accuracy at .5", "One threshold from valid", "One for each relation"]
    print_table(
        header,
        (
            row(title, make())
            for title, make in (("Quick", lambda: None), ("`train`", lambda: hb.train(graph)))
        ),
    )


def time(names: list[str], other: str | None, threads: int) -> None:
    def row(name: str, command: str, source: object) -> list[object]:
        os.environ["PYTHONPATH"] = str(source)
        run(*HORNBEAM, command, ROOT / "src/hornbeam/example/company.tsv")  # Compiles the kernels.
        took = run(*HORNBEAM, command, data(name), "--threads", threads, "-o", OUT / f"{command}-{name}.tsv")
        return [name, f"`{command}`" + ("" if source != other else ", the other version"), *took[:2]]

    jobs = [("complete", ROOT / "src"), ("audit", ROOT / "src"), *([("complete", other)] if other else [])]
    print_table(
        ["Graph", "Command", "Seconds", "Peak MB"], (row(name, *job) for name in names for job in jobs)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["wrong", "honesty", "labels", "facts", "time"])
    parser.add_argument("--graphs", nargs="+", help="only these, as GRAPH:NOISE for `wrong`")
    parser.add_argument("--other", help="another version's src folder, to time its `complete` too")
    parser.add_argument("--split", default="test", choices=["valid", "test"], help="the given facts to judge")
    parser.add_argument("--threads", type=int, default=2, help="for the timed runs")
    parser.add_argument("--seed", type=int, default=7, help="of the noise")
    options = parser.parse_args()
    logging.getLogger("hornbeam").setLevel(logging.ERROR)
    jobs = {
        "wrong": lambda: wrong(options.graphs or JOBS, options.seed),
        "honesty": lambda: honesty(options.seed),
        "labels": lambda: labels(options.seed),
        "facts": lambda: given_facts(options.split),
        "time": lambda: time(options.graphs or ["fb15k-237"], options.other, options.threads),
    }
    for part in options.parts:
        jobs[part]()


if __name__ == "__main__":
    main()
