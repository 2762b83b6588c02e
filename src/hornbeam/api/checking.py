"""Checking a graph against rules."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from hornbeam.api.deduction import chosen_rules
from hornbeam.api.graphs import read
from hornbeam.api.predictors import attached
from hornbeam.deduction.predictors import place_of, title_of
from hornbeam.deduction.violations import find_violations
from hornbeam.matching.unknown_names import warn_of_unknown_names
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers

_RULES_NAMED = 10


def check(
    graph: Any,
    rules: Any,
    *,
    predictors: Mapping[str, Any] | None = None,
    min_confidence: float | None = None,
    max_facts: int | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """The matches that break a rule in the graph as it stands: `rule`, then the node of each variable.

    Symmetric matches are listed once. The arguments are those of `deduce`.
    """
    graph = read(graph)
    chosen = chosen_rules(rules, min_confidence)
    warn_of_unknown_names(graph, chosen)
    with Workers(threads) as workers:
        store, violations, unmatched = find_violations(
            graph, chosen, attached(predictors, graph, threads), max_facts, workers
        )
    if unmatched:
        lines = [f"  {place_of(rule)}" for rule in unmatched[:_RULES_NAMED]]
        more = [f"  and {len(unmatched) - _RULES_NAMED:,} more"] * (len(unmatched) > _RULES_NAMED)
        notice(
            "\n".join(
                [
                    f"Nothing in the graph matches the body of {counted(len(unmatched), 'rule')}:",
                    *lines,
                    *more,
                ]
            )
        )
    parts = [pl.DataFrame(schema={"rule": pl.String})]
    for rule, rows in zip(chosen, violations, strict=True):
        if len(rows):
            nodes = {
                f"?{v.name}": store.vocabulary.nodes.decode(ids)
                for v, ids in zip(rule.variables, rows.T, strict=True)
            }
            parts.append(pl.DataFrame({"rule": pl.repeat(title_of(rule), len(rows), eager=True), **nodes}))
    table = pl.concat(parts, how="diagonal").unique()
    return table.sort(table.columns)
