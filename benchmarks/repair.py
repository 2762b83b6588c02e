"""Damage a real graph, accept every finding above 0.9, apply them, and compare with the original.

python -m benchmarks.repair air-routes fb15k-237 --seed 1

Of a graph's edges, labels and values, 5% are removed and 1% corrupted, and then 2% of its nodes are split in
two. Rules, a predictor and both are compared, after Fan et al. All three learn from the damaged graph alone,
with the default settings. docs/apply.md says what each one runs.
"""

import argparse
from collections.abc import Iterator

import polars as pl

import hornbeam as hb
from benchmarks.damage import COLUMNS, Fact, damaged, facts_of, real_graph, with_duplicates
from benchmarks.harness import print_table
from hornbeam.io.findings.columns import FINDINGS
from hornbeam.rules.syntax import Comparison, Same

REMOVED, CORRUPTED, SPLIT = 0.05, 0.01, 0.02
ACCEPTED = 0.9
TOP = 100_000


def sharing_a_key(graph: hb.Graph, constraints: hb.RuleSet) -> pl.DataFrame:
    keys = [
        rule
        for rule in constraints
        if isinstance(rule.head[0], Same) and any(isinstance(part, Comparison) for part in rule.body)
    ]
    pairs = hb.check(graph, keys, blame=False) if keys else pl.DataFrame()
    if pairs.is_empty():
        return pl.DataFrame(schema={"score": pl.Float64})
    merge = {"relation": "sameAs", "kind": "edge", "action": "merge", "score": 1.0}
    return pairs.select(subject="?y", object="?x", **{k: pl.lit(cell) for k, cell in merge.items()}).unique()


def findings(graph: hb.Graph, seed: int) -> dict[str, list[pl.DataFrame]]:
    """The tables of each method. Where two differ on a fact, the later one counts."""
    constraints, options = hb.constraints(graph), {"top": TOP, "min_score": ACCEPTED, "seed": seed}
    blamed, doubted, pairs = (
        hb.check(graph, constraints, seed=seed),
        hb.audit(graph, **options),
        hb.duplicates(graph),
    )
    by_rules = hb.complete(graph, confidence="cwa", constraints=constraints, **options)
    return {
        "Rules": [by_rules, blamed, sharing_a_key(graph, constraints)],
        "Predictor": [hb.complete(graph, **options), doubted, pairs],
        "Both": [hb.complete(graph, constraints=constraints, **options), blamed, doubted, pairs],
    }


def accepted(table: pl.DataFrame) -> pl.DataFrame:
    table = pl.concat(
        [pl.DataFrame(schema=dict.fromkeys(FINDINGS, pl.String)).drop("score"), table], how="diagonal"
    )
    return table.filter(pl.col("score") > ACCEPTED).with_columns(decision=pl.lit("accept"))[FINDINGS]


class Truth:
    """The graph before the damage. A copy of a node counts as that node."""

    def __init__(self, graph: hb.Graph, originals: dict[str, str]) -> None:
        self.originals = originals
        self.facts = self.in_original_names(graph.to_frame())

    def in_original_names(self, facts: pl.DataFrame) -> set[Fact]:
        target = pl.when(kind="edge").then(pl.col("object").replace(self.originals)).otherwise("object")
        named = facts.with_columns(pl.col("subject").replace(self.originals), object=target)
        return facts_of(named.remove(kind="node"))

    def distances(self, graph: hb.Graph) -> tuple[int, int, int]:
        """How many facts are missing, how many are wrong, and how many nodes are there twice."""
        facts = self.in_original_names(graph.to_frame())
        twice = sum(copy in graph.nodes and node in graph.nodes for copy, node in self.originals.items())
        return len(self.facts - facts), len(facts - self.facts), twice

    def changes(self, decisions: pl.DataFrame) -> tuple[int, int]:
        """How many additions, removals and merges there are, and how many are wrong. A replacement is two."""
        ends = {
            end: pl.when(replaces=end).then("replacement").otherwise(end) for end in ("subject", "object")
        }
        replaced = decisions.filter(action="replace").with_columns(**ends)
        added = self.in_original_names(pl.concat([decisions.filter(action="add"), replaced])[COLUMNS])
        removed = self.in_original_names(decisions.filter(pl.col("action").is_in(["remove", "replace"])))
        merged = decisions.filter(action="merge").select(pl.col("subject", "object").replace(self.originals))
        strangers = (merged["subject"] != merged["object"]).sum()
        return len(added) + len(removed) + len(merged), len(added - self.facts) + len(
            removed & self.facts
        ) + strangers


def rows(name: str, seed: int) -> Iterator[list[object]]:
    original = real_graph(name, whole=True)
    graph, originals = with_duplicates(damaged(original, REMOVED, CORRUPTED, False, seed).graph, SPLIT, seed)
    truth = Truth(original, originals)
    yield [name, "Damaged", *truth.distances(graph), None, None]
    for method, tables in findings(graph, seed).items():
        decisions = [table for table in map(accepted, tables) if len(table)]
        changes, mistakes = truth.changes(pl.concat(map(accepted, tables)))
        yield [
            name,
            method,
            *truth.distances(hb.apply(graph, decisions)),
            changes,
            mistakes / max(changes, 1),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    header = ["Graph", "Method", "Missing", "Wrong", "Duplicates", "Changes", "Share of them wrong"]
    print_table(header, (row for name in arguments.graphs for row in rows(name, arguments.seed)))


if __name__ == "__main__":
    main()
