"""The table that `check` gives: violations by name, with blame, less those of a baseline."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.checking.baseline import are_known, read_baseline
from hornbeam.checking.blame import blame_facts
from hornbeam.checking.violations import find_violations
from hornbeam.deduction.attaching import attached
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.judging.judge import Judge
from hornbeam.matching.undecided import warn_of_undecided
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Contradiction, Rule, place_of, title_of
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers

_POSITION = "position"


class Outcome(NamedTuple):
    table: pl.DataFrame
    unchecked: int
    """How many rules named what the graph lacks, or met values that they cannot compare."""
    known: int
    """How many violations were left out, since the baseline has them."""


def check_outcome(
    graph: Any,
    rules: Any,
    baseline: Any,
    predictors: Mapping[str, Any] | None,
    min_confidence: float | None,
    max_facts: int | None,
    blame: bool,
    seed: int,
    threads: int | None,
) -> Outcome:
    earlier = None if baseline is None else read_baseline(baseline)
    graph, chosen = read(graph), chosen_rules(rules, min_confidence)
    given = attached(predictors, graph, threads)
    table, unchecked, known = run_check(
        graph, chosen, given, max_facts, seed if blame else None, threads, earlier
    )
    titles = pl.Series("rule", list(map(title_of, chosen)), pl.String).gather(table[_POSITION])
    table = table.drop(_POSITION).insert_column(0, titles).unique()
    table = table.sort(table.columns)
    if blame:  # The violations of one fact stand together.
        table = (
            table.with_row_index(_POSITION)
            .sort(pl.min(_POSITION).over(FACT_COLUMNS), _POSITION)
            .drop(_POSITION)
        )
    return Outcome(table, unchecked if chosen else 1, known)


def run_check(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    blame_seed: int | None,
    threads: int | None,
    baseline: pl.DataFrame | None = None,
    judge: Judge | None = None,
) -> Outcome:
    """The table has each rule's `position` for its title, and blame if there is a seed for it."""
    require(blame_seed is None or blame_seed >= 0, "`seed=` must be at least 0.")
    misnamed = warn_of_unknown_names(graph, rules)
    with Workers(threads) as workers:
        checked = find_violations(graph, rules, predictors, max_facts, workers)
        blamed = pl.DataFrame()
        if (seed := blame_seed) is not None:
            blamed = blame_facts(
                lambda: judge or Judge(graph, seed, workers), graph, rules, checked.violations
            )
    undecided = warn_of_undecided(checked.translations)
    # A rule that forbids its body is meant to match nothing.
    if unmatched := [
        rule for rule in checked.unmatched if Contradiction() not in rule.head and not rule.optional
    ]:
        heading = f"Nothing in the graph matches the body of {counted(len(unmatched), 'rule')}:"
        notice(listing(heading, map(place_of, unmatched), len(unmatched)))
    parts, known = [pl.DataFrame(schema={_POSITION: pl.Int32})], [np.zeros(0, np.bool_)]
    for position, (rule, rows) in enumerate(zip(rules, checked.violations, strict=True)):
        if len(rows):
            nodes = {
                f"?{variable.name}": checked.base.vocabulary.nodes.decode(ids)
                for variable, ids in zip(rule.variables, rows.T, strict=True)
            }
            parts.append(pl.DataFrame({_POSITION: np.full(len(rows), position, np.int32), **nodes}))
            if baseline is not None:
                found, earlier = (
                    parts[-1].with_columns(rule=pl.lit(title_of(rule))),
                    baseline.filter(rule=title_of(rule)),
                )
                known.append(are_known(rule, checked.sides[position], found, earlier))
    table, is_known = pl.concat(parts, how="diagonal").with_columns(*blamed), np.concatenate(known)
    return Outcome(
        table.filter(~is_known) if len(is_known) else table, len(misnamed) + undecided, int(is_known.sum())
    )
