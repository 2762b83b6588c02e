"""The rules that `complete` applies, and their plain confidences."""

from collections.abc import Container
from typing import Literal

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet, without_priors
from hornbeam.measures.confidences import Beta, measured_on
from hornbeam.measures.families import predicts_an_edge
from hornbeam.rules.syntax import Edge, Rule
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.messages import counted, notice

Confidence = Literal["rc", "pca", "cwa", "stated"]


def head_relation(rule: Rule) -> str | None:
    """The relation that a rule predicts, if it predicts one edge."""
    return head.relation if predicts_an_edge(rule) and isinstance(head := rule.head[0], Edge) else None


def applicable_rules(rules: RuleSet) -> RuleSet:
    rules = without_priors(rules)
    applicable = rules.take(position for position, rule in enumerate(rules) if head_relation(rule))
    if others := len(rules) - len(applicable):
        notice(f"Skipped {counted(others, 'rule')} that only `deduce` can apply.")
    return applicable


def rules_for(rules: RuleSet, relations: Container[str | None] | None) -> RuleSet:
    if relations is None:
        return rules
    return rules.take(position for position, rule in enumerate(rules) if head_relation(rule) in relations)


def plain_confidences(
    graph: Graph, rules: RuleSet, measure: Confidence | Literal["own"], beta: Beta, threads: int | None
) -> Floats:
    """A table's column, or else a measurement. A prior has no measure, so its own confidence counts.

    `stated` and `own` go by RC, but let a rule's own confidence come after the column, or before it.
    """
    column = f"{'rc' if measure in ('stated', 'own') else measure}_confidence"
    own = pl.Series([rule.confidence for rule in rules], dtype=pl.Float64)
    listed = rules.measures[column].fill_nan(None)
    if column == "rc_confidence" and beta != "rule":
        sources = [listed.clear(len(rules))]
    else:
        sources = {"stated": [listed, own], "own": [own, listed]}.get(measure, [listed])
    found = pl.select(pl.coalesce(sources)).to_series().to_numpy(writable=True)
    if len(missing := np.flatnonzero(np.isnan(found))):
        measured = measured_on(graph, rules.take(missing), beta, threads).measures[column]
        found[missing] = measured.fill_null(own[missing]).fill_null(0)
    return found
