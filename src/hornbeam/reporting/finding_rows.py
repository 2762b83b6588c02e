"""The page's rows for findings.

A row has its `id`, the `cells` that it downloads as, and its `facts`, of which the first is the one to
decide on. `others` are further ways to mend the same fault, each a finding of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import polars as pl

from hornbeam.checking.blame import fact_text
from hornbeam.graph.columns import FACT_COLUMNS, LABEL
from hornbeam.io.findings.columns import (
    ACTION,
    ADD,
    DECISION,
    FINDINGS,
    ID,
    MERGE,
    NO_TEXT,
    REMOVE,
    REPLACE,
    REPLACEMENT,
    REPLACES,
)
from hornbeam.io.findings.ids import with_ids
from hornbeam.io.tables.formulas import guarded
from hornbeam.reporting.annotations import source_rows
from hornbeam.reporting.plain_words import plain_words
from hornbeam.reporting.prose import ANY, Node, Piece, pieces_of
from hornbeam.reporting.words import PageFact, PageRow, Words, matched_statements, stored_statement
from hornbeam.rules.drawing import Role, Statement
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import MESSAGE_SLOT, Edge, Label, Rule, format_rule, local_name, parts_in

CELLS = [name for name in FINDINGS if name not in ("score", DECISION, ID)]
_ROLES: dict[str, Role] = {ADD: "new", REMOVE: "wrong", REPLACE: "wrong", MERGE: "new"}
_TIED = 0.05
"""Two rivals whose scores are this close are a tie."""
_MOST_OTHERS = 4
_fact_of = itemgetter(*FACT_COLUMNS)


def _rows(words: Words, table: pl.DataFrame) -> Iterator[tuple[PageRow, PageRow, list[Statement]]]:
    """Each finding, the start of its row, and its fact with any replacement."""
    table = pl.concat([table, pl.DataFrame(schema=dict.fromkeys(CELLS, pl.String))], how="diagonal")
    cells = table.select(guarded(pl.col(name)).fill_null("").alias(name) for name in CELLS)
    for finding, texts in zip(table.iter_rows(named=True), cells.iter_rows(), strict=True):
        row = {ID: finding[ID], "cells": [words.number(text, "value") for text in texts]}
        if finding.get("score") is not None:
            row["score"] = round(finding["score"], 4)
        facts = [stored_statement(_fact_of(finding), _ROLES[finding[ACTION]])] if finding[ACTION] else []
        if finding[REPLACES]:
            facts.append(stored_statement(_fact_of(finding | {finding[REPLACES]: finding[REPLACEMENT]}), "new"))
        yield finding, row, facts


def _sourced(words: Words, table: pl.DataFrame) -> Iterator[tuple[PageRow, PageRow, list[Statement]]]:
    places = source_rows(table, words.graph, or_of_subject=False)
    for place, (finding, row, facts) in zip(places, _rows(words, table), strict=True):
        yield finding, row | ({"source": words.number(place, "place")} if place else {}), facts


def _prose(words: Words, pieces: Iterable[Piece]) -> list[int | PageFact]:
    def entry(piece: Piece) -> int | PageFact:
        if isinstance(piece, Statement):
            return words.fact(piece)
        return words.number(piece.name, "node") if isinstance(piece, Node) else words.number(piece)

    return list(map(entry, pieces))


def _plain_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    """For findings that are only listed, and never drawn."""
    return [row | {"facts": list(map(words.fact, facts))} for _, row, facts in _rows(words, table)]


def _removals(words: Words, facts: pl.DataFrame) -> list[PageRow]:
    """For a facts table with `reason`."""
    table = facts.select(*FACT_COLUMNS, "reason", **{ACTION: pl.lit(REMOVE), REPLACEMENT: NO_TEXT})
    return _plain_rows(words, with_ids(table))


def earlier_rows(words: Words, decided: pl.DataFrame) -> list[PageRow]:
    return [
        row | {"earlier": decision, "why": _prose(words, pieces_of(reason or "", words.graph))}
        for row, decision, reason in zip(
            _plain_rows(words, decided), decided[DECISION], decided["reason"], strict=True
        )
    ]


def suggestion_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    rows = []
    for finding, row, facts in _rows(words, table):
        if finding["rule"]:
            facts += matched_statements(parse_rule(finding["reason"]).body, "known")
            row["rule"] = words.number(finding["rule"])
        rows.append(row | words.drawn(facts))
    return rows


def doubt_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    scores = {stored_statement(fact, "known"): score for *fact, score in table[[*FACT_COLUMNS, "score"]].rows()}
    removals = iter(_removals(words, table.filter(pl.col(ACTION) == REPLACE)))
    rows = []
    for finding, row, facts in _sourced(words, table):
        own, pieces = facts[0], list(pieces_of(finding["reason"], words.graph))
        # A question has no object, and the reason of a number calls the node "it".
        named = [k for k in pieces if isinstance(k, Statement) and not {ANY, "it"} & {k.subject, k.object}]
        rivals = (k for k in named if k.relation == own.relation and k[:3] != own[:3])
        if finding[ACTION] == REPLACE:
            pieces = [facts[1] if k[:3] == facts[1][:3] else k for k in pieces]
            row["others"] = [next(removals)]
        elif ties := [k for k in rivals if abs(scores.get(k, -1) - finding["score"]) <= _TIED]:
            row["tie"] = _prose(words, ties[:1])
        rows.append(row | words.drawn([*facts, *named]) | {"why": _prose(words, pieces)})
    return rows


def duplicate_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    turned = _plain_rows(words, with_ids(table.with_columns(subject="object", object="subject")))
    return [
        row | {"why": [words.number(reason, "value")], "others": [other]}
        for row, reason, other in zip(_plain_rows(words, table), table["reason"], turned, strict=True)
    ]


def constraint_row(words: Words, rule: Rule) -> PageRow:
    """A compiled shape's text would tell its reader nothing."""
    is_compiled = any(map(local_name, parts_in(rule.head + rule.body)))
    text = {} if is_compiled else {"rule": words.number(format_rule(rule, annotations=False))}
    return {"name": words.number(plain_words(rule)), "confidence": rule.confidence} | text


