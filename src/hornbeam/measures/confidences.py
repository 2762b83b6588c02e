"""From counts to confidences. `docs/mining.md` defines each measure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.io.rules.tables import MEASURES
from hornbeam.measures.counter import Counter
from hornbeam.measures.family import Family
from hornbeam.rules.syntax import Rule
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.arrays import Floats, Ints, Longs
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice, progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

Beta = Literal["rule", "pca"]

_RULES_PER_TASK = 128


def check_beta(beta: str) -> None:
    require(beta in get_args(Beta), f'beta must be "rule" or "pca", not {beta!r}.')


def ratio(top: Longs | Floats, bottom: Longs | Floats) -> Floats:
    """Division in which 0 / 0 is 0."""
    return top / np.maximum(bottom, 1)


def measures(
    counter: Counter, heads: Ints, support: Longs, pca_body: Longs, body: Longs, beta: Beta
) -> pl.DataFrame:
    """`heads` has each rule's head arc, and `body` is from `Counter.body`."""
    known, subjects, objects = counter.sizes[heads], counter.sources[heads], counter.sources[heads ^ 1]
    size, body_subjects, old_subjects, body_objects, old_objects = body.T.astype(np.float64)
    new_subjects, new_objects = body_subjects - old_subjects, body_objects - old_objects
    coverage = ratio(support, known)
    density = (
        ratio(support, body_subjects * body_objects) if beta == "rule" else ratio(known, subjects * objects)
    )
    open_pairs = (
        old_subjects * new_objects * (1 - ratio(subjects, known))
        + new_subjects * old_objects * (1 - ratio(objects, known))
        + new_subjects * new_objects
    )
    # UP in the RC confidence of Zupanc and Davis; `density` is their beta.
    true_but_unknown = np.minimum(open_pairs * density * coverage, size - support)
    confidences = ratio(support, size), ratio(support, pca_body), ratio(support + true_but_unknown, size)
    return pl.DataFrame([support, coverage, body[:, 0], pca_body, *confidences], MEASURES, orient="col")


def measure_family(counter: Counter, family: Family, rows: Ints, beta: Beta) -> pl.DataFrame:
    support, pca_body = counter.support(family, rows), counter.pca_body_size(family, rows)
    return measures(counter, rows[:, 0], support, pca_body, counter.body(family, rows), beta)


def measure_rules(graph: Graph, rules: Sequence[Rule], beta: Beta, workers: Workers) -> pl.DataFrame:
    """A row of measures for each rule. It is null for a rule that does not predict a fact."""
    from hornbeam.measures.families import Members, group_in_families, predicts_a_fact  # Mining needs none.

    base = FactBase(graph)
    families = group_in_families(base, ((n, rule) for n, rule in enumerate(rules) if predicts_a_fact(rule)))
    counter = Counter(base, workers)

    def measure(task: tuple[Members, slice]) -> pl.DataFrame:
        (family, rows, positions, _), part = task
        table = measure_family(counter, family, rows[part], beta)
        advance(len(table))
        return table.with_columns(position=positions[part])

    step = max(1, min(_RULES_PER_TASK, len(rules) // (8 * workers.threads)))
    tasks = [(m, slice(start, start + step)) for m in families for start in range(0, len(m.rows), step)]
    with progress("Scoring rules", len(rules)) as advance:
        parts = workers.map(measure, tasks)
    measured = pl.concat([pl.DataFrame(schema={**MEASURES, "position": pl.Int32}), *parts])
    every = pl.DataFrame({"position": np.arange(len(rules), dtype=np.int32)})
    return every.join(measured, "position", "left", maintain_order="left").drop("position")


def with_confidence(rules: Iterable[Rule], measures: pl.DataFrame) -> list[Rule]:
    return [
        rule if confidence in (None, rule.confidence) else replace(rule, confidence=confidence)
        for rule, confidence in zip(rules, measures["rc_confidence"].to_list(), strict=True)
    ]


def measured_on(graph: Graph, rules: Sequence[Rule], beta: Beta, threads: int | None) -> RuleSet:
    with Workers(threads) as workers:
        return RuleSet(rules, measure_rules(graph, rules, beta, workers))


def score_rules(graph: Graph, rules: Sequence[Rule], beta: Beta, threads: int | None) -> RuleSet:
    warn_of_unknown_names(graph, rules)
    measures = measured_on(graph, rules, beta, threads).measures
    if skipped := measures["support"].null_count():
        notice(
            f"{counted(skipped, 'rule')} left without measures: "
            "a rule needs one edge, label or value as its head, a body, and no predictor."
        )
    return RuleSet(with_confidence(rules, measures), measures)
