"""Mining generated graphs of 1M and 10M facts.

python -m benchmarks.scale
"""

import sys

import polars as pl

from benchmarks.generate import PLANTED
from benchmarks.harness import HORNBEAM, OUT, median_run, print_table, run


def rows():
    smallest = None
    for facts in (10**6, 10**7):
        graph, rules = OUT / f"planted-{facts}.tsv", OUT / "rules.tsv"
        if not graph.exists():
            run(sys.executable, "-m", "benchmarks.generate", facts, graph)
        mined = median_run(*HORNBEAM, "mine", graph, "--threads", 2, "-o", rules)
        smallest = smallest or mined
        found = set(pl.read_csv(rules, separator="\t", quote_char=None)["rule"])
        planted = f"{len(found.intersection(PLANTED))} of {len(PLANTED)}"
        yield facts, mined.seconds, mined.seconds / smallest.seconds, mined.peak_mb, planted


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    print_table(["Facts", "Seconds", "Times the first", "Peak MB", "Planted rules found"], rows())
