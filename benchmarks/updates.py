"""Updates beside a fresh chase, and what killing `update` leaves behind.

python -m benchmarks.updates [batches] [edge] [store] [kill] [WORKLOAD ...]

A batch of size 10% adds 5% of the edges, which were held back, and removes another 5%. Both sides start
from tables of names and end with one: the update with its changes, and the fresh chase with its facts.
"""

import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

import hornbeam as hb
from benchmarks import gene_rules
from benchmarks.harness import HORNBEAM, OUT, print_table, run
from benchmarks.stratified import STRATIFIED
from benchmarks.workloads import WORKLOADS, friends, wordnet

THREADS = 2
_TURNS, _LONG_TURN = 5, 2.0
_SHARES = 0.001, 0.01, 0.1, 0.25, 0.5


class Case(NamedTuple):
    facts: Callable[..., pl.DataFrame]
    rules: str
    relation: str | None = None
    """The one relation whose edges change, if not all do."""


CASES = {
    "associations": Case(gene_rules.genes, gene_rules.RULES),
    "friendships": Case(WORKLOADS["friends"].facts, WORKLOADS["friends"].rules, "friend"),
    **{name: Case(k.facts, k.rules) for name, k in (WORKLOADS | STRATIFIED).items() if name != "generation"},
    # A quarter of the edges, since two whole results would not fit in memory as tables.
    "generation": Case(lambda: wordnet().sort("object")[:10_000], WORKLOADS["generation"].rules),
}


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def split(
    facts: pl.DataFrame, share: float, relation: str | None = None
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The graph to start from, the edges to add and the edges to remove, of one relation or of any."""
    is_drawn = pl.col("relation") == relation if relation else pl.col("kind") == "edge"
    edges = facts.filter(is_drawn).sample(fraction=1, shuffle=True, seed=0)
    half = max(1, round(len(edges) * share / 2))
    add, remove = edges[:half].drop("kind"), edges[-half:].drop("kind")
    return edited(facts, remove=add), add, remove


def edited(facts: pl.DataFrame, remove: pl.DataFrame) -> pl.DataFrame:
    """The other rows in their own order, which is kinder to a fresh chase than a shuffled one."""
    return facts.join(remove, remove.columns, "anti", maintain_order="left").rechunk()


def one_batch(facts: pl.DataFrame, case: Case, share: float) -> tuple[int, float, float, float, float]:
    """The number of changes, and the best seconds of the update, of preparing, reading and deducing."""
    rules, (start, add, remove) = hb.parse_rules(case.rules), split(facts, share, case.relation)
    before, after, turns = hb.read(start), edited(facts, remove), []
    while len(turns) < (2 if turns and sum(turns[0]) > _LONG_TURN else _TURNS):
        reading, graph = timed(hb.read, after, source_rows=False)
        deducing, expected = timed(lambda graph: hb.deduce(graph, rules, threads=THREADS).facts, graph)
        result = hb.deduce(before, rules, threads=THREADS)
        preparing = timed(result.update)[0]  # The first update makes plans and indexes that later ones share.
        updating, changes = timed(result.update, add=add, remove=remove)
        turns.append((updating, preparing, reading, deducing))
    assert result.facts.equals(expected)
    return len(changes), *map(min, zip(*turns, strict=True))


def batches(names: list[str]):
    for name in names:
        facts = CASES[name].facts()
        for share in _SHARES:
            changes, seconds, preparing, reading, deducing = one_batch(facts, CASES[name], share)
            ratios = (reading + deducing) / seconds, deducing / seconds
            yield f"`{name}`", f"{share:.1%}", changes, seconds, *ratios, preparing


def single_edges():
    for people in (100_000, 1_000_000):
        start, add, remove = split(friends(people), 200 / (10 * people))
        graph = hb.read(start)
        result = hb.deduce(graph, WORKLOADS["friends"].rules, threads=THREADS)
        first = timed(result.update)[0]
        adding = [timed(result.update, add=[edge])[0] for edge in add.rows()]
        removing = [timed(result.update, remove=[edge])[0] for edge in remove.rows()]
        yield graph.edge_count, *(1000 * statistics.median(times) for times in (adding, removing)), first


def stores():
    """Whole processes, which add one edge to a store whose rules include a constraint."""
    folder = OUT / "stores"
    for people in (1000, 100_000, 1_000_000):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        start, add, _ = split(friends(people), 1 / people)
        rules = WORKLOADS["friends"].rules + " false :- friend(?x, ?y), friend(?y, ?z), Cafe(?z)."
        hb.deduce(start, rules).save(folder / "store")
        runs = []
        for number in range(4):
            add[number].write_csv(folder / "add.tsv", separator="\t")
            runs.append(run(*HORNBEAM, "update", folder / "store", "--add", folder / "add.tsv"))
        best = min(runs)
        yield len(start), best.seconds, best.cpu_seconds, best.peak_mb


def kills(times: int = 100):
    """Half of the batches are small, and join the journal; the others make a new snapshot."""
    folder, chance = OUT / "kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for share in (0.002, 0.3):
        start, add, _ = split(friends(10_000), share)
        add.write_csv(folder / "add.tsv", separator="\t")
        result = hb.deduce(start, WORKLOADS["friends"].rules)
        result.save(folder / "old")
        old = result.facts
        result.update(add=add)
        command = [*HORNBEAM, "update", folder / "store", "--add", folder / "add.tsv"]
        outcomes, seconds = [], None
        for _ in range(1 + times // 2):
            shutil.rmtree(folder / "store", ignore_errors=True)
            shutil.copytree(folder / "old", folder / "store")
            if seconds is None:
                seconds = run(*command).seconds
                continue
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                # The changes are printed just before the store is written, which is the part to hit.
                process.stdout.read(1)
                try:
                    process.communicate(timeout=chance.random() ** 2 * (0.02 if share < 0.1 else seconds / 4))
                except subprocess.TimeoutExpired:
                    process.kill()
            facts = hb.open_store(folder / "store").facts
            outcomes.append("old" if facts.equals(old) else "new" if facts.equals(result.facts) else "broken")
        yield f"{len(add):,} edges", *map(outcomes.count, ("old", "new", "broken"))


if __name__ == "__main__":
    chosen = [word for word in sys.argv[1:] if word in CASES]
    parts = sys.argv[1:] or ["batches", "edge", "store", "kill"]
    if chosen or "batches" in parts:
        header = ["Workload", "Batch", "Changes", "Seconds", "Times faster than afresh"]
        print_table([*header, "Than from a loaded graph", "Preparing, s"], batches(chosen or list(CASES)))
    if "store" in parts:
        print_table(["Stored facts", "Seconds", "CPU seconds", "Peak MB"], stores())
    if "edge" in parts:
        print_table(["Edges", "Adding one, ms", "Removing one, ms", "Preparing, once, s"], single_edges())
    if "kill" in parts:
        print_table(["Batch", "Old store", "New store", "Broken"], kills())
