"""The `id` of a finding, which ties its row to its fact even after a spreadsheet has respelled a name.

An id is the action and a short hash of each name, so the name behind a changed cell can be found in the
graph. A replacement adds the initial of its end, and its own hash. A violation adds `v` and the hash of its
rule and nodes, which alone identifies it, since the blame may move.
"""

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import normal_name
from hornbeam.graph.properties import typed
from hornbeam.graph.values import NUMERAL
from hornbeam.io.findings.columns import (
    ACTION,
    ADD,
    ADDS,
    ID,
    INVERSE_OF,
    MERGE,
    MERGES,
    NAMES_NO_FACT,
    NO_TEXT,
    REMOVE,
    REPLACE,
    REPLACEMENT,
    REPLACES,
    SAME_AS,
    VIOLATION,
)
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.rules.syntax import Edge, format_literal
from hornbeam.runtime.errors import HornbeamError

_ID = re.compile(
    r"(?:add|remove|merge)-([a-z2-7]{8})-([a-z2-7]{8})-([a-z2-7]{8})(?:-[so]([a-z2-7]{8}))?(?:-v[a-z2-7]{16})?"
)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE_OR_NUMBER = re.compile(rf"(?i)(?:[-+\d\s.,:/%$€£'()e]|[ap]m|t|z|(?:{_MONTH})[a-z]*)+")


def _hash(name: str, size: int = 5) -> str:
    return base64.b32encode(hashlib.blake2b(name.encode(), digest_size=size).digest()).decode().lower()


def violation_hashes(title: str, bindings: pl.DataFrame) -> pl.Series:
    """The column `VIOLATION` for a rule's violations. It is long, since a clash would waive a stranger."""
    cells = (column.fill_null("") for column in bindings if column.name.startswith("?"))
    texts = pl.select(pl.concat_str(pl.repeat(title, len(bindings)), *cells, separator="\0")).to_series()
    return pl.Series(VIOLATION, [_hash(text, 10) for text in texts], pl.String)


def violation_in(ids: pl.Expr) -> pl.Expr:
    return ids.str.extract("-v([a-z2-7]{16})$").alias(VIOLATION)


def with_ids(table: pl.DataFrame) -> pl.DataFrame:
    """The table with the id of each row's fact, action and replacement."""
    names = (
        pl.concat([table[column].alias("name") for column in (*TRIPLE, REPLACEMENT)]).drop_nulls().unique()
    )
    hashes = pl.Series([_hash(name) for name in names], dtype=pl.String)
    *parts, replacement = (
        pl.col(column).replace_strict(names, hashes, default=None, return_dtype=pl.String)
        for column in (*TRIPLE, REPLACEMENT)
    )
    action = pl.col(ACTION).replace(REPLACE, REMOVE).fill_null("waive")
    violation = "v" + pl.col(VIOLATION) if VIOLATION in table.columns else NO_TEXT
    end = pl.col(REPLACES).str.head(1) if REPLACES in table.columns else pl.lit("o")
    code = pl.concat_str(action, *parts, end + replacement, violation, separator="-", ignore_nulls=True)
    return table.with_columns(code.alias(ID))


def with_actions(rows: pl.DataFrame, bad: BadRows, line: str = "line") -> pl.DataFrame:
    """Reviewed cells with `action replaces replacement` and `VIOLATION`. The id stands in for a blank.

    A removal that was offered without a replacement, and has been given one, replaces.
    """

    def cell(name: str) -> pl.Expr:
        return pl.col(name).str.strip_chars().replace("", None) if name in rows.columns else NO_TEXT

    code = cell(ID).str.to_lowercase()
    end = code.str.extract(r"^remove(?:-\w{8}){3}-([so])").replace({"s": "subject", "o": "object"})
    by_id = (
        pl.when(end.is_not_null()).then(pl.lit(REPLACE)).otherwise(code.str.extract("^(add|remove|merge)-"))
    )
    may_remove = REPLACES in rows.columns or (
        REPLACEMENT in rows.columns and ("rule" not in rows.columns or "support" in rows.columns)
    )
    action = pl.coalesce(cell(ACTION).str.to_lowercase(), by_id, NO_TEXT if may_remove else pl.lit(ADD))
    is_corrected = (by_id == REMOVE) & (action == REMOVE) & cell(REPLACEMENT).is_not_null()
    action = pl.when(is_corrected).then(pl.lit(REPLACE)).otherwise(action)
    rows = rows.with_columns(violation_in(code))
    action = pl.when(~NAMES_NO_FACT).then(action)
    is_replacing = action == REPLACE
    end = pl.coalesce(cell(REPLACES).str.to_lowercase(), end, pl.lit("object"))
    filled = {
        ACTION: action,
        "kind": pl.when(cell("kind").str.contains(":"))
        .then(cell("kind"))
        .otherwise(cell("kind").str.to_lowercase()),
        REPLACES: pl.when(is_replacing).then(end),
        REPLACEMENT: pl.when(is_replacing).then(cell(REPLACEMENT)),
    }
    rows = rows.with_columns(**filled)
    for is_bad, cause in (
        (
            ~pl.col(ACTION).is_in([ADD, REMOVE, REPLACE, MERGE]).fill_null(NAMES_NO_FACT),
            "the action is not add, remove, replace or merge",
        ),
        (ADDS & code.str.starts_with(REMOVE), "the id is of a fact to remove; to add it, empty the id"),
        (
            MERGES & ~cell("relation").is_in([SAME_AS, INVERSE_OF]),
            f"the action is merge, but the relation is not {SAME_AS} or {INVERSE_OF}",
        ),
        (~pl.col(REPLACES).is_in(["subject", "object"]), "`replaces` is neither subject nor object"),
        (
            (pl.col(ACTION) == REPLACE) & pl.col(REPLACEMENT).is_null(),
            "the action is replace, with no replacement",
        ),
    ):
        for number in rows.filter(is_bad)[line]:
            bad.add(number, cause)
    return rows


