"""SHACL from files to a report, beside pyshifty and pySHACL, and whether the results are pySHACL's.

python -m benchmarks.shapes [speed] [agreement] [--peers PYTHON] [--without pyshacl]
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from benchmarks.harness import HORNBEAM, Run, print_table, run
from benchmarks.shape_reports import results_in
from benchmarks.shape_workloads import FOLDER, Workload, brick, dcat_ap, staff
from hornbeam.io.graphs.schema import read_schema

PEERS = ("pyshifty", "pyshacl")


def validate(tool: str, workload: Workload, python: str) -> tuple[Run, Counter]:
    report = FOLDER / f"report-{tool}.nt"
    if tool == "hornbeam":
        command = [*HORNBEAM, "check", *workload.graphs, "--shapes", workload.shapes, "-o", report]
    else:
        command = [python, "-m", "benchmarks.shapes_peer", tool, report, workload.shapes, *workload.graphs]
    return run(*command, allowed=(0, 1, 3) if tool == "hornbeam" else (0,)), results_in(read_schema(report))


def speed(python: str, peers: Sequence[str]) -> Iterator[list[object]]:
    validate("hornbeam", staff(1000), python)  # It compiles the kernels.
    for workload, others in [(brick("bldg37"), peers), (staff(100_000), ()), (staff(1_000_000), peers)]:
        ours, expected = validate("hornbeam", workload, python)
        yield [workload.name, "hornbeam", ours.seconds, ours.peak_mb, None, expected.total(), None]
        for peer in others:
            theirs, found = validate(peer, workload, python)
            ratio, same = theirs.seconds / ours.seconds, "yes" if found == expected else "no"
            yield [workload.name, peer, theirs.seconds, theirs.peak_mb, ratio, found.total(), same]


def agreement(python: str) -> Iterator[list[object]]:
    shapes = ("dcat-ap-SHACL", "shapes", "shapes_recommended", "range")
    examples = ("bee-population", "bee-population-dataset-series")
    buildings = map(brick, ("bldg6", "bldg12", "bldg37"))
    for workload in [*(dcat_ap(*pair) for pair in product(shapes, examples)), *buildings]:
        ours, theirs = (validate(tool, workload, python)[1] for tool in ("hornbeam", "pyshacl"))
        yield [workload.name, ours.total(), (ours - theirs).total(), (theirs - ours).total()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "agreement"])
    parser.add_argument("--peers", metavar="PYTHON", help="a Python with pyshacl and pyshifty")
    parser.add_argument("--without", choices=PEERS, help="a peer to leave out of `speed`")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    peers = [peer for peer in PEERS if options.peers and peer != options.without]
    if not options.peers:
        print("The peers are absent: --peers names a Python that has them.", file=sys.stderr)
    if "speed" in options.parts:
        header = ["Graph", "Tool", "Seconds", "Peak MB", "Ratio", "Results", "The same"]
        print_table(header, speed(options.peers, peers))
    if "agreement" in options.parts and options.peers:
        print_table(["Graph", "Results", "Only here", "Only pySHACL's"], agreement(options.peers))


if __name__ == "__main__":
    main()
