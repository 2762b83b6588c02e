"""The page's rows for violations, and their constraints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from hornbeam.checking.blame import fact_text
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, PROPERTIES, TRIPLE
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.terms import literal_value
from hornbeam.io.findings.columns import (
    ACTION,
    ID,
)
from hornbeam.reporting.finding_rows import fact_of, prose, removal_rows, sourced_rows
from hornbeam.reporting.plain_words import plain_words
from hornbeam.reporting.prose import Node, Piece, pieces_of
from hornbeam.reporting.words import PageRow, Words, matched_statements, stored_statement
from hornbeam.rules.drawing import Statement
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import MESSAGE_SLOT, Edge, Label, Rule, format_rule, local_name, parts_in

_MOST_OTHERS = 4


def constraint_row(words: Words, rule: Rule) -> PageRow:
    """A compiled shape's text would tell its reader nothing."""
    is_compiled = any(map(local_name, parts_in(rule.head + rule.body)))
    text = {} if is_compiled else {"rule": words.number(format_rule(rule, annotations=False))}
    return {
        "name": words.number(plain_words(rule)),
        "confidence": rule.confidence,
        "severity": rule.severity,
    } | text


def conflict_rows(
    words: Words, table: pl.DataFrame, involved: pl.DataFrame, constraints: Sequence[Rule]
) -> list[PageRow]:
    """Those that blame one fact for breaking one constraint are one row, with the ids of its `repeats`."""
    alike = ["position", *FACT_COLUMNS, ACTION, "tied_with", pl.when(pl.col(ACTION).is_null()).then(ID)]
    table = table.with_columns(repeats=pl.col(ID).slice(1).implode().over(alike))
    table, stored = table.filter(pl.struct(alike).is_first_distinct()), defaultdict(list)
    involved = involved.join(table[ID, "reason"], ID, maintain_order="left")
    for (*fact, conflict, _), removal in zip(
        involved.iter_rows(), removal_rows(words, involved), strict=True
    ):
        stored[conflict].append((tuple(fact), removal))
    rows = []
    for finding, row, facts in sourced_rows(words, table):
        rule, ties = constraints[finding["position"]], finding["tied_with"]
        taking_part = [(fact, removal) for fact, removal in stored[row[ID]] if fact != fact_of(finding)]
        if finding["repeats"]:
            row["repeats"] = finding["repeats"]
        if ties:
            row["tie"] = prose(words, pieces_of(ties, words.graph))
            taking_part.sort(key=lambda pair: fact_text(pair[0]) not in ties)
        # A label mostly says whom a constraint is about, and removing it would mend nothing.
        row["others"] = [
            removal for fact, removal in taking_part if fact[3] != LABEL or fact_text(fact) in (ties or "")
        ][:_MOST_OTHERS]
        facts += [stored_statement(fact, "known") for fact, _ in taking_part]
        if rule.message:
            row["why"] = prose(words, _message(rule, finding))
        rows.append(
            row | words.drawn(_with_context(rule, finding, facts)) | {"constraint": finding["position"]}
        )
    return rows


def edge_properties(words: Words, facts: pl.DataFrame) -> dict[str, str]:
    """In words, for those of these facts that have any, by the numbers of their words."""
    edges = words.graph.edge_properties.join(facts, TRIPLE, "semi", maintain_order="left")
    values = unpacked(edges[PROPERTIES])
    texts = values.hstack(edges[TRIPLE][values["row"]]).group_by(TRIPLE, maintain_order=True)
    return {
        ",".join(map(str, words.fact(stored_statement([*triple, EDGE], "known"))[:3])): text
        for *triple, text in texts.agg(pl.format("{} {}", "name", "text").str.join(", ")).iter_rows()
    }


def _message(rule: Rule, violation: PageRow) -> Iterator[Piece]:
    nodes = {variable.name for variable in rule.variables}
    for position, part in enumerate(MESSAGE_SLOT.split(rule.message or "")):
        if position % 2 == 0:
            yield part
        elif value := literal_value(text := violation.get(f"?{part}") or f"{{?{part}}}"):
            yield value.text
        else:
            yield Node(text) if part in nodes else text


def _with_context(rule: Rule, violation: PageRow, facts: list[Statement]) -> list[Statement]:
    """Add what matched if no fact takes part, and the edge or label that the rule asks for."""
    binding = {k: violation[f"?{k.name}"] for k in rule.variables if not k.is_anonymous}
    facts = facts or matched_statements([filled(literal, binding) for literal in rule.body], "known")
    if not facts and (focus := next(iter(binding.values()), None)):  # As for a shape's target node.
        facts = matched_statements([Label(None, focus)], "known")
    is_one_fact = len(rule.head) == 1 and isinstance(rule.head[0], Edge | Label)
    return facts + matched_statements([filled(rule.head[0], binding)] if is_one_fact else [], "absent")
