"""The chase beside DuckDB and compiled Soufflé, with equal results and equal threads.

python -m benchmarks.deduction --souffle souffle [WORKLOAD ...]

Times run from the loaded graph to the fixpoint, and each system has a process of its own. Soufflé's is that
of its compiled program, less that of one that only loads. The peers get integer ids.
"""

import argparse
import json
import re
import shlex
import sys
import time
from pathlib import Path

import duckdb
import polars as pl

import hornbeam as hb
from benchmarks.harness import HORNBEAM, OUT, median_run, print_table, run
from benchmarks.workloads import WORKLOADS

_ENOUGH_SECONDS = 4
_TURNS = 3
"""The systems take turns, since a shared machine's speed drifts. Each one's best time counts."""


def folder_of(name: str, size: int | None = None) -> Path:
    """A workload's files: the graph for Hornbeam, and a table of integers for each of its relations."""
    folder = OUT / f"{name}-{size or 'usual'}"
    if not (folder / "program.rules").exists():
        folder.mkdir(parents=True, exist_ok=True)
        facts = WORKLOADS[name].facts(*[size] if size else [])
        facts.write_csv(folder / "graph.tsv", separator="\t")
        names = pl.Enum(pl.concat([facts["subject"], facts["object"]]).unique().sort())
        for (relation,), rows in facts.group_by("relation"):
            ids = rows.select(pl.col("subject", "object").cast(names).to_physical())
            ids.write_csv(folder / f"{relation}.facts", separator="\t", include_header=False)
        (folder / "program.rules").write_text(WORKLOADS[name].rules)
    return folder


def time_hornbeam(name: str, folder: Path, threads: int):
    graph, rules = hb.read(folder / "graph.tsv"), hb.read_rules(folder / "program.rules")
    while True:
        started = time.perf_counter()
        result = hb.deduce(graph, rules, threads=threads)
        seconds = time.perf_counter() - started
        sizes = [result.count(relation) for relation in WORKLOADS[name].results]
        del result
        yield seconds, sizes


def time_duckdb(name: str, folder: Path, threads: int):
    while True:
        with duckdb.connect(config={"threads": threads}) as database:
            for file in folder.glob("*.facts"):
                columns = "{'s': 'INTEGER', 'o': 'INTEGER'}"
                source = f"read_csv(?, delim = '\t', header = false, columns = {columns})"
                database.execute(f"CREATE TABLE {file.stem} AS FROM {source}", [str(file)])
            started = time.perf_counter()
            WORKLOADS[name].duckdb(database)
            seconds = time.perf_counter() - started
            sizes = [
                database.sql(f"SELECT count(*) FROM {r}").fetchall()[0][0] for r in WORKLOADS[name].results
            ]
        yield seconds, sizes


def child(system: str, name: str, folder: str, threads: str) -> None:
    """Print the best time of several, as many as fit in a few seconds, and the sizes of the results."""
    if system == "hornbeam":
        hb.deduce([("a", "p", "b")], "p(?y, ?x) :- p(?x, ?y).")  # Loads the kernels.
    times = []
    for seconds, sizes in {"hornbeam": time_hornbeam, "duckdb": time_duckdb}[system](
        name, Path(folder), int(threads)
    ):
        times.append(seconds)
        if sum(times) > _ENOUGH_SECONDS or len(times) == 7:
            print(json.dumps([min(times), sizes]))
            return


def measure(system: str, name: str, folder: Path, threads: int) -> tuple[float, list[int], float]:
    done = run(sys.executable, "-m", "benchmarks.deduction", "--child", system, name, folder, threads)
    return *json.loads(done.output.splitlines()[-1]), done.peak_mb


def measure_souffle(
    souffle: list[str], name: str, folder: Path, threads: int
) -> tuple[float, list[int], float]:
    workload, inputs = WORKLOADS[name], sorted(file.stem for file in folder.glob("*.facts"))
    runs = []
    for stem, rules, printed in (("solve", workload.souffle, workload.results), ("load", "", inputs)):
        lines = [
            f".decl {relation}(s: number, o: number)" for relation in sorted({*inputs, *workload.results})
        ]
        lines += [f".input {relation}" for relation in inputs] + [f".printsize {r}" for r in printed]
        source, text = folder / f"{stem}.dl", "\n".join([*lines, rules, ""])
        if not (folder / stem).exists() or source.read_text() != text:
            source.write_text(text)
            run(*souffle, "--jobs", "auto", "--dl-program", folder / stem, source)
        first = run(folder / stem, "-F", folder, "-j", threads)
        runs.append(
            first
            if first.seconds > _ENOUGH_SECONDS
            else median_run(folder / stem, "-F", folder, "-j", threads)
        )
    sizes = dict(re.findall(r"(\w+)\t(\d+)", runs[0].output))
    return runs[0].seconds - runs[1].seconds, [int(sizes[r]) for r in workload.results], runs[0].peak_mb


