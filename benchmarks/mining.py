"""`mine` and `complete` beside AMIE: whole processes, warm caches, equal threads.

python -m benchmarks.mining --amie 'java -jar amie.jar'
"""

import argparse
import shlex

from benchmarks.harness import HORNBEAM, OUT, data, median_run, print_table, run

JOBS = [
    ("fb15k-237", [], []),
    ("wn18rr", [], []),
    ("fb13", [], []),
    ("wn18rr", ["--max-atoms", "4"], ["-maxad", "4"]),
    ("wn18rr", ["--constants"], ["-const"]),
]
WITH_NODES = [("air-routes", "edges.csv", "nodes.csv"), ("codex-s", "train.tsv", "nodes.tsv")]


def rows(amie: list[str], threads: int):
    for name, ours, theirs in JOBS:
        graph = data(name)
        peer = run(*amie, "-nc", threads, *theirs, graph) if amie else None
        commands = [["mine", *ours]]
        if name == "fb15k-237":
            commands += [["complete", "--confidence", "rc"]]
        for command in commands:
            own = median_run(*HORNBEAM, *command, graph, "--threads", threads, "-o", OUT / "result.tsv")
            beside = (peer.seconds, peer.peak_mb, peer.seconds / own.seconds) if peer else (None,) * 3
            yield name, f"`{' '.join(command)}`", own.seconds, own.peak_mb, *beside


def attribute_rows(threads: int):
    for name, edges, nodes in WITH_NODES:
        files = [data(name, edges), "--nodes", data(name, nodes), "--threads", threads]
        own = median_run(*HORNBEAM, "mine", *files, "--attributes", "-o", OUT / "result.tsv")
        rules = len((OUT / "result.tsv").read_text().splitlines()) - 1
        yield name, rules, own.seconds, own.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--amie", default="", help="the command that starts AMIE")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--attributes", action="store_true", help="time `mine --attributes` instead")
    options = parser.parse_args()
    if options.attributes:
        print_table(["Graph", "Rules", "Seconds", "Peak MB"], attribute_rows(options.threads))
        return
    if not options.amie:
        print("AMIE is absent: give its command with --amie to get ratios.\n")
    header = ["Graph", "Command", "Seconds", "Peak MB", "AMIE's seconds", "AMIE's MB", "Times faster"]
    print_table(header, rows(shlex.split(options.amie), options.threads))


if __name__ == "__main__":
    main()
