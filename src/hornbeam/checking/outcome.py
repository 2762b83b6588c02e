"""Violations as a table: by name, with blame, and less those that are known or waived."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from hornbeam.checking.baseline import are_known
from hornbeam.checking.decisions import Review
from hornbeam.checking.violations import find_violations
from hornbeam.deduction.explain.prover import Prover
from hornbeam.io.findings.columns import (
    ADDS,
    DECISION,
    NO_TEXT,
    REPLACEMENT,
    REPLACES,
    VIOLATION,
)
from hornbeam.io.findings.ids import violation_hashes, with_ids
from hornbeam.matching.undecided import warn_of_undecided
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.syntax import Rule, place_of, title_of
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers

if TYPE_CHECKING:
    from hornbeam.judging.judge import Judge

POSITION = "position"


class Outcome(NamedTuple):
    table: pl.DataFrame
    unchecked: int
    """How many rules named what the graph lacks, or met values that they cannot compare, and how many
    parts of the shapes lie beyond SHACL Core."""
    known: int
    """How many violations were left out, since the baseline has them."""
    prover: Prover
    """Of the graph with what the helper rules and local rules deduced."""

    @property
    def errors(self) -> int:
        """How many violations are more than warnings."""
        is_mild = pl.col("severity").is_in(["warning", "info"])
        return len(self.table.remove(is_mild) if "severity" in self.table.columns else self.table)


def run_check(judge: "Judge", rules: Sequence[Rule], helpers: Sequence[Rule], review: Review) -> Outcome:
    """The violations in the judge's graph that were not waived. The table has each rule's `position` for its
    title, and the columns `BLAME` and `FINDINGS`."""
    found = all_violations(review, rules, helpers, judge.workers, lambda: judge)
    return found._replace(table=without_waived(found.table, review).drop(VIOLATION))


def without_waived(table: pl.DataFrame, review: Review) -> pl.DataFrame:
    return table.remove(pl.col(VIOLATION).is_in(review.waived.implode())) if review.files else table


def all_violations(
    review: Review,
    rules: Sequence[Rule],
    helpers: Sequence[Rule],
    workers: Workers,
    judge: "Callable[[], Judge] | None",
    *,
    predictors: Mapping[str, Predictor] | None = None,
    max_facts: int | None = None,
    baseline: pl.DataFrame | None = None,
) -> Outcome:
    """Those that the baseline lacks. A `judge` gives blame. With that or a decision, there is `VIOLATION`."""
    graph, blamed = review.graph, pl.DataFrame()
    misnamed = warn_of_unknown_names(graph, [*rules, *helpers], defining=helpers)
    checked = find_violations(graph, rules, predictors or {}, max_facts, workers, helpers)
    if judge:
        from hornbeam.checking.blame import blame_facts  # The models take a while to import.

        blamed = blame_facts(judge, graph, rules, checked, review.refused)
    undecided = warn_of_undecided([*checked.translations, *checked.chase.logic.translations[: len(helpers)]])
    if unmatched := [rule for rule in checked.unmatched if not (rule.optional or rule.merges)]:
        heading = f"Nothing in the graph matches the body of {counted(len(unmatched), 'rule')}:"
        notice(listing(heading, map(place_of, unmatched), len(unmatched)))
    parts, known = [pl.DataFrame(schema={POSITION: pl.Int32})], [np.zeros(0, np.bool_)]
    vocabulary, hashes = checked.chase.base.vocabulary, [pl.Series(VIOLATION, dtype=pl.String)]
    needs_hashes = bool(judge or review.files)
    for position, (rule, rows) in enumerate(zip(rules, checked.violations, strict=True)):
        if len(rows):
            cells = {
                f"?{variable.name}": vocabulary.nodes.decode(ids)
                if variable in rule.variables
                else vocabulary.values.decode(ids)["text"]
                for variable, ids in zip(shown_variables(rule), rows.T, strict=True)
            }
            parts.append(pl.DataFrame({POSITION: np.full(len(rows), position, np.int32), **cells}))
            if needs_hashes:
                with using_prefixes({}):
                    hashes.append(violation_hashes(title_of(rule), parts[-1]))
            if baseline is not None:
                found, earlier = (
                    parts[-1].with_columns(rule=pl.lit(title_of(rule))),
                    baseline.filter(rule=title_of(rule)),
                )
                known.append(are_known(rule, checked.sides[position], found, earlier))
    table, is_known = pl.concat(parts, how="diagonal").with_columns(*blamed), np.concatenate(known)
    table = table.with_columns(pl.concat(hashes)) if needs_hashes else table
    table = table.filter(~is_known) if len(is_known) else table
    table = _as_findings(table, rules) if judge else table
    return Outcome(table, len(misnamed) + undecided, int(is_known.sum()), checked.prover)


def _as_findings(table: pl.DataFrame, rules: Sequence[Rule]) -> pl.DataFrame:
    title = pl.Series(list(map(title_of, rules)), dtype=pl.String).gather(table[POSITION])
    opening = pl.when(ADDS).then(pl.lit("Its absence")).when(~ADDS).then(pl.lit("It"))
    tie = (", as much as " + pl.col("tied_with")).fill_null("")
    reason = opening.otherwise(pl.lit("The graph")) + " breaks " + pl.lit(title) + tie
    return with_ids(
        table.with_columns(reason=reason, **dict.fromkeys([REPLACES, REPLACEMENT, DECISION], NO_TEXT))
    )