def beside_peers(names: list[str], souffle: list[str], threads: int):
    for name in names:
        folder = folder_of(name)
        systems = [("hornbeam", threads), ("duckdb", threads), ("hornbeam", 1)]
        turns = [[measure(system, name, folder, count) for system, count in systems] for _ in range(_TURNS)]
        (seconds, sizes, peak), *peers, alone = map(min, zip(*turns, strict=True))
        peers += [measure_souffle(souffle, name, folder, threads)] if souffle else []
        assert all(theirs == sizes for _, theirs, _ in peers), f"{name}: {sizes}, but the peers give {peers}"
        ratios = [f"{theirs:.3g} s: {theirs / seconds:.1f}x" for theirs, _, _ in peers]
        yield f"`{name}`", sum(sizes), seconds, peak, alone[0] / seconds, *ratios, *["-"] * (not souffle)


def at_ten_times(threads: int):
    for name in ("friends", "chain"):
        costs, folders = [], [folder_of(name, size) for size in (100_000, 1_000_000)]
        turns = [[measure("hornbeam", name, folder, threads) for folder in folders] for _ in range(_TURNS)]
        for seconds, sizes, peak in map(min, zip(*turns, strict=True)):
            costs.append((seconds / sum(sizes) * 1e9, peak * 2**20 / sum(sizes)))
        yield f"`{name}`", *(cost[column] for column in (0, 1) for cost in costs)


def file_to_file(threads: int, sizes: list[int], seed: int, turns: int):
    """Whole processes take turns, and each one's best time counts. Each size has its own seed."""
    OUT.mkdir(exist_ok=True)
    graph, rules, ours, theirs = (OUT / f"friends{k}" for k in (".tsv", ".rules", "-ours.tsv", "-theirs.tsv"))
    rules.write_text(WORKLOADS["friends"].rules)
    commands = [
        [*HORNBEAM, "deduce", graph, "--rules", rules, "--threads", threads, "-o", ours, "--force"],
        [sys.executable, "-m", "benchmarks.duckdb_friends", graph, theirs, threads],
    ]
    median_run(*HORNBEAM, "compile", repeats=1)
    for own_seed, people in enumerate(sizes, seed):
        WORKLOADS["friends"].facts(people, own_seed).write_csv(graph, separator="\t")
        runs = zip(*([run(*command) for command in commands] for _ in range(turns)), strict=True)
        (own, own_cpu), (peer, peer_cpu) = ((min(k).seconds, min(r.cpu_seconds for r in k)) for k in runs)
        assert ours.read_bytes() == theirs.read_bytes(), "The two results differ."
        yield people, own_seed, own, peer, peer / own, own_cpu, peer_cpu, peer_cpu / own_cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*WORKLOADS, "scale", "files"])
    parser.add_argument("--souffle", default="", help="the command that starts Soufflé")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--people", type=int, nargs="+", default=[100_000, 300_000, 1_000_000], help="for `files`"
    )
    parser.add_argument("--seed", type=int, default=1, help="for `files`")
    parser.add_argument("--turns", type=int, default=_TURNS, help="for `files`")
    parser.add_argument("--child", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return child(*options.child)
    if names := [name for name in options.parts if name in WORKLOADS]:
        if not options.souffle:
            print("Soufflé is absent: give its command with --souffle to compare with it.\n")
        header = ["Workload", "Facts", "Seconds", "Peak MB", "Speed-up over 1 thread", "DuckDB", "Soufflé"]
        print_table(header, beside_peers(names, shlex.split(options.souffle), options.threads))
    if "scale" in options.parts:
        header = ["Workload", "ns a fact", "at 10x the size", "Bytes a fact", "at 10x the size"]
        print_table(header, at_ten_times(options.threads))
    if "files" in options.parts:
        header = ["People, file to file", "Seed", "Seconds", "DuckDB's", "Times faster"]
        header += ["CPU seconds", "DuckDB's", "Times less"]
        print_table(header, file_to_file(options.threads, options.people, options.seed, options.turns))
    return None


if __name__ == "__main__":
    main()
