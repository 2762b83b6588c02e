"""F1 and time of `duplicates` with no settings, on public sets, split nodes, and a million people."""

import argparse
import resource
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.duplicate_data import damaged, mistyped, pairwise_f1, people, split_nodes
from benchmarks.harness import HORNBEAM, OUT, Run, data, print_table, run

FOUND, PEER = OUT / "duplicates.csv", Path(__file__).with_name("splink_peer.py")
SPLITS = {
    "A typing error": (0.0, mistyped),
    "Any of six kinds": (0.0, damaged),
    "A typing error, and half its edges stay too": (0.5, mistyped),
}


def tsv(path: Path, *columns: str) -> pl.DataFrame:
    return pl.read_csv(
        path, separator="\t", has_header=False, new_columns=columns, quote_char=None, infer_schema=False
    )


def timed(*command: object) -> tuple[pl.DataFrame, float, Run]:
    """The pairs that a command writes to `FOUND`, and its CPU seconds."""
    FOUND.unlink(missing_ok=True)
    before, done = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), run(*command, FOUND)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    pairs = pl.read_csv(FOUND, columns=["subject", "object", "score"], infer_schema=False)
    return pairs.cast({"score": pl.Float64}), seconds, done


def ours(*graph: object) -> tuple[pl.DataFrame, float, Run]:
    return timed(*HORNBEAM, "duplicates", *graph, "-o")


def public(splink: str | None) -> Iterator[list[object]]:
    ours("--nodes", data("febrl3", "nodes.csv"))  # These first runs compile.
    if splink is not None:
        run(splink, "-P", PEER, "febrl3", data("febrl3", "nodes.csv").parent, FOUND)
    for name in ("febrl3", "historical-50k", "dblp-acm"):
        nodes, truth = data(name, "nodes.csv"), tsv(data(name, "truth.tsv"), "id", "group")
        pairs, seconds, _ = ours(*([data(name, "edges.tsv")] if name == "dblp-acm" else []), "--nodes", nodes)
        row = [name, f"{pairwise_f1(pairs, truth):.3f}", seconds]
        if splink is None:
            yield [*row, None, None, None]
        else:
            pairs, theirs, _ = timed(splink, "-P", PEER, name, nodes.parent)
            yield [*row, f"{pairwise_f1(pairs, truth):.3f}", theirs, seconds / theirs]


def split(seed: int) -> Iterator[list[object]]:
    edges = tsv(data("fb15k-237"), "subject", "relation", "object")
    names = tsv(data("fb15k-237", "nodes.tsv"), "id", "name")[1:]
    files = OUT / "split-edges.parquet", OUT / "split-nodes.parquet"
    for title, (copied, damage) in SPLITS.items():
        *tables, truth = split_nodes(edges, names, 0.1, seed, copied, damage)
        for table, file in zip(tables, files, strict=True):
            table.write_parquet(file)
        yield [title, f"{pairwise_f1(ours(files[0], '--nodes', files[1])[0], truth):.3f}"]


def clean() -> Iterator[list[object]]:
    for name, edges, nodes in (
        ("air-routes", "edges.csv", "nodes.csv"),
        ("fb15k-237", "train.tsv", "nodes.tsv"),
    ):
        pairs = ours(data(name, edges), "--nodes", data(name, nodes))[0]
        yield [name, int((pairs["score"] >= 0.5).sum()), len(pairs)]


def scale(count: int, seed: int) -> Iterator[list[object]]:
    table, truth = people(count, seed)
    table.write_parquet(file := OUT / "people.parquet")
    pairs, seconds, done = ours("--nodes", file)
    yield [count, f"{pairwise_f1(pairs, truth):.3f}", seconds, done.seconds, done.peak_mb]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["public", "split", "clean", "scale"])
    parser.add_argument("--splink", metavar="PYTHON", help="A Python that has splink and pandas.")
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    match arguments.part:
        case "public":
            if arguments.splink is None:
                print("Splink is absent: --splink names its Python.")
            header = ["Set", "F1", "CPU seconds", "Splink's F1", "Its CPU seconds", "Time ratio"]
            print_table(header, public(arguments.splink))
        case "split":
            print_table(["Damage to the name", "F1"], split(arguments.seed))
        case "clean":
            print_table(["Graph", "Pairs at .5", "At .05"], clean())
        case "scale":
            print_table(
                ["Nodes", "F1", "CPU seconds", "Seconds", "Peak MB"], scale(arguments.nodes, arguments.seed)
            )


if __name__ == "__main__":
    main()
