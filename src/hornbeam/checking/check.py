"""The table that `check` gives, of rules, shapes and an ontology together."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import polars as pl

from hornbeam.checking.baseline import are_known_results, read_baseline
from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.outcome import POSITION, Outcome, all_violations, without_waived
from hornbeam.checking.prefixed_reasons import with_prefixed_reasons
from hornbeam.checking.turnover import OF_CHECK, notice_turnover
from hornbeam.deduction.attaching import attached
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.io.files import PathLike
from hornbeam.io.findings.columns import (
    OF_VIOLATIONS,
    REPLACES,
    VIOLATION,
)
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.scopes import shown_variables
from hornbeam.rules.selection import helpers_and_denials
from hornbeam.rules.syntax import MESSAGE_SLOT, REPORTING, Rule, format_term, has_reporting, title_of
from hornbeam.runtime.errors import check_seed, require
from hornbeam.runtime.messages import listing, notice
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
    decisions: Any = None,
) -> Outcome:
    has_schema = shapes is not None or ontology is not None
    require(rules is not None or has_schema, "Give `rules=`, `shapes=` or `ontology=`.")
    require(
        report is None or rules is None, "A validation report is about `shapes=` alone, without `rules=`."
    )
    earlier = None if baseline is None else read_baseline(baseline)
    chosen = [] if rules is None else chosen_rules(rules, min_confidence)
    helpers = () if deduce is None else chosen_rules(deduce, min_confidence)
    graph = (review := apply_decisions(read(graph), decisions, (), threads)).graph
    if len(review.edits) or review.merges["accepted"].any():
        notice("Some accepted changes are not in the graph yet. It was checked as if they were made.")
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
    check_seed(seed)
    with Workers(threads) as workers:
        found, unchecked, known, prover = all_violations(
            review,
            every,
            helpers,
            workers,
            partial(_judge, graph, seed, workers) if blame else None,
            predictors=given,
            max_facts=max_facts,
            baseline=earlier,
        )
    if shapes is not None or has_reporting(chosen):
        found = _with_reporting(found, every)
    own = {format_term(variable) for rule in chosen for variable in shown_variables(rule)}
    table = found.filter(pl.col(POSITION) < len(chosen))
    table = table.drop(name for name in found.columns if name.startswith("?") and name not in own)
    table = table.drop(POSITION).insert_column(0, titles.gather(table[POSITION])).unique()
    if shapes is not None:
        found = found.with_columns(pl.col(POSITION) - len(chosen)).rename({POSITION: CHECK})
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
    table = without_waived(table, review)
    notice_turnover(review, table, OF_CHECK)
    table = table.drop(REPLACES, VIOLATION, strict=False)
    last = OF_VIOLATIONS if blame else []
    table = table.select(pl.exclude(last), *last)
    table = table.sort(table.columns)
    if blame:  # The violations of one fact stand together.
        table = (
            table.with_row_index(POSITION).sort(pl.min(POSITION).over(FACT_COLUMNS), POSITION).drop(POSITION)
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
        for (position,), part in table.partition_by(POSITION, as_dict=True).items()
    ]
    return pl.concat([table.clear().with_columns(pl.lit("").alias(name) for name in REPORTING), *parts])


def _judge(graph: Graph, seed: int, workers: Workers) -> "Judge":
    from hornbeam.judging.judge import Judge  # The models take a while to import.

    return Judge(graph, seed, workers)
