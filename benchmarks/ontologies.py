"""OWL 2 RL on Brick beside `reasonable`, from file to file: `python -m benchmarks.ontologies PYTHON`.

PYTHON is an interpreter that has `reasonable`. The facts about each building's own nodes are compared too.
"""

import argparse
import math
import re
import signal
from pathlib import Path

import polars as pl
import psutil

import hornbeam as hb
from benchmarks.harness import HORNBEAM, OUT, data, median_run, print_table, run
from hornbeam.graph.columns import FACT_COLUMNS, LABEL
from hornbeam.graph.iris import BLANK, OWL

PEER = Path(__file__).with_name("reasonable_peer.py")
PATIENCE = 7
"""The peer is stopped after this many times Hornbeam's seconds, or when its memory runs out."""
BUILDINGS = "http://buildsys.org/ontologies/"


def copies(building, count):
    """The building's text over and over, each time under other IRIs."""
    path, text = OUT / f"{building}-{count}.ttl", data("brick", f"{building}.ttl").read_text()
    with path.open("w") as file:
        for number in range(count):
            file.write(re.sub(f"(?<={BUILDINGS}{building})", f"-{number}" if number else "", text))
    return path


def commands(python, graph, seconds=0):
    brick = data("brick", "Brick.ttl")
    ours = [*HORNBEAM, "deduce", graph, "--ontology", brick, "-o", OUT / "ours.nt", "--force"]
    memory = psutil.virtual_memory().available * 3 // 4  # On 100 copies the peer takes all that there is.
    return ours, [python, "-P", PEER, seconds, memory, OUT / "theirs.ttl", brick, graph]


def own_facts(*paths):
    facts = hb.read_facts(*paths)[FACT_COLUMNS].unique()
    is_trivial = pl.col("object").str.starts_with(BLANK) | (pl.col("object") == OWL + "Thing")
    return facts.filter(pl.col("subject").str.starts_with(BUILDINGS), ~is_trivial)


def agreement(python, building):
    for command in commands(python, graph := copies(building, 1)):
        run(*command)
    stored = own_facts(graph)
    ours, theirs = (
        own_facts(OUT / name).join(stored, FACT_COLUMNS, "anti") for name in ("ours.nt", "theirs.ttl")
    )
    only = (len(one.join(other, FACT_COLUMNS, "anti")) for one, other in ((ours, theirs), (theirs, ours)))
    return building, len(ours.filter(kind=LABEL)), len(ours.remove(kind=LABEL)), *only


def speed(python, count):
    graph = copies("bldg37", count)
    ours = (median_run if count == 1 else run)(*commands(python, graph)[0])
    if count == 1:
        theirs = median_run(*commands(python, graph)[1])
    else:
        limit = math.ceil(PATIENCE * ours.seconds)
        theirs = run(*commands(python, graph, limit)[1], allowed=(0, -signal.SIGALRM, -signal.SIGABRT))
    ratio = f"{'' if theirs.output.endswith('done') else 'over '}{theirs.seconds / ours.seconds:.2f}"
    return count, ours.seconds, theirs.seconds, ratio, ours.peak_mb, theirs.peak_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--copies", type=int, nargs="*", default=[1, 10, 100])
    options = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    print_table(
        ["Building", "New types", "Other new facts", "Only Hornbeam", "Only reasonable"],
        (agreement(options.python, building) for building in ("bldg6", "bldg12", "bldg37")),
    )
    print_table(
        ["Copies of bldg37", "Hornbeam, s", "reasonable, s", "Ratio", "Hornbeam, MB", "reasonable, MB"],
        (speed(options.python, count) for count in options.copies),
    )


if __name__ == "__main__":
    main()
