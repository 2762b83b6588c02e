"""What a first run costs, and what every run spends on starting: whole processes, beside their baselines.

python -m benchmarks.first_run --earlier ../hornbeam-0.1/src
"""

import argparse
import compileall
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import HORNBEAM, ROOT, print_table, run
from hornbeam.api.example import copy_example

COMMANDS = [
    "complete -o missing.csv",
    "mine -o rules.csv",
    "constraints -o company.rules",
    "check --rules company.rules -o wrong.csv",
    "report --constraints company.rules --decisions missing.csv -o report.html",
]
GRAPH = ["company.tsv", "--nodes", "company-nodes.tsv"]
RULE = "worksIn(?p, ?d) :- memberOf(?p, ?team), partOf(?team, ?d)."


def hornbeam(folder: Path, cache: str, *arguments: str, source: Path = ROOT / "src") -> list[object]:
    return [
        "env",
        "-C",
        folder,
        f"PYTHONPATH={source}",
        f"HORNBEAM_CACHE={folder / cache}",
        *HORNBEAM,
        *arguments,
    ]


def in_turn(own: Sequence[object], baseline: Sequence[object], repeats: int) -> tuple[float, float, float]:
    """The median seconds of each, after a run that warms the caches, and their ratio."""
    pairs = [
        [run(*command, allowed=(0, 1)).seconds for command in (own, baseline)] for _ in range(repeats + 1)
    ]
    ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))
    return ours, theirs, ours / theirs


def rows(folder: Path, earlier: Path | None, repeats: int):
    cold, warm = (
        run(*hornbeam(folder, "cache", "demo", "--folder", name)).seconds for name in ("cold", "warm")
    )
    yield "`demo` with an empty cache", "`demo` again", cold, warm, cold / warm
    yield "`compile`", None, run(*hornbeam(folder, "ahead", "compile")).seconds, None, None

    (folder / "one.rules").write_text(RULE)
    deducing = hornbeam(folder, "cache", "deduce", GRAPH[0], "--rules", "one.rules", "-o", "deduced.tsv")
    importing = [sys.executable, "-c", "import polars, numpy"]
    yield "A tiny `deduce`", "Importing Polars and NumPy", *in_turn(deducing, importing, 3 * repeats)

    copy_example(folder / "earlier")
    for name, *options in map(str.split, COMMANDS if earlier else []):
        arguments = [name, *GRAPH, *options]
        baseline = hornbeam(folder / "earlier", "cache", *arguments, source=earlier)
        yield (
            f"`{name}`",
            "The earlier release",
            *in_turn(hornbeam(folder, "cache", *arguments), baseline, repeats),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--earlier",
        type=lambda name: Path(name).absolute(),
        help="the src folder of a release to compare with",
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for source in filter(None, [ROOT / "src", options.earlier]):
        compileall.compile_dir(source, quiet=1)  # As an install does.
    with tempfile.TemporaryDirectory() as name:
        copy_example(Path(name))
        header = ["Job", "Baseline", "Seconds", "The baseline's", "Ratio"]
        print_table(header, rows(Path(name), options.earlier, options.repeats))


if __name__ == "__main__":
    main()
