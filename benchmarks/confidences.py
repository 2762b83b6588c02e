"""The experiment of Zupanc and Davis, on held-out facts: do RC's rules or PCA's suggest better facts?

python -m benchmarks.confidences codex-s

Rules are mined on the train file with no PCA floor. One set is those with PCA confidence 0.1 or more; the
others are equally many of the best by RC confidence, under each beta. A suggestion counts as right if the
valid or test file holds it, so every precision is a lower bound.
"""

import argparse
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import polars as pl

import hornbeam as hb
from benchmarks.harness import OUT, SHARED, data, print_table

TRIPLE = ["subject", "relation", "object"]
MOST = 10_000
REPORTED = (100, 1000, MOST)


def hits(suggestions: pl.DataFrame, held_out: set[tuple[str, ...]]) -> np.ndarray:
    return np.array([row in held_out for row in suggestions.select(TRIPLE).rows()], bool)


def rule_sets(graph: hb.Graph) -> dict[str, tuple[hb.RuleSet, str]]:
    by_rule, by_pca = (hb.mine(graph, min_pca=0, beta=beta) for beta in ("rule", "pca"))
    passing = by_rule.take((by_rule.measures["pca_confidence"] >= 0.1).arg_true())
    return {
        "PCA": (passing, "pca"),
        "RC, beta from the rule": (by_rule[: len(passing)], "rc"),
        "RC, beta from PCA": (by_pca[: len(passing)], "rc"),
    }


def rule_table(graph: hb.Graph, chosen: list[hb.RuleSet], held_out: set[tuple[str, ...]]) -> pl.DataFrame:
    """Each rule's confidences, beside the share of its new predictions that are held out."""
    rules = list(dict.fromkeys(hb.Rule(rule.head, rule.body) for rules in chosen for rule in rules))
    scored = hb.score(graph, rules).to_frame()
    # A rule's support on the held-out facts is that of its twin whose head is a relation of just those.
    marked = hb.read(graph, [(s, f"held out {r}", o) for s, r, o in held_out])
    twins = [hb.Rule((replace(r.head[0], relation=f"held out {r.head[0].relation}"),), r.body) for r in rules]
    return scored.select(
        "rule",
        "pca_confidence",
        "rc_confidence",
        rc_confidence_beta_pca=hb.score(graph, rules, beta="pca").measures["rc_confidence"],
        new_predictions=pl.col("body_size") - pl.col("support"),
        held_out=hb.score(marked, twins).measures["support"],
    ).with_columns(held_out_precision=(pl.col("held_out") / pl.col("new_predictions")).fill_nan(None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="codex-s")
    name = parser.parse_args().name
    nodes = SHARED / "data" / name / "nodes.tsv.gz"
    graph = hb.read(data(name), nodes=nodes if nodes.exists() else None)
    held_out = set(hb.read_facts(data(name, "valid.tsv"), data(name, "test.tsv")).select(TRIPLE).rows())
    sets = rule_sets(graph)

    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    rows = []
    for colour, (title, (rules, measure)) in enumerate(sets.items()):
        for types in (True, False) if graph.label_count else (False,):
            found = hits(hb.complete(graph, rules=rules, confidence=measure, types=types, top=MOST), held_out)
            counts = np.arange(1, len(found) + 1)
            precision = found.cumsum() / counts
            label = f"{title}, {'with' if types else 'without'} types"
            axes.plot(counts[9:], precision[9:], "-" if types else "--", color=f"C{colour}", label=label)
            rows.append(
                [label, len(rules), *(precision[n - 1] if n <= len(found) else None for n in REPORTED)]
            )
    axes.set(xscale="log", xlabel="Suggestions", ylabel="Share that is held out", title=name, ylim=(0, 1.02))
    axes.legend(fontsize="small")
    figure.savefig(OUT / f"confidences-{name}.png", dpi=110)
    print_table(["Rules chosen by", "Rules", *(f"Best {n:,}" for n in REPORTED)], rows)

    table = rule_table(graph, [rules for rules, _ in sets.values()], held_out)
    table.write_csv(OUT / f"confidences-{name}.tsv", separator="\t", quote_style="never")
    telling = table.filter(pl.col("new_predictions") >= 20)
    print_table(
        [
            "Measure",
            f"Rank correlation with held-out precision, over {len(telling)} rules with 20 new predictions",
        ],
        (
            [m, telling.select(pl.corr(m, "held_out_precision", method="spearman")).item()]
            for m in table.columns[1:4]
        ),
    )
    print(f"The plot and the list of rules are in {OUT}.")


if __name__ == "__main__":
    main()
