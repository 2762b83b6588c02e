"""The larger language beside DuckDB, compiled Soufflé and Nemo, with equal results and equal threads.

python -m benchmarks.language --souffle souffle [WORKLOAD ...]

Times run from the loaded graph to the fixpoint. Soufflé's and Nemo's are those of the program, less those of
one that only loads. Nemo has one thread, and is compared with Hornbeam on one. `pip install nemo-python`.
"""

import argparse
import importlib.util
import re
import shlex
import time
from pathlib import Path

import duckdb
import polars as pl

import hornbeam as hb
from benchmarks.harness import OUT, print_table, run
from benchmarks.stratified import STRATIFIED, Workload

_TURNS = 3


def write_tables(facts: pl.DataFrame, folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    names = pl.Enum(pl.concat([facts["subject"], facts["object"]]).unique().sort())
    for (relation, kind), rows in facts.group_by("relation", "kind"):
        ids = rows.select(pl.col("subject", "object").cast(names).to_physical())
        ids = ids.with_columns(rows["object"]) if kind == "number" else ids
        ids.write_csv(folder / f"{relation}.facts", separator="\t", include_header=False)
    return facts["relation"].unique().sort().to_list()


def digest(workload: Workload, objects_of) -> list[tuple[int, int]]:
    """For each result, its size, and the sum of its numbers."""
    columns = ((pl.Series(objects_of(name)), is_summed) for name, is_summed in workload.results.items())
    return [(len(column), column.cast(pl.Int64).sum() if is_summed else 0) for column, is_summed in columns]


def time_hornbeam(workload: Workload, graph: hb.Graph, threads: int):
    rules = hb.parse_rules(workload.rules)
    started = time.perf_counter()
    result = hb.deduce(graph, rules, threads=threads)
    seconds = time.perf_counter() - started
    return seconds, lambda: digest(workload, lambda name: result.facts.filter(relation=name)["object"])


def time_duckdb(workload: Workload, folder: Path, inputs: list[str], threads: int):
    database = duckdb.connect(config={"threads": threads})
    for name in inputs:
        source = "read_csv(?, delim = '\t', header = false, columns = {'s': 'INTEGER', 'o': 'INTEGER'})"
        database.execute(f"CREATE TABLE {name} AS FROM {source}", [str(folder / f"{name}.facts")])
    started = time.perf_counter()
    database.execute(workload.duckdb)
    seconds = time.perf_counter() - started
    column = "SELECT o::BIGINT AS o FROM {}".format
    return seconds, lambda: digest(workload, lambda name: database.sql(column(name)).fetchnumpy()["o"])


def time_nemo(workload: Workload, folder: Path, inputs: list[str]):
    from nmo_python import NemoEngine, load_string

    imports = "".join(
        f'@import {k} :- tsv{{resource = "{folder / k}.facts", format = (int, int)}}.\n' for k in inputs
    )
    times = []
    for rules, results in (("", inputs), (workload.nemo, workload.results)):
        started = time.perf_counter()
        engine = NemoEngine(load_string(imports + rules + "".join(f"\n@output {name}." for name in results)))
        engine.reason()
        times.append(time.perf_counter() - started)
    return times[1] - times[0], lambda: digest(workload, lambda name: [row[1] for row in engine.result(name)])


def time_souffle(workload: Workload, folder: Path, inputs: list[str], threads: int, souffle: list[str]):
    declared = re.findall(r"\.decl (\w+)", workload.souffle)
    relations = {*inputs, *re.findall(r"^ *(\w+)\(", workload.souffle, re.MULTILINE)} - set(declared)
    heading = [f".decl {name}(s: number, o: number)" for name in sorted(relations)]
    heading += [f".input {name}\n.printsize {name}" for name in inputs]
    solving = [*heading, workload.souffle, *(f".printsize {name}" for name in workload.results)]
    runs = []
    for stem, lines in (("load", heading), ("solve", solving)):
        source, text = folder / f"{stem}.dl", "\n".join([*lines, ""])
        if not (folder / stem).exists() or source.read_text() != text:
            source.write_text(text)
            run(*souffle, "--jobs", "auto", "--dl-program", folder / stem, source)
        runs.append(run(folder / stem, "-F", folder, "-j", threads))
    sizes = dict(re.findall(r"(\w+)\t(\d+)", runs[1].output))
    return runs[1].seconds - runs[0].seconds, lambda: [(int(sizes[name]), None) for name in workload.results]


def beside_peers(name: str, threads: int, souffle: list[str], has_nemo: bool):
    workload, folder = STRATIFIED[name], OUT / name
    inputs, graph = write_tables(facts := workload.facts(), folder), hb.read(facts)
    timers = {
        "ours": lambda: time_hornbeam(workload, graph, threads),
        "alone": lambda: time_hornbeam(workload, graph, 1),
        "duckdb": lambda: time_duckdb(workload, folder, inputs, threads),
    }
    if souffle:
        timers["souffle"] = lambda: time_souffle(workload, folder, inputs, threads, souffle)
    if has_nemo:
        timers["nemo"] = lambda: time_nemo(workload, folder, inputs)
    best, expected = {}, None
    for turn in range(_TURNS):  # The systems take turns, since a shared machine's speed drifts.
        for system, timer in timers.items():
            if turn == 0 or best[system] < 3:
                seconds, results = timer()
                best[system] = min(seconds, best.get(system, seconds))
            if turn == 0 and system != "alone":
                expected = expected or results()
                for (size, total), theirs in zip(expected, results(), strict=True):
                    assert theirs in ((size, total), (size, None)), (
                        f"{name}: {system} gives {theirs}, not {expected}"
                    )
    pairs = (("duckdb", "ours"), ("souffle", "ours"), ("nemo", "alone"))
    ratios = (
        f"{best[peer]:.3g} s: {best[peer] / best[own]:.1f}x" if peer in best else None for peer, own in pairs
    )
    return f"`{name}`", len(graph), best["ours"], best["alone"], *ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(STRATIFIED))
    parser.add_argument("--souffle", default="", help="the command that starts Soufflé")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-nemo", action="store_true")
    options = parser.parse_args()
    has_nemo = not options.no_nemo and importlib.util.find_spec("nmo_python") is not None
    for peer, is_given in (("Soufflé", options.souffle), ("Nemo", has_nemo)):
        if not is_given:
            print(f"{peer} is absent.\n")
    souffle = shlex.split(options.souffle)
    print_table(
        ["Workload", "Facts", "Seconds", "On one thread", "DuckDB", "Soufflé", "Nemo"],
        (beside_peers(name, options.threads, souffle, has_nemo) for name in options.workloads),
    )


if __name__ == "__main__":
    main()
