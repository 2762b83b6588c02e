"""The page's rows for findings.

A row has its `id`, the `cells` that it downloads as, and its `facts`, of which the first is the one to
decide on. `others` are further ways to mend the same fault, each a finding of its own.
"""

from collections.abc import Iterable, Iterator
from operator import itemgetter

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.graph.columns import FACT_COLUMNS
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
from hornbeam.io.findings.ids import violation_in, with_ids
from hornbeam.io.tables.formulas import guarded
from hornbeam.reporting.annotations import source_rows
from hornbeam.reporting.prose import ANY, Node, Piece, pieces_of
from hornbeam.reporting.words import PageFact, PageRow, Words, matched_statements, stored_statement
from hornbeam.rules.drawing import Role, Statement
from hornbeam.rules.parser import parse_rule

CELLS = [name for name in FINDINGS if name not in ("score", DECISION, ID)]
_ROLES: dict[str, Role] = {ADD: "new", REMOVE: "wrong", REPLACE: "wrong", MERGE: "new"}
_TIED = 0.05
"""Two rivals whose scores are this close are a tie."""
fact_of = itemgetter(*FACT_COLUMNS)


def _rows(words: Words, table: pl.DataFrame) -> Iterator[tuple[PageRow, PageRow, list[Statement]]]:
    """Each finding, the start of its row, and its fact with any replacement."""
    table = pl.concat([table, pl.DataFrame(schema=dict.fromkeys(CELLS, pl.String))], how="diagonal")
    cells = table.select(guarded(pl.col(name)).fill_null("").alias(name) for name in CELLS)
    for finding, texts in zip(table.iter_rows(named=True), cells.iter_rows(), strict=True):
        row = {ID: finding[ID], "cells": [words.number(text, "value") for text in texts]}
        if finding.get("score") is not None:
            row["score"] = round(finding["score"], 4)
        facts = [stored_statement(fact_of(finding), _ROLES[finding[ACTION]])] if finding[ACTION] else []
        if finding[REPLACES]:
            facts.append(
                stored_statement(fact_of(finding | {finding[REPLACES]: finding[REPLACEMENT]}), "new")
            )
        yield finding, row, facts


def sourced_rows(words: Words, table: pl.DataFrame) -> Iterator[tuple[PageRow, PageRow, list[Statement]]]:
    places = source_rows(table, words.graph, or_of_subject=False)
    for place, (finding, row, facts) in zip(places, _rows(words, table), strict=True):
        yield finding, row | ({"source": words.number(place, "place")} if place else {}), facts


def prose(words: Words, pieces: Iterable[Piece]) -> list[int | PageFact]:
    def entry(piece: Piece) -> int | PageFact:
        if isinstance(piece, Statement):
            return words.fact(piece)
        return words.number(piece.name, "node") if isinstance(piece, Node) else words.number(piece)

    return list(map(entry, pieces))


def _plain_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    """For findings that are only listed, and never drawn."""
    return [row | {"facts": list(map(words.fact, facts))} for _, row, facts in _rows(words, table)]


def removal_rows(words: Words, facts: pl.DataFrame) -> list[PageRow]:
    """For a facts table with `reason`."""
    table = facts.select(*FACT_COLUMNS, "reason", **{ACTION: pl.lit(REMOVE), REPLACEMENT: NO_TEXT})
    return _plain_rows(words, with_ids(table))


def earlier_rows(words: Words, review: Review) -> list[PageRow]:
    table = review.rows
    violations = violation_in(pl.col(ID))
    more = table.select(DECISION, pl.col("reason").fill_null(""), violations.is_not_null())
    return [
        row | {"earlier": decision, "why": prose(words, pieces_of(reason, words.graph)), "isViolation": flag}
        for row, (decision, reason, flag) in zip(_plain_rows(words, table), more.iter_rows(), strict=True)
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
    scores = {
        stored_statement(fact, "known"): score for *fact, score in table[[*FACT_COLUMNS, "score"]].rows()
    }
    removals = iter(removal_rows(words, table.filter(pl.col(ACTION) == REPLACE)))
    rows = []
    for finding, row, facts in sourced_rows(words, table):
        own, pieces = facts[0], list(pieces_of(finding["reason"], words.graph))
        # A question has no object, and the reason of a number calls the node "it".
        named = [k for k in pieces if isinstance(k, Statement) and not {ANY, "it"} & {k.subject, k.object}]
        rivals = (k for k in named if k.relation == own.relation and k[:3] != own[:3])
        if finding[ACTION] == REPLACE:
            pieces = [facts[1] if k[:3] == facts[1][:3] else k for k in pieces]
            row["others"] = [next(removals)]
            rivals = (k for k in named if k.subject == own.subject and k.relation != own.relation)
        if ties := [k for k in rivals if abs(scores.get(k, -1) - finding["score"]) <= _TIED]:
            row["tie"] = prose(words, ties[:1])
        rows.append(row | words.drawn([*facts, *named]) | {"why": prose(words, pieces)})
    return rows


def duplicate_rows(words: Words, table: pl.DataFrame) -> list[PageRow]:
    turned = _plain_rows(words, with_ids(table.with_columns(subject="object", object="subject")))
    return [
        row | {"why": [words.number(reason, "value")], "others": [other]}
        for row, reason, other in zip(_plain_rows(words, table), table["reason"], turned, strict=True)
    ]
