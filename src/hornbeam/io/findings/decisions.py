"""Findings that came back from review, with `accept` or `reject` in the column `decision`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import (
    ACTION,
    ADDS,
    DECISION,
    FINDINGS,
    GROUPED,
    IDENTITY,
    MERGE,
    MERGES,
    NAMES_NO_FACT,
    OF_VIOLATIONS,
    REPLACE,
    REPLACEMENT,
    REPLACES,
    SCORE,
    SUGGESTIONS,
    VIOLATION,
)
from hornbeam.io.findings.ids import restored_names, with_actions
from hornbeam.io.graphs.cleaning import clean_names, clean_rows
from hornbeam.io.overwriting import MISPLACED
from hornbeam.io.sources import grid_of
from hornbeam.io.streams import EncodingError
from hornbeam.io.tables.bad_rows import BadRows, shown
from hornbeam.io.tables.formats import columns_under
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.io.tables.result_headers import holds_data
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, listing, notice

_NEEDED = [*TRIPLE, DECISION]
WRITTEN = [*SUGGESTIONS, REPLACES]
_MEANINGS = {
    **dict.fromkeys(["accept", "accepted", "yes", "y", "true", "1", "1.0"], True),
    **dict.fromkeys(["reject", "rejected", "no", "n", "false", "0", "0.0"], False),
}
_WORD = pl.col(DECISION).str.strip_chars().str.to_lowercase()
_ACCEPTED = _WORD.replace_strict(_MEANINGS, default=None, return_dtype=pl.Boolean)
WAIVES = pl.col(VIOLATION).is_not_null() & ~pl.col("accepted")
_ORDERS = SUGGESTIONS, FINDINGS, [*FACT_COLUMNS, ACTION, *OF_VIOLATIONS]
LINE = " line"
"""The column of line numbers. Headings are trimmed, so none can clash with it."""


class Decisions(NamedTuple):
    rows: pl.DataFrame
    """For each row with a decision: `line`, the fact, its action, `accepted`, and any `id` and `reason`."""
    source: str
    unit: str
    undecided: pl.DataFrame
    """The other rows, with their actions."""

    def on_graph(self, graph: Graph) -> "Decisions":
        """The decisions with their original names restored, and each once."""
        bad = BadRows(self.source, self.unit)
        rows = _cleaned(restored_names(self.rows, graph, bad), bad)
        rows = bad.remove(rows, _differ("accepted", IDENTITY), "this fact is both accepted and rejected")
        replaced = pl.struct(REPLACES, REPLACEMENT).filter(pl.col(ACTION) == REPLACE, "accepted")
        is_split = pl.col("accepted") & (replaced.n_unique().over(FACT_COLUMNS) > 1)
        rows = bad.remove(rows, is_split & (pl.col(ACTION) == REPLACE), "this fact has two replacements")
        firm = verdicts(rows).remove("is_weak")
        disputed = pl.col("line").is_in(firm.filter(_differ("holds", FACT_COLUMNS))["line"].implode())
        rows = bad.remove(rows, disputed, "one row has this fact right, and another has it wrong")
        bad.settle(skip=False, remedy="Nothing was changed. Correct these rows.")
        return self._replace(rows=rows.filter(pl.struct(IDENTITY, ACTION).is_first_distinct()))

    def describe(self, rows: pl.DataFrame, what: str) -> str:
        lines = (
            f"{self.unit} {line}: {relation}({subject}, {target})"
            for line, subject, relation, target in rows.sort("line").select("line", *TRIPLE).iter_rows()
        )
        return listing(f"{self.source}: {counted(len(rows), 'decision')} {what}", lines, len(rows))


def _cleaned(rows: pl.DataFrame, bad: BadRows) -> pl.DataFrame:
    """A person may have typed a kind or a value, so they are read as a graph's are."""
    facts = rows.filter(pl.col(ACTION) != MERGE)[["line", *FACT_COLUMNS]]
    return rows.update(clean_rows(facts, bad).select("line", pl.col("object").cast(pl.String)), on="line")


def _differ(column: str, within: pl.Expr | Sequence[str]) -> pl.Expr:
    return pl.col(column).n_unique().over(within) > 1


def verdicts(rows: pl.DataFrame) -> pl.DataFrame:
    """What decisions say about facts: whether each `holds`, and whether that was asked about one that it
    `adds`. An accepted replacement is a removal and an addition.

    A waived violation says that its fact may stay as it is, which `is_weak`: any other verdict overrides it.
    """
    rows = rows.filter(pl.col(ACTION) != MERGE)
    ends = {
        end: pl.when(pl.col(REPLACES) == end).then(REPLACEMENT).otherwise(end)
        for end in ("subject", "object")
    }
    added = rows.filter(pl.col("accepted") & (pl.col(ACTION) == REPLACE)).with_columns(**ends)
    columns = [*FACT_COLUMNS, "line"]
    return pl.concat(
        [
            rows.select(*columns, holds=pl.col("accepted") == ADDS, adds=ADDS, is_weak=WAIVES),
            added.select(*columns, holds=True, adds=True, is_weak=False),
        ]
    )


