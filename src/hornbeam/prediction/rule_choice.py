"""The rules that `complete` applies, and their plain confidences."""

from collections.abc import Container
from typing import Literal

import numpy as np

from hornbeam.completion.rule_sources import measured_on
from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet, without_priors
from hornbeam.measures.confidences import Beta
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
    graph: Graph, rules: RuleSet, measure: Confidence, beta: Beta, threads: int | None
) -> Floats:
    """A table's own column; else, for `stated`, the rule's own confidence; else a measurement."""
    column = f"{'rc' if measure == 'stated' else measure}_confidence"
    stated = rules.measures[column].to_numpy(writable=True)
    if column == "rc_confidence" and beta != "rule":
        stated[:] = np.nan
    elif measure == "stated":
        for position in np.flatnonzero(np.isnan(stated)).tolist():
            stated[position] = rules[position].confidence
    if (missing := np.isnan(stated)).any():
        unmeasured_rules = rules.take(np.flatnonzero(missing))
        stated[missing] = measured_on(graph, unmeasured_rules, beta, threads).measures[column]
    return stated
