"""The experiment of Fan et al.: find removed and corrupted facts with rules, a predictor, and both.

python -m benchmarks.repair air-routes --seed 1

Of a graph's edges, labels and values, 5% are removed and 1% corrupted. Rules, constraints and the model
all come from the damaged graph, and the two confidence bounds below are fixed, not tuned.

docs/constraints.md says what each method counts as missing and as wrong.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

import hornbeam as hb
from benchmarks.damage import COLUMNS, Fact, damaged, facts_of, measures, real_graph
from benchmarks.harness import print_table
from hornbeam.rules.syntax import Attribute, Comparison, Predicts

REMOVED, CORRUPTED = 0.05, 0.01
STRONG, WEAK = 0.8, 0.1
FOLDS, MOST_PREDICTED = 5, 10_000


def without(graph: hb.Graph, facts: set[Fact]) -> hb.Graph:
    gone = pl.DataFrame(list(facts), dict.fromkeys(COLUMNS, pl.String), orient="row")
    return hb.read(graph.to_frame().join(gone, COLUMNS, "anti"))


def accepted(predictor: hb.Predictor, edges: pl.DataFrame) -> set[Fact]:
    found = set()
    for (relation,), part in edges.with_columns(kind=pl.lit("edge")).group_by("relation"):
        verdicts = predictor.predicts(part["subject"].to_list(), relation, part["object"].to_list())
        found |= facts_of(part.filter(pl.Series(verdicts)))
    return found


def rejected_edges(graph: hb.Graph, model: hb.Model, seed: int) -> set[Fact]:
    """A predictor accepts whatever its graph holds, so each fold is judged from the rest."""
    edges = graph.to_frame().filter(kind="edge").sample(fraction=1, shuffle=True, seed=seed)
    folds = [edges.gather_every(FOLDS, offset) for offset in range(FOLDS)]
    kept = [accepted(model.bind(without(graph, facts_of(fold))), fold) for fold in folds]
    return facts_of(edges).difference(*kept)


def deduced(graph: hb.Graph, rules: list[hb.Rule], predictor: hb.Predictor | None = None) -> set[Fact]:
    """New edges, and values for attributes that had none and get exactly one."""
    facts = hb.deduce(graph, rules, predictors=predictor and {"model": predictor}).facts
    values = facts.filter(~pl.col("kind").is_in(["edge", "label", "unknown"]))
    values = values.unique(COLUMNS[:2], keep="none").join(graph.to_frame(), COLUMNS[:2], "anti")
    return facts_of(facts.filter(kind="edge")) | facts_of(values)


def rows(name: str, seed: int) -> Iterator[list[object]]:
    graph, missing, wrong = damaged(real_graph(name), REMOVED, CORRUPTED, plausible=True, seed=seed)
    mined, constraints, model = hb.mine(graph), hb.constraints(graph), hb.train(graph, seed=seed)
    confidence, predictor = mined.measures["cwa_confidence"], model.bind(graph)
    strong = list(mined.take((confidence >= STRONG).arg_true()))
    guarded = [
        replace(rule, body=(*rule.body, Predicts("model", rule.head[0])))
        for rule in mined.take(confidence.is_between(WEAK, STRONG, closed="left").arg_true())
    ]
    # A proposed equality only compares attributes that exist. Without that condition it fills them in.
    equalities = [
        replace(rule, body=tuple(literal for literal in rule.body if not isinstance(literal, Attribute)))
        for rule in constraints
        if isinstance(rule.head[0], Comparison)
    ]
    # A strong rule's violation is a wrong body or a missing head. The predictor can tell which.
    excused = [replace(rule, head=(Predicts("model", rule.head[0]),)) for rule in strong]
    cleaned, stored = without(graph, facts_of(hb.check(graph, constraints))), facts_of(graph.to_frame())
    found = {
        "Rules": (facts_of(hb.check(graph, [*constraints, *strong])), deduced(cleaned, strong + equalities)),
        "Predictor": (
            rejected_edges(graph, model, seed),
            accepted(predictor, model.suggest(graph, MOST_PREDICTED)),
        ),
        "Both": (
            facts_of(hb.check(graph, [*constraints, *excused], predictors={"model": predictor})),
            deduced(cleaned, strong + equalities + guarded, predictor),
        ),
    }
    for method, (suspected, new) in found.items():
        yield [name, method, *measures(new - stored, missing), *measures(suspected, wrong)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    scores = ["Precision", "Recall", "F"]
    header = ["Graph", "Method", "Found missing", *scores, "Found wrong", *scores]
    print_table(header, (row for name in arguments.graphs for row in rows(name, arguments.seed)))


if __name__ == "__main__":
    main()
