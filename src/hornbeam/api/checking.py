"""Checking a graph against rules."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.api.deduction import chosen_rules
from hornbeam.api.graphs import read
from hornbeam.checking.baseline import are_known, read_baseline
from hornbeam.checking.blame import blame_facts
from hornbeam.checking.violations import find_violations
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.program.predictions import place_of, title_of
from hornbeam.deduction.undecided import undecided_comparisons
from hornbeam.graph.graph import Graph
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Contradiction, Rule
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers

_POSITION = "position"


class UncheckedError(HornbeamError):
    """There is no violation, but only because a rule could not be applied as it was meant."""


class Outcome(NamedTuple):
    table: pl.DataFrame
    unchecked: int
    """How many rules named what the graph lacks, or met values that they cannot compare."""
    known: int
    """How many violations were left out, since the baseline has them."""


def check(
    graph: Any,
    rules: Any,
    *,
    baseline: Any = None,
    strict: bool = False,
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
        baseline: An earlier result, as a path or a frame. Its violations are left out.
        strict: Raise `UncheckedError` where the command exits with 3: there is no violation, but a rule
            names what the graph lacks, or met values that it cannot compare.
        blame: Add the likeliest wrong fact of each violation, as `subject relation object kind`; its
            `support` from the rest of the graph, from 0 to 1; the `next_support`, of the runner-up; and
            any facts that it is `tied_with`.
        seed: Picks the facts that support is learned from.
    """
    outcome = check_outcome(
        graph, rules, baseline, predictors, min_confidence, max_facts, blame, seed, threads
    )
    if strict and outcome.unchecked and outcome.table.is_empty():
        raise UncheckedError("There is no violation, but not every rule could be checked. See the notices.")
    return outcome.table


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
    return Outcome(table.sort(table.columns), unchecked if chosen else 1, known)


def run_check(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    blame_seed: int | None,
    threads: int | None,
    baseline: pl.DataFrame | None = None,
) -> Outcome:
    """The table has each rule's `position` for its title, and blame if there is a seed for it."""
    require(blame_seed is None or blame_seed >= 0, "--seed must be at least 0.")
    misnamed = warn_of_unknown_names(graph, rules)
    with Workers(threads) as workers:
        checked = find_violations(graph, rules, predictors, max_facts, workers)
        blamed = (
            pl.DataFrame()
            if blame_seed is None
            else blame_facts(graph, rules, checked.violations, blame_seed, workers)
        )
    for doubt in (doubts := list(undecided_comparisons(checked.base, checked.translations))):
        notice(f"Warning: {doubt}")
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
        table.filter(~is_known) if len(is_known) else table, len(misnamed) + len(doubts), int(is_known.sum())
    )
