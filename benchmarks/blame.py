"""Corrupt 1% of a real graph: which of those facts do `constraints` and `check` blame?

python -m benchmarks.blame codex-s air-routes fb15k-237

Constraints are proposed from the corrupted graph, with the defaults, and nobody edits them. A blamed fact
is right only if it was put in, or taken out, though the real graphs have mistakes of their own.
"""

import argparse
import time
from collections.abc import Iterator

import hornbeam as hb
from benchmarks.damage import COLUMNS, damaged, facts_of, real_graph
from benchmarks.harness import print_table

HEADER = ["Graph", "New end", "Corrupted", "Blamed", "Precision", "Recall"]
HEADER += ["Right pick", "Seconds"]


def rows(name: str, seed: int) -> Iterator[list[object]]:
    clean = real_graph(name)
    for plausible in (False, True):
        graph, missing, wrong = damaged(clean, 0, 0.01, plausible, seed)
        rules = hb.constraints(graph)
        before = hb.check(clean, rules, blame=False)
        started = time.process_time()
        violations = hb.check(graph, hb.constraints(graph))
        seconds = time.process_time() - started
        # Of the violations that the corruption brought and that offer a choice, the share blamed on it.
        old = {frozenset(item for item in row.items() if item[1]) for row in before.to_dicts()}
        picks = [
            tuple(row[column] for column in COLUMNS) in (missing if row["action"] == "add" else wrong)
            for row in violations.drop_nulls("next_support").to_dicts()
            if frozenset(
                (key, node) for key, node in row.items() if (node and key[0] == "?") or key == "rule"
            )
            not in old
        ]
        named = violations.filter(action="remove"), violations.filter(action="add")
        right = len(facts_of(named[0]) & wrong) + len(facts_of(named[1]) & missing)
        blamed = len(facts_of(violations))
        yield [
            name,
            "from the relation" if plausible else "any node",
            len(wrong),
            blamed,
            right / blamed,
            right / len(wrong),
            sum(picks) / len(picks) if picks else None,
            seconds,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_table(HEADER, (row for name in arguments.graphs for row in rows(name, arguments.seed)))


if __name__ == "__main__":
    main()
