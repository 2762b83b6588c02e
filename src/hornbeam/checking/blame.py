"""Naming the likeliest cause of each violation: a wrong fact, or a missing one."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from hornbeam.checking.participants import Participants, is_defined_by_shapes, named_facts
from hornbeam.checking.violations import Checked
from hornbeam.deduction.explain.prover import Prover
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.graph.mapped_tables import node_prefixes
from hornbeam.graph.values import Value
from hornbeam.io.findings.columns import ACTION, ADD, ADDS, REMOVE
from hornbeam.judging.judge import Judge
from hornbeam.judging.plausibility import log_odds
from hornbeam.numeric.logistic import sigmoid
from hornbeam.rules.syntax import (
    Aggregate,
    Attribute,
    Comparison,
    Edge,
    Label,
    NamedEdge,
    Negation,
    Rule,
    Triple,
    format_literal,
    parts_in,
    reads_terms,
)
from hornbeam.runtime.arrays import Ints, offsets_of
from hornbeam.shapes.model import SUBCLASS_OF

BLAME = pl.Schema(
    {
        **dict.fromkeys(FACT_COLUMNS, pl.String()),
        "support": pl.Float64(),
        "next_support": pl.Float64(),
        "tied_with": pl.String(),
        ACTION: pl.String(),
        "score": pl.Float64(),
    }
)
_SUREST, _SLOPE_BEYOND = 8.0, 0.02
"""In log odds. Beyond it, differences between facts say little, and only break ties."""
_MISSING_PER_WRONG = 10
"""The assumed odds that a graph lacks a given true fact, against its having a given error."""
_WRONG = 0.01
"""The assumed odds that a fact is wrong, before the model or a rule has spoken."""


def blame_facts(
    judge: Callable[[], Judge], graph: Graph, rules: Sequence[Rule], checked: Checked, refused: pl.DataFrame
) -> pl.DataFrame:
    """A row of `BLAME` for each violation of each rule in turn. It is null if no stored fact takes part.

    `refused` has the facts and actions that a person has ruled out.
    """
    violations = checked.violations
    starts = offsets_of(np.array([len(matches) for matches in violations], np.int64))
    parts = [
        _causes(graph, rule, matches, checked.prover)
        .join(refused, [*FACT_COLUMNS, ACTION], "anti", maintain_order="left")
        .with_columns(pl.col("violation") + start, excuse=1.0 - (rule.confidence or 1))
        for rule, matches, start in zip(rules, violations, starts, strict=False)
        if len(matches)
    ]
    if not parts or (causes := pl.concat(parts)).is_empty():
        return pl.DataFrame(schema=BLAME).clear(int(starts[-1]))
    facts = causes[FACT_COLUMNS].unique().sort(FACT_COLUMNS)
    found = np.nan_to_num(log_odds(judge(), facts)[0])
    odds = pl.Series("odds", (1 - _SLOPE_BEYOND) * found.clip(-_SUREST, _SUREST) + _SLOPE_BEYOND * found)
    causes = causes.join(facts.with_columns(odds, support=sigmoid(odds.to_numpy()).round(4)), FACT_COLUMNS)
    # One cause that explains many violations is likelier than a cause in each. A label scopes them all.
    shared = pl.when("scopes").then(0).otherwise(pl.len().over(FACT_COLUMNS).log())
    own = pl.when(ADDS).then(-pl.col("odds") - np.log(_MISSING_PER_WRONG)).otherwise("odds")
    innocence = (own - shared - pl.col("suspicion")).round(3)
    causes = causes.with_columns(innocence=innocence).sort("violation", "innocence", *FACT_COLUMNS)
    # What is absent, or counts wrongly, is the fault of the label in scope only if that is blamed elsewhere.
    culprits = causes.remove(pl.col("is_bystander")).unique("violation", keep="first")
    is_culprit = pl.struct(FACT_COLUMNS).is_in(culprits[FACT_COLUMNS].to_struct().implode())
    causes = causes.filter(~pl.col("is_bystander") | is_culprit)
    is_blamed = causes["violation"].is_first_distinct()
    tied = causes.filter(~is_blamed & (pl.col("innocence") == pl.first("innocence").over("violation")))
    tied = tied.select(
        "violation", tied_with=pl.Series(map(fact_text, tied[FACT_COLUMNS].iter_rows()), dtype=pl.String)
    )
    # One of the causes is the true one, or else the case is among the exceptions that its rule allows.
    weight = _WRONG * (-pl.col("innocence")).exp()
    blamed = causes.with_columns(
        next_support=pl.col("support").shift(-1).over("violation"),
        score=(weight / (weight.sum().over("violation") + pl.col("excuse"))).round(4),
    ).filter(is_blamed)
    every = pl.DataFrame({"violation": np.arange(starts[-1])})
    for table in (blamed, tied.group_by("violation").agg(pl.col("tied_with").str.join("; "))):
        every = every.join(table, "violation", "left", maintain_order="left")
    return every[BLAME.names()]


def _causes(graph: Graph, rule: Rule, matches: Ints, prover: Prover) -> pl.DataFrame:
    """The facts whose removal, or addition, would mend each violation."""
    suspects = Participants(graph, rule, matches, prover)
    # A shape that reads no property of its focus may be broken by what made that a focus.
    reads_more = any(
        isinstance(part, Triple | Aggregate) or is_defined_by_shapes(part) for part in parts_in(rule.body)
    )
    rows = suspects.rows(with_focus=not reads_more)
    in_body = [k.label for k in rule.body if isinstance(k, Label)]
    stored = named_facts(graph, rows[:, 1:]).with_columns(
        violation=rows[:, 0].astype(np.int64),
        suspicion=suspects.suspicions(rows),
        **{ACTION: pl.lit(REMOVE)},
    )
    kind = pl.col("kind")
    stored = stored.with_columns(
        scopes=(kind == LABEL) & pl.col("object").is_in(in_body) & (kind != LABEL).any().over("violation")
    )
    stored = stored.remove(pl.col("scopes") & (~kind.is_in([EDGE, LABEL])).any().over("violation"))
    # A row cannot lose the name of its table.
    own = [f"{table.node_prefix}\0{table.name}" for table in graph.notation.tables if not table.ends]
    slot = pl.concat_str(node_prefixes(graph.notation.tables, pl.col("subject")), "object", separator="\0")
    stored = stored.remove(kind == LABEL, slot.is_in(own))
    if reads_terms(rule):
        is_of_schema = pl.col("relation") == SUBCLASS_OF
        stored = stored.remove(is_of_schema & (~is_of_schema).any().over("violation"))
    stored = stored.with_columns(
        is_bystander=(kind == LABEL) & pl.col("object").is_in(in_body) & _is_about_absence(rule)
    )
    absent = suspects.absent().with_columns(
        suspicion=0.0, **{ACTION: pl.lit(ADD)}, scopes=False, is_bystander=False
    )
    return pl.concat([stored, absent[stored.columns]])


def _is_about_absence(rule: Rule) -> bool:
    asks_for_value = any(isinstance(part, Attribute) for part in rule.head)
    return asks_for_value or any(isinstance(k, Negation | Aggregate | NamedEdge) for k in parts_in(rule.body))


def fact_text(fact: tuple[str, ...]) -> str:
    """A row of a facts table as a rule would write it."""
    subject, relation, target, kind = fact
    if kind in (EDGE, LABEL):
        return format_literal(Edge(relation, subject, target) if kind == EDGE else Label(target, subject))
    return format_literal(Comparison(Attribute(subject, relation), "=", Value(kind, target)))