def conflict_rows(
    words: Words, table: pl.DataFrame, involved: pl.DataFrame, constraints: Sequence[Rule]
) -> list[PageRow]:
    stored = defaultdict(list)
    involved = involved.join(table[ID, "reason"], ID, maintain_order="left")
    for (*fact, conflict, _), removal in zip(involved.iter_rows(), _removals(words, involved), strict=True):
        stored[conflict].append((tuple(fact), removal))
    rows = []
    for finding, row, facts in _sourced(words, table):
        rule, ties = constraints[finding["position"]], finding["tied_with"]
        taking_part = [(fact, removal) for fact, removal in stored[row[ID]] if fact != _fact_of(finding)]
        if ties:
            row["tie"] = _prose(words, pieces_of(ties, words.graph))
            taking_part.sort(key=lambda pair: fact_text(pair[0]) not in ties)
        # A label mostly says whom a constraint is about, and removing it would mend nothing.
        row["others"] = [
            removal for fact, removal in taking_part if fact[3] != LABEL or fact_text(fact) in (ties or "")
        ][:_MOST_OTHERS]
        facts += [stored_statement(fact, "known") for fact, _ in taking_part]
        if rule.message:
            parts = enumerate(MESSAGE_SLOT.split(rule.message))
            row["why"] = _prose(words, (Node(finding.get(f"?{k}") or k) if n % 2 else k for n, k in parts))
        rows.append(row | words.drawn(_with_context(rule, finding, facts)) | {"constraint": finding["position"]})
    return rows


def _with_context(rule: Rule, violation: PageRow, facts: list[Statement]) -> list[Statement]:
    """Add what matched if no fact takes part, and the edge or label that the rule asks for."""
    binding = {k: violation[f"?{k.name}"] for k in rule.variables if not k.is_anonymous}
    facts = facts or matched_statements([filled(literal, binding) for literal in rule.body], "known")
    if not facts and (focus := next(iter(binding.values()), None)):  # As for a shape's target node.
        facts = matched_statements([Label(None, focus)], "known")
    is_one_fact = len(rule.head) == 1 and isinstance(rule.head[0], Edge | Label)
    return facts + matched_statements([filled(rule.head[0], binding)] if is_one_fact else [], "absent")
