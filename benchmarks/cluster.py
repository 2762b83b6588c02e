"""The CPU of deduction on local workers against one process, as whole commands with all their processes.

python -m benchmarks.cluster [--people 1000000] [--seed 0] [--workers 1 2 4] [--inputs folder file]

Start-up is the same command on 100 people. It needs Linux, for the traffic.
"""

import argparse
import shutil
from pathlib import Path

import polars as pl
import psutil

from benchmarks.harness import HORNBEAM, OUT, median_run, print_table, run
from benchmarks.workloads import WORKLOADS

FILES = 32
FRIENDS = WORKLOADS["friends"]
RULES = OUT / "friends.rules"


def graph_of(people: int, seed: int, kind: str) -> Path:
    """A TSV file, or a folder of Parquet files whose rows are shuffled, so that no file favours a worker."""
    path = OUT / f"friends-{people}-{seed}{'.tsv' if kind == 'file' else '-parts'}"
    if not path.exists() and kind == "file":
        FRIENDS.facts(people, seed).write_csv(path, separator="\t")
    elif not path.exists():
        facts = FRIENDS.facts(people, seed).sample(fraction=1, shuffle=True, seed=0)
        path.mkdir()
        for number in range(files := min(FILES, people // 50)):
            facts.gather_every(files, number).write_parquet(path / f"{number:02}.parquet")
    return path


def loopback_mb() -> float:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 2**20


def deduced(graph: Path, option: str, count: int) -> tuple[float, float, float, float, pl.DataFrame]:
    """Seconds, CPU seconds, the peak MB of a process, MB sent, and the result."""
    shutil.rmtree(folder := OUT / "friends-deduced", ignore_errors=True)
    file = OUT / f"friends-deduced.{'parquet' if graph.is_dir() else 'tsv'}"
    output = (
        ["--output-folder", folder] if option == "--workers" and graph.is_dir() else ["-o", file, "--force"]
    )
    before = loopback_mb()
    done = run(*HORNBEAM, "deduce", graph, "--rules", RULES, option, count, *output)
    sent = loopback_mb() - before
    result = pl.read_parquet(output[1]) if graph.is_dir() else pl.read_csv(file, separator="\t")
    return done.seconds, done.cpu_seconds, done.peak_mb, sent, result


def rows(people: int, seed: int, kind: str, counts: list[int]):
    graph, small = graph_of(people, seed, kind), graph_of(100, seed, kind)
    # Cores that are busy together may each run slower, so one process is also timed on as many.
    alone = {}
    for option, count in [
        *(("--threads", k) for k in sorted({1, *counts})),
        *(("--workers", k) for k in counts),
    ]:
        start, (seconds, cpu, peak, sent, result) = (
            deduced(small, option, count)[1],
            deduced(graph, option, count),
        )
        if not alone:
            expected = result
        assert result.equals(expected), "The results differ."
        alone.setdefault(count, cpu)
        yield f"`{option} {count}`", seconds, cpu, start, cpu / alone[1], cpu / alone[count], peak, sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--inputs", nargs="+", choices=["folder", "file"], default=["folder", "file"])
    options = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    RULES.write_text(FRIENDS.rules)
    median_run(*HORNBEAM, "compile", repeats=1)
    for kind in options.inputs:
        header = [f"From a {kind}", "Seconds", "CPU seconds", "Start-up", "Times one thread"]
        header += ["Times as many threads", "Peak MB of a process", "MB sent"]
        print_table(header, rows(options.people, options.seed, kind, options.workers))


if __name__ == "__main__":
    main()
