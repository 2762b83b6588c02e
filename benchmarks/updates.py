"""Updates beside a fresh chase of the loaded graph, and what killing `update` leaves behind.

python -m benchmarks.updates [batches] [edge] [kill]

A batch of size 10% adds 5% of the edges, which were held back, and removes another 5%. Its time
includes reading the batch's names and building the table of changes.
"""

import random
import shutil
import statistics
import subprocess
import sys
import time

import polars as pl

import hornbeam as hb
from benchmarks.harness import HORNBEAM, OUT, print_table, run
from benchmarks.workloads import WORKLOADS

THREADS = 2
_TURNS = 5


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def split(
    name: str, share: float, *size: int, relation: str | None = None
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The graph to start from, the edges to add and the edges to remove, of one relation or of any."""
    facts = WORKLOADS[name].facts(*size)
    is_drawn = pl.col("relation") == relation if relation else pl.col("kind") == "edge"
    edges = facts.filter(is_drawn).sample(fraction=1, shuffle=True, seed=0)
    half = max(1, round(len(edges) * share / 2))
    start = pl.concat([edges[half:], facts.filter(~is_drawn)])
    return start, edges[:half].drop("kind"), edges[-half:].drop("kind")


def one_batch(name: str, relation: str | None, share: float) -> tuple[int, float, float, float]:
    """The number of changes, and the best seconds of the update, a fresh chase, and that with its table."""
    rules, (start, add, remove) = hb.parse_rules(WORKLOADS[name].rules), split(name, share, relation=relation)
    kept = start.join(remove, remove.columns, "anti")
    before, after = hb.read(start), hb.read(pl.concat([kept, add.with_columns(kind=pl.lit("edge"))]))
    turns = []
    for _ in range(_TURNS):
        chasing, expected = timed(hb.deduce, after, rules, threads=THREADS)
        listing, facts = timed(getattr, expected, "facts")
        result = hb.deduce(before, rules, threads=THREADS)
        result.update()  # The first update makes the plans and indexes that later ones share.
        updating, changes = timed(result.update, add=add, remove=remove)
        turns.append((updating, chasing, chasing + listing))
    assert result.facts.equals(facts)
    return len(changes), *map(min, zip(*turns, strict=True))


def batches():
    for name, relation in (("friends", "friend"), ("friends", None), ("ancestors", None)):
        for share in (0.001, 0.01, 0.1, 0.25, 0.5):
            changes, seconds, *fresh = one_batch(name, relation, share)
            yield (
                f"`{name}`",
                relation or "any",
                f"{share:.1%}",
                changes,
                seconds,
                *(s / seconds for s in fresh),
            )


def single_edges():
    for people in (100_000, 1_000_000):
        start, add, remove = split("friends", 200 / (10 * people), people)
        graph = hb.read(start)
        result = hb.deduce(graph, WORKLOADS["friends"].rules, threads=THREADS)
        first = timed(result.update)[0]
        adding = [timed(result.update, add=[edge])[0] for edge in add.rows()]
        removing = [timed(result.update, remove=[edge])[0] for edge in remove.rows()]
        yield graph.edge_count, *(1000 * statistics.median(times) for times in (adding, removing)), first


def kills(times: int = 100):
    """Half of the batches are small, and join the journal; the others make a new snapshot."""
    folder, chance = OUT / "kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for share in (0.002, 0.3):
        start, add, _ = split("friends", share, 10_000)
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
    parts = sys.argv[1:] or ["batches", "edge", "kill"]
    if "batches" in parts:
        header = ["Workload", "Relation", "Batch", "Changes", "Seconds"]
        print_table([*header, "Times faster than a fresh chase", "Than one with its table"], batches())
    if "edge" in parts:
        print_table(["Edges", "Adding one, ms", "Removing one, ms", "Preparing, once, s"], single_edges())
    if "kill" in parts:
        print_table(["Batch", "Old store", "New store", "Broken"], kills())
