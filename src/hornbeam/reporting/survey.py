"""Running every method on a graph, for one page."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.checking.audit import audit_facts
from hornbeam.checking.decisions import Review, apply_decisions
from hornbeam.checking.narrowing import on_data, under_ontology
from hornbeam.checking.outcome import Outcome, run_check
from hornbeam.checking.participants import facts_involved
from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.proposals.search import propose
from hornbeam.checking.scope import Scope
from hornbeam.completion.completer import Completer
from hornbeam.deduplication.finding import find_duplicates
from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import FINDINGS, ID
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.reporting.rule_rows import ShownRule, shown_rules
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.messages import counted, notices_muted
from hornbeam.runtime.workers import Workers

MOST_ROWS = 5000
"""Of conflicts, and of duplicates, unless `top` is higher."""


class Survey(NamedTuple):
    """Each table of findings has its best first."""

    review: Review
    suggestions: pl.DataFrame
    doubts: pl.DataFrame
    conflicts: pl.DataFrame
    """Each names its constraint by `position`."""
    duplicates: pl.DataFrame
    involved: pl.DataFrame
    """The stored facts that take part in each conflict, with its `id`."""
    constraints: Sequence[Rule]
    rules: list[ShownRule]
    totals: dict[str, int]
    """How many conflicts, duplicates and rules there were before their lists were cut."""
    missing: float | None
    """The share of the true facts that the suggestions' scores take to be missing, if they are chances."""

    @property
    def findings(self) -> pl.DataFrame:
        tables = self.suggestions, self.doubts, self.conflicts, self.duplicates
        return pl.concat(tables, how="diagonal")[FINDINGS]

    @property
    def summary(self) -> str:
        sizes = {"suggestion": len(self.suggestions), "doubtful fact": len(self.doubts), **self.totals}
        return ", ".join(counted(size, noun) for noun, size in sizes.items())


def survey_graph(
    graph: Graph,
    rules: RuleSet | None,
    constraints: Sequence[Rule] | None,
    axioms: Sequence[Rule],
    decisions: Any,
    top: int,
    seed: int,
    missing: float | None,
    threads: int | None,
) -> Survey:
    """Without `constraints` or `rules`, they are proposed or mined."""

    def narrowed(review: Review, scope: Scope) -> tuple[Review, Scope]:
        return on_data(review, scope, rules or (), with_schema=False, with_blank_nodes=False)

    given = Scope(top, constraints=constraints or ())
    review = apply_decisions(graph, decisions, given.constraints, threads)
    review, scope = narrowed(review, under_ontology(given, review.graph, axioms, rules or ()))
    data, most, unmerged = review.graph, max(top, MOST_ROWS), review
    if review.unmerged:
        with notices_muted():  # What is left out was just reported on.
            unmerged = narrowed(review.unmerged, scope)[0]
    checked = propose(data, Thresholds(), threads) if constraints is None else scope.constraints
    with Workers(threads) as workers:
        completer = Completer(review, scope, workers, seed, missing, rules)
        suggestions = completer.suggestions()
        doubts = audit_facts(completer.judge, review, replace(scope, constraints=()))
        outcome = run_check(completer.judge, checked, scope.helpers, review)
        duplicates = find_duplicates(unmerged, replace(given, top=sys.maxsize), False, workers)
        shown, used, rule_count = shown_rules(data, rules, suggestions["rule"], workers)
    duplicates = duplicates.filter(scope.is_wanted)
    conflicts = outcome.table.sort("score", descending=True, maintain_order=True, nulls_last=True)
    conflicts = conflicts.unique(ID, keep="first", maintain_order=True)
    return Survey(
        review,
        suggestions.with_columns(rule=used),
        doubts,
        conflicts[:most],
        duplicates[:most],
        _involved(data, checked, outcome._replace(table=conflicts[:most])),
        checked,
        shown,
        {"conflict": len(conflicts), "duplicate": len(duplicates), "rule": rule_count},
        completer.chances.calibration.missing if completer.chances else None,
    )


def _involved(graph: Graph, rules: Sequence[Rule], outcome: Outcome) -> pl.DataFrame:
    parts, names = [NO_FACTS.with_columns(pl.lit("").alias(ID))], outcome.prover.base.vocabulary.nodes
    for (position,), part in outcome.table.partition_by("position", as_dict=True).items():
        rule = rules[position]
        nodes = [names.encode(part[f"?{k.name}"]) for k in rule.variables if not k.is_anonymous]
        matches = np.array(nodes, np.int32).reshape(len(nodes), len(part)).T
        facts = facts_involved(graph, rule, matches, outcome.prover)
        parts.append(facts.select(*FACT_COLUMNS, part[ID].gather(facts["violation"])))
    return pl.concat(parts)