def could_become(name: str, cell: str) -> bool:
    """Whether a spreadsheet could turn this name into this cell, as 007 into 7 or MARCH1 into 1-Mar."""
    if name.casefold().strip("'\"") == cell.casefold().strip("'\""):
        return True
    numbers = [text.replace(",", ".") for text in (name, cell)]
    if all(re.fullmatch(NUMERAL, number) for number in numbers):
        # A spreadsheet keeps 15 digits, and shows a long number as 1.23E+17.
        return math.isclose(*map(float, numbers), rel_tol=0.01 if "e+" in cell.lower() else 1e-14)
    if re.sub(r"\d", "0", name) == re.sub(r"\d", "0", cell):
        return False  # Other digits in the same layout are a correction.
    if not name.isascii():  # Another encoding keeps the ASCII, and garbles the rest.
        is_garbled = re.search(r"[?\ufffd]|[\xc2-\xf4][^ -~]", cell)
        return bool(is_garbled) and re.sub(r"[^ ->@-~]", "", name) == re.sub(r"[^ ->@-~]", "", cell)
    is_computed = cell.startswith("#") or _DATE_OR_NUMBER.fullmatch(cell)
    return bool(name.startswith(tuple("=+-@")) and is_computed) or all(
        _DATE_OR_NUMBER.fullmatch(text) and re.search(r"\d", text) for text in (name, cell)
    )


def restored_names(rows: pl.DataFrame, graph: Graph, bad: BadRows, line: str = "line") -> pl.DataFrame:
    """Reviewed rows with the names that they were written with. Rows that cannot be trusted go to `bad`."""

    @cache
    def by_hash() -> dict[str, str]:
        values = graph.notation.spellings["object"], graph.values.decode(np.arange(len(graph.values)))["text"]
        own = [LABEL_RELATION, SAME_AS, INVERSE_OF]
        known = graph.nodes, graph.relations, graph.labels, graph.attributes, own, *values
        return {_hash(name): name for names in known for name in names}

    def replacement(row: dict[str, Any]) -> str | None:
        """A reviewer may write another, so only a respelling of the proposed one is undone."""
        cell, found = row[REPLACEMENT], _ID.fullmatch((row.get(ID) or "").strip().lower())
        name = by_hash().get(found[4]) if cell and found and found[4] and _hash(cell) != found[4] else None
        return name if name and could_become(name, cell) else cell

    def restored(row: dict[str, Any]) -> Sequence[str | None]:
        if row[ACTION] is None:
            return [None] * len(TRIPLE)
        cells = [normal_name(row[column].strip()) for column in TRIPLE]
        if row["kind"] not in (None, EDGE, LABEL):
            cells[2] = row["object"]  # A value keeps its spaces.
        if not (found := _ID.fullmatch(row.get(ID, "").strip().lower())):
            return _checked_against_reason(cells, row.get("reason", ""), graph, row[line], bad)
        pairs = list(zip(cells, found.groups(), strict=False))
        names = [cell if _hash(cell) == code else by_hash().get(code) for cell, code in pairs]
        for name, cell in zip(names, cells, strict=True):
            if name is None and not _DATE_OR_NUMBER.fullmatch(cell) and cell not in graph.nodes:
                continue  # The node has left the graph, and the row will be reported as stale.
            if name is None or not could_become(name, cell):
                written = "a name that the graph no longer has" if name is None else f'"{name}"'
                cause = f'the id stands for {written}, not "{cell}"; to decide this fact, empty the id'
                bad.add(row[line], cause)
        return [name or cell for name, cell in zip(names, cells, strict=True)]

    names = map(restored, rows.iter_rows(named=True))
    replacements = pl.Series(REPLACEMENT, map(replacement, rows.iter_rows(named=True)), pl.String)
    table = pl.DataFrame(names, dict.fromkeys(TRIPLE, pl.String), orient="row")
    rows = typed(rows.with_columns(*table, replacements), graph)
    return rows.with_columns(kind=pl.when(pl.col(ACTION).is_not_null()).then("kind"))


def _checked_against_reason(
    cells: list[str], reason: str, graph: Graph, line: int, bad: BadRows
) -> list[str]:
    # Without its id, a table is read with the apostrophes that guard formulas.
    cells = [
        cell[1:] if cell.startswith("'") and cell not in graph.nodes and cell[1:] in graph.nodes else cell
        for cell in cells
    ]
    if reason and not reason.startswith(format_literal(Edge(cells[1], cells[0], cells[2]))):
        for name, cell in zip(_names_in(reason), cells, strict=False):
            if name != cell and could_become(name, cell):
                bad.add(line, f'a spreadsheet may have made "{cell}" of "{name}", which the reason has')
    return cells


def _names_in(reason: str) -> Iterable[str]:
    from hornbeam.rules.parser import parse_rule

    with suppress(HornbeamError):
        if isinstance(head := parse_rule(reason).head[0], Edge):
            return map(str, (head.subject, head.relation, head.object))
    return ()
