"""What the benchmarks share: public data, timing whole processes, and printing tables."""

import compileall
import gzip
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("HORNBEAM_SHARED", ROOT.parent / "shared"))
OUT = ROOT / "benchmarks" / "out"
HORNBEAM = [sys.executable, "-m", "hornbeam"]


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str
    cpu_seconds: float
    """With those of the processes that it started and waited for."""


def data(name: str, file: str = "train.tsv") -> Path:
    """An uncompressed copy of a public file, since not every peer reads gzip."""
    source, copy = SHARED / "data" / name / f"{file}.gz", OUT / "data" / name / file
    if not source.exists():
        sys.exit(f"{source} is absent. Set HORNBEAM_SHARED to the folder that holds data/.")
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with gzip.open(source) as packed, copy.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    return copy


# A child's peak memory starts from its parent's size, so a small process of its own launches it.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
print(f"\\n{seconds} {cpu} {usage.ru_maxrss} {os.waitstatus_to_exitcode(status)}", end="")
"""


def run(*command: object, allowed: Sequence[int] = (0,)) -> Run:
    """Time a whole process, and take its peak resident memory from the kernel."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    printed = subprocess.run(
        launcher, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True
    ).stdout
    output, _, measured = printed.rpartition("\n")
    seconds, cpu, peak, status = map(float, measured.split())
    if status not in allowed:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output[-2000:]}")
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), output, cpu)


def median_run(*command: object, repeats: int = 3) -> Run:
    """The median of some runs, after one that warms the caches."""
    compileall.compile_dir(ROOT / "src", quiet=1)  # As an install does.
    run(*command)
    return sorted(run(*command) for _ in range(repeats))[repeats // 2]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row at a time, as the results arrive."""
    print("|", " | ".join(header), "|\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("|", " | ".join(map(_cell, row)), "|", flush=True)
    print()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else "-" if value is None else str(value)