def read_decisions(source: Any) -> Decisions:
    """Read a file or a frame. A row that cannot be understood is an error, since it may hold a decision."""
    grid = open_review(source)
    header = review_header(grid)
    if header is None:
        raise HornbeamError(
            f"{grid.source} has no header with the columns {', '.join(_NEEDED)}. "
            "Keep the header that was written, in any order."
        )
    cells = review_cells(grid, header)
    _check_misplaced(cells, grid)
    rows = cells.select(*(name for name in WRITTEN if name in cells.columns), line=LINE)
    # These two go to the end of a file that holds the findings of several commands.
    written = [name for name in header.cells if name in WRITTEN and name not in ("rule", REPLACES)]
    if not any(written == [name for name in order if name in written] for order in _ORDERS):
        notice(f"{grid.place(header.line)}: the columns are in another order, and were read by their names.")
    undecided = with_actions(rows.filter(_WORD == ""), BadRows(grid.source))
    rows = rows.filter(_WORD != "").with_columns(accepted=_ACCEPTED)
    unknown = pl.format("the decision {} is neither accept nor reject", shown(pl.col(DECISION)))
    rows = grid.bad.remove(rows, pl.col("accepted").is_null(), unknown)
    rows = with_actions(rows, grid.bad)
    cause = "this violation names no fact to change; reject waives it"
    rows = grid.bad.remove(rows, NAMES_NO_FACT & pl.col("accepted"), cause)
    clean_names(rows.remove(NAMES_NO_FACT), TRIPLE, grid.bad)
    grid.bad.settle(
        skip=False, remedy="Nothing was changed. Write accept or reject, or leave a decision empty for later."
    )
    if rows.is_empty():
        notice(f"{grid.source} has nothing in its column {DECISION} yet.")
    return Decisions(rows.drop(DECISION), grid.source, grid.bad.unit, undecided)


def other_findings(source: Any) -> pl.DataFrame:
    """The triples of a table for review, decided or not, whose row neither adds an edge nor has a
    merge of nodes that is accepted or recommended."""
    grid = open_review(source)
    header = review_header(grid)
    assert header is not None
    rows = with_actions(review_cells(grid, header), grid.bad, LINE)
    is_edge = pl.col("kind").fill_null(EDGE) == EDGE
    score = SCORE if "score" in rows.columns else pl.lit(1)
    is_likely = _ACCEPTED.fill_null(score >= GROUPED)
    return rows.remove((ADDS | MERGES & is_likely).fill_null(False) & is_edge).select(
        pl.col(TRIPLE).str.strip_chars()
    )


def _check_misplaced(cells: pl.DataFrame, grid: Grid) -> None:
    """A misplaced decision is an error in a column that gets overwritten, and a notice in an added one."""
    undecided = cells.filter(pl.col(DECISION).str.strip_chars() == "")
    words = [word for word in _MEANINGS if word.isalpha()]
    for column in undecided.drop(LINE, *filter(holds_data, cells.columns)):
        place = f'in the column "{column.name}", not in {DECISION}'
        if column.name in WRITTEN and column.name != REPLACEMENT:  # A replacement may be such a word.
            for line in undecided[LINE].filter(column.str.strip_chars().str.to_lowercase().is_in(words)):
                grid.bad.add(line, f"the decision is {place}")
        elif len(lines := undecided[LINE].filter(column.str.contains(MISPLACED))):
            heading = f"{grid.source}: {counted(len(lines), 'decision')} left unused, {place}:"
            notice(listing(heading, (f"{grid.bad.unit} {line}" for line in lines), len(lines)))


def open_review(source: Any) -> Grid:
    """Suggestions are written in UTF-8 whatever the encoding of the graph, so `encoding=` is no remedy."""
    try:
        return grid_of(source, "utf-8")
    except EncodingError:
        raise HornbeamError(f"{source} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None


def review_header(grid: Grid) -> Row | None:
    """The header, with Hornbeam's own columns in lower case. Title rows may stand above it."""
    for line, cells in grid.possible_headers:
        names = [cell.strip().lower() if cell.strip().lower() in WRITTEN else cell.strip() for cell in cells]
        if set(_NEEDED) <= set(names):
            return Row(line, names)
    return None


def review_cells(grid: Grid, header: Row) -> pl.DataFrame:
    """A column without a heading may hold misplaced decisions, so it gets one unless it is empty."""
    names = [name or f"column {number}" for number, name in enumerate(header.cells, 1)]
    table = columns_under(grid, header, names).rename(lambda key: LINE if key == "line" else names[int(key)])
    unnamed = (name for name in names if name not in header.cells)
    return table.drop(name for name in unnamed if (table[name] == "").all())
