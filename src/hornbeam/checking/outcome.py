"""The table that `check` gives: violations by name, with blame, less those of a baseline."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from hornbeam.checking.baseline import are_known, are_known_results, read_baseline
from hornbeam.checking.prefixed_reasons import with_prefixed_reasons
from hornbeam.checking.violations import find_violations
from hornbeam.deduction.attaching import attached
from hornbeam.deduction.explain.prover import Prover
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.matching.undecided import warn_of_undecided
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.selection import helpers_and_denials
from hornbeam.rules.syntax import (
    MESSAGE_SLOT,
    REPORTING,
    Rule,
    format_term,
    has_reporting,
    place_of,
    title_of,
)
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, listing, notice
from hornbeam.runtime.workers import Workers
from hornbeam.shapes.compiling import NO_SHAPES, compile_shapes
from hornbeam.shapes.results import (
    CHECK,
    RESULT_COLUMNS,
    results_of,
    results_table,
    spelled_terms,
    write_report,
)
from hornbeam.shapes.targets import notice_idle_shapes

if TYPE_CHECKING:
    from hornbeam.judging.judge import Judge

_POSITION = "position"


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
    deduce: Any = None,
    shapes: Any = None,
    report: PathLike | None = None,
    ontology: Any = None,
    profile: Profile = "owl-rl",
) -> Outcome:
    has_schema = shapes is not None or ontology is not None
    require(rules is not None or has_schema, "Give `rules=`, `shapes=` or `ontology=`.")
    require(
        report is None or rules is None, "A validation report is about `shapes=` alone, without `rules=`."
    )
    earlier = None if baseline is None else read_baseline(baseline)
    chosen = [] if rules is None else chosen_rules(rules, min_confidence)
    helpers = () if deduce is None else chosen_rules(deduce, min_confidence)
    graph = read(graph)
    given, axioms = attached(predictors, graph, threads), ontology_rules(ontology, profile, graph)
    compiled = NO_SHAPES if shapes is None else compile_shapes(shapes, [*chosen, *helpers, *axioms])
    deducing, denials = helpers_and_denials(graph, axioms, helpers)
    chosen, helpers = [*chosen, *denials], [*helpers, *deducing]
    with using_prefixes({**axioms.prefixes, **graph.notation.prefixes}) as spelling:
        titles = pl.Series("rule", list(map(title_of, chosen)), pl.String)
    if earlier is not None and spelling.used:  # A baseline may have a title with prefixes or without.
        earlier = earlier.with_columns(
            pl.col("rule").replace(dict(zip(titles, map(title_of, chosen), strict=True)))
        )
    every = [*chosen, *compiled.rules]
    found, unchecked, known, prover = run_check(
        graph, every, given, max_facts, seed if blame else None, threads, earlier, helpers=helpers
    )
    if shapes is not None or has_reporting(chosen):
        found = _with_reporting(found, every)
    own = {format_term(variable) for rule in chosen for variable in shown_variables(rule)}
    table = found.filter(pl.col(_POSITION) < len(chosen))
    table = table.drop(name for name in found.columns if name.startswith("?") and name not in own)
    table = table.drop(_POSITION).insert_column(0, titles.gather(table[_POSITION])).unique()
    if shapes is not None:
        found = found.with_columns(pl.col(_POSITION) - len(chosen)).rename({_POSITION: CHECK})
        results = results_of(compiled, found.filter(pl.col(CHECK) >= 0))
        if report is not None:
            write_report(compiled, results, report, graph.notation)
        if report is not None and len(table):
            heading = "The report has no place for what contradicts the ontology:"
            notice(listing(heading, table["rule"], len(table)))
        results = results_table(compiled, results)
        new = results if earlier is None else results.filter(~are_known_results(results, earlier))
        table, known = pl.concat([table, new], how="diagonal"), known + len(results) - len(new)
        table = table.select("rule", *RESULT_COLUMNS, pl.exclude("rule", *RESULT_COLUMNS))
        if not helpers:
            notice_idle_shapes(compiled, graph)
    table = table.sort(table.columns)
    if blame:  # The violations of one fact stand together.
        table = (
            table.with_row_index(_POSITION)
            .sort(pl.min(_POSITION).over(FACT_COLUMNS), _POSITION)
            .drop(_POSITION)
        )
        table = with_prefixed_reasons(table, graph.with_prefixes(axioms.prefixes))
    return Outcome(table, unchecked + len(compiled.unchecked) if chosen or has_schema else 1, known, prover)


def _with_reporting(table: pl.DataFrame, rules: Sequence[Rule]) -> pl.DataFrame:
    """Add each violation's severity, and its rule's message with the variables filled in."""

    def message(rule: Rule) -> pl.Expr:
        pieces = MESSAGE_SLOT.split(rule.message or "")
        texts, slots = map(pl.lit, pieces[::2]), [f"?{name}" for name in pieces[1::2]]
        cells = (
            pl.col(k).map_batches(spelled_terms, pl.String).fill_null(f"{{{k}}}")
            if k in table.columns
            else pl.lit(f"{{{k}}}")
            for k in slots
        )
        return pl.concat_str(next(texts), *chain(*zip(cells, texts, strict=True))).replace("", None)

    parts = [
        part.with_columns(severity=pl.lit(rules[position].severity), message=message(rules[position]))
        for (position,), part in table.partition_by(_POSITION, as_dict=True).items()
    ]
    return pl.concat([table.clear().with_columns(pl.lit("").alias(name) for name in REPORTING), *parts])


def run_check(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    blame_seed: int | None,
    threads: int | None,
    baseline: pl.DataFrame | None = None,
    judge: "Judge | None" = None,
    helpers: Sequence[Rule] = (),
) -> Outcome:
    """The table has each rule's `position` for its title, and blame if there is a seed for it."""
    require(blame_seed is None or blame_seed >= 0, "`seed=` must be at least 0.")
    misnamed = warn_of_unknown_names(graph, [*rules, *helpers], defining=helpers)
    with Workers(threads) as workers:
        checked = find_violations(graph, rules, predictors, max_facts, workers, helpers)
        blamed = pl.DataFrame()
        if (seed := blame_seed) is not None:
            from hornbeam.checking.blame import blame_facts  # The models take a while to import.
            from hornbeam.judging.judge import Judge

            blamed = blame_facts(lambda: judge or Judge(graph, seed, workers), graph, rules, checked)
    undecided = warn_of_undecided([*checked.translations, *checked.chase.logic.translations[: len(helpers)]])
    if unmatched := [rule for rule in checked.unmatched if not (rule.optional or rule.merges)]:
        heading = f"Nothing in the graph matches the body of {counted(len(unmatched), 'rule')}:"
        notice(listing(heading, map(place_of, unmatched), len(unmatched)))
    parts, known = [pl.DataFrame(schema={_POSITION: pl.Int32})], [np.zeros(0, np.bool_)]
    vocabulary = checked.chase.base.vocabulary
    for position, (rule, rows) in enumerate(zip(rules, checked.violations, strict=True)):
        if len(rows):
            cells = {
                f"?{variable.name}": vocabulary.nodes.decode(ids)
                if variable in rule.variables
                else vocabulary.values.decode(ids)["text"]
                for variable, ids in zip(shown_variables(rule), rows.T, strict=True)
            }
            parts.append(pl.DataFrame({_POSITION: np.full(len(rows), position, np.int32), **cells}))
            if baseline is not None:
                found, earlier = (
                    parts[-1].with_columns(rule=pl.lit(title_of(rule))),
                    baseline.filter(rule=title_of(rule)),
                )
                known.append(are_known(rule, checked.sides[position], found, earlier))
    table, is_known = pl.concat(parts, how="diagonal").with_columns(*blamed), np.concatenate(known)
    table = table.filter(~is_known) if len(is_known) else table
    return Outcome(table, len(misnamed) + undecided, int(is_known.sum()), checked.prover)
