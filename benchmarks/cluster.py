"""Deduction on local workers against one process, from a folder of Parquet files to Parquet.

python -m benchmarks.cluster [--people 1000000] [--workers 1 2 4]

It needs Linux, for the workers' peak memory.
"""

import argparse
import re
import resource
import shutil
import time
from pathlib import Path

import polars as pl
import psutil

import hornbeam as hb
from benchmarks.harness import HORNBEAM, OUT, print_table, run
from benchmarks.workloads import WORKLOADS

FILES = 32
FRIENDS = WORKLOADS["friends"]


def graph_folder(people: int) -> Path:
    """The rows are shuffled, so that no file favours a worker."""
    folder = OUT / f"friends-{people}-parts"
    if not folder.exists():
        facts = FRIENDS.facts(people).sample(fraction=1, shuffle=True, seed=0)
        folder.mkdir(parents=True)
        for number in range(FILES):
            facts.gather_every(FILES, number).write_parquet(folder / f"{number:02}.parquet")
    return folder


def alone(folder: Path, output: Path) -> list[object]:
    rules = OUT / "friends.rules"
    rules.write_text(FRIENDS.rules)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = run(*HORNBEAM, "deduce", *sorted(folder.iterdir()), "--rules", rules, "--threads", 1, "-o", output)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return ["one process, one thread", done.seconds, cpu, cpu, done.peak_mb, None]


def peak_mb(process: psutil.Process) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 2**10


def loopback_mb() -> float:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 2**20


def spread(folder: Path, workers: int, expected: Path) -> list[object]:
    """The time includes starting the workers."""
    output = OUT / "friends-deduced"
    shutil.rmtree(output, ignore_errors=True)
    started, sent = time.perf_counter(), loopback_mb()
    with hb.deduce(folder, FRIENDS.rules, workers=workers) as result:
        assert not result.has_conflicts
        result.write_parts(output)
        seconds, sent = time.perf_counter() - started, loopback_mb() - sent
        children = psutil.Process().children()
        cpu, peak = [sum(child.cpu_times()[:2]) for child in children], max(map(peak_mb, children))
    assert pl.read_parquet(output).equals(pl.read_parquet(expected))
    return [f"--workers {workers}", seconds, sum(cpu), max(cpu), peak, sent]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    arguments = parser.parse_args()
    folder, expected = graph_folder(arguments.people), OUT / "friends-deduced.parquet"

    def rows():
        yield alone(folder, expected)
        for workers in arguments.workers:
            yield spread(folder, workers, expected)

    print_table(["Run", "Seconds", "CPU seconds", "Most on one", "Peak MB of one", "MB sent"], rows())
    stored, deduced = (pl.scan_parquet(path).select(pl.len()).collect().item() for path in (folder, expected))
    print(f"{stored:,} stored facts, {deduced:,} deduced")


if __name__ == "__main__":
    main()
