"""Checking a graph against rules."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from hornbeam.api.deduction import chosen_rules
from hornbeam.api.graphs import read
from hornbeam.api.predictors import attached
from hornbeam.completion.blame import blame_facts
from hornbeam.deduction.predictors import place_of, title_of
from hornbeam.deduction.violations import find_violations
from hornbeam.formats.listing import listing
from hornbeam.graph import Graph
from hornbeam.matching.unknown_names import warn_of_unknown_names
from hornbeam.rules.syntax import Contradiction, Rule
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.predictor import Predictor

_POSITION = "position"


def check(
    graph: Any,
    rules: Any,
    *,
    predictors: Mapping[str, Any] | None = None,
    min_confidence: float | None = None,
    max_facts: int | None = None,
    blame: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """The matches that break a rule in the graph as it stands: `rule`, then the node of each variable.

    Symmetric matches are listed once. The other arguments are those of `deduce`.

    Args:
        blame: Add the likeliest wrong fact of each violation, as `subject relation object kind`; its
            `support` from the rest of the graph, from 0 to 1; and the `next_support`, of the runner-up.
        seed: Picks the facts that support is learned from.
    """
    graph, chosen = read(graph), chosen_rules(rules, min_confidence)
    table = numbered_violations(
        graph, chosen, attached(predictors, graph, threads), max_facts, seed if blame else None, threads
    )
    titles = pl.Series("rule", list(map(title_of, chosen)), pl.String).gather(table[_POSITION])
    table = table.drop(_POSITION).insert_column(0, titles).unique()
    return table.sort(table.columns)


def numbered_violations(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    blame_seed: int | None,
    threads: int | None,
) -> pl.DataFrame:
    """The table of `check` with each rule's `position` for its title, and blame if there is a seed for it."""
    require(blame_seed is None or blame_seed >= 0, "--seed must be at least 0.")
    warn_of_unknown_names(graph, rules)
    with Workers(threads) as workers:
        store, violations, unmatched = find_violations(graph, rules, predictors, max_facts, workers)
        blamed = (
            pl.DataFrame()
            if blame_seed is None
            else blame_facts(graph, rules, violations, blame_seed, workers)
        )
    # A rule that forbids its body is meant to match nothing.
    if unmatched := [rule for rule in unmatched if Contradiction() not in rule.head]:
        heading = f"Nothing in the graph matches the body of {counted(len(unmatched), 'rule')}:"
        notice(listing(heading, map(place_of, unmatched), len(unmatched)))
    parts = [pl.DataFrame(schema={_POSITION: pl.Int32})]
    for position, (rule, rows) in enumerate(zip(rules, violations, strict=True)):
        if len(rows):
            nodes = {
                f"?{variable.name}": store.vocabulary.nodes.decode(ids)
                for variable, ids in zip(rule.variables, rows.T, strict=True)
            }
            parts.append(pl.DataFrame({_POSITION: np.full(len(rows), position, np.int32), **nodes}))
    return pl.concat(parts, how="diagonal").with_columns(*blamed)
