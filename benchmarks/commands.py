"""Time every command and its Python function, on a small and a large input, cold and warm.

python -m benchmarks.commands --amie 'java -jar amie.jar'
python -m benchmarks.commands deduce why

The large input is all of `genes`, and the small one a thousandth of its genes. Growth is the time on the
large one over that on a tenth. A cold run has an empty kernel cache. Some jobs read earlier outputs.
"""

import argparse
import compileall
import os
import shlex
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from benchmarks.command_inputs import folder_for
from benchmarks.command_jobs import JOBS, Job
from benchmarks.harness import HORNBEAM, ROOT, Run, print_table, run

SMALL = 0.001
LONG = 30
"""A command that takes more seconds than this is nearly all its function, which is not timed again."""
_TIMER = """
import time, hornbeam as hb
g = hb.read("graph.tsv")
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""


def timed(folder: Path, *command: object) -> Run:
    with chdir(folder):
        for output in Path().glob("out.*"):
            output.unlink()
        if any("copy" in str(part) for part in command) and Path("store").exists():
            shutil.rmtree("copy", ignore_errors=True)
            shutil.copytree("store", "copy")
        if "--save" in command:
            shutil.rmtree("store", ignore_errors=True)
        return run(*command, allowed=(0, 1, 3))


def of_command(job: Job, folder: Path) -> Run:
    return timed(folder, *HORNBEAM, *shlex.split(job.command))


def of_function(job: Job, folder: Path) -> float:
    return float(timed(folder, sys.executable, "-c", _TIMER.format(job.python)).output.split()[-1])


def row(job: Job, share: float, is_cold_timed: bool, amie: list[str]) -> list[object]:
    small, tenth, large = map(folder_for, (SMALL, share / 10, share))
    cold = None
    if is_cold_timed:
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, HORNBEAM_CACHE=cache):
            cold = of_command(job, small).seconds
    warm = min(of_command(job, small).seconds for _ in range(2))
    before, whole = of_command(job, tenth), of_command(job, large)
    function = of_function(job, large) if whole.seconds < LONG else None
    name, *command = job.peer or [None]
    beside = None
    if name and (amie or name != "AMIE"):
        peer = timed(large, *(amie if name == "AMIE" else []), *command)
        beside = f"{peer.seconds / whole.seconds:.2g}x {name}"
    growth = whole.seconds / before.seconds
    return [cold, warm, of_function(job, small), whole.seconds, function, whole.peak_mb, growth, beside]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", help=f"only these, of: {', '.join(JOBS)}")
    parser.add_argument("--share", type=float, default=1, help="of the genes in the large input")
    parser.add_argument("--warm", action="store_true", help="leave out the cold runs")
    parser.add_argument("--amie", default="", help="the command that starts AMIE, with a whole path")
    options = parser.parse_args()
    if not options.amie:
        print("AMIE is absent: give its command with --amie to get its ratio.\n")
    compileall.compile_dir(ROOT / "src", quiet=1)  # As an install does.
    header = ["Command", "Small: cold", "Warm", "Python", "Large", "Python", "Peak MB", "Growth", "Speed"]
    rows = (
        [f"`{name}`", *row(JOBS[name], options.share, not options.warm, shlex.split(options.amie))]
        for name in options.jobs or JOBS
    )
    print_table(header, rows)


if __name__ == "__main__":
    main()
