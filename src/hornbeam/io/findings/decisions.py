"""Findings that came back from review, with `accept` or `reject` in the column `decision`."""

from typing import Any, NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import (
    ADDS,
    DECISION,
    ENDS,
    GROUPED,
    MERGES,
    REPLACES,
    SUGGESTIONS,
    SUSPECTS,
)
from hornbeam.io.findings.ids import restored_names, with_actions
from hornbeam.io.graphs.cleaning import clean_names
from hornbeam.io.overwriting import MISPLACED
from hornbeam.io.sources import grid_of
from hornbeam.io.streams import EncodingError
from hornbeam.io.tables.bad_rows import BadRows, shown
from hornbeam.io.tables.formats import columns_under
from hornbeam.io.tables.grid import Grid, Row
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
LINE = " line"
"""The column of line numbers. Headings are trimmed, so none can clash with it."""


class Decisions(NamedTuple):
    rows: pl.DataFrame
    """For each row with a decision: `line`, the fact, its action, `accepted`, and any `id` and `reason`."""
    source: str
    unit: str

    def on_graph(self, graph: Graph) -> "Decisions":
        """The decisions with their original names restored, and each fact once."""
        bad = BadRows(self.source, self.unit)
        rows = restored_names(self.rows, graph, bad)
        about = (
            pl.when(MERGES).then(part).otherwise(name).alias(name)
            for name, part in zip(("subject", "object"), ENDS, strict=True)
        )
        finding = pl.struct(*about, "relation", "kind", adds=ADDS, merges=MERGES)
        disputed = pl.col("accepted").n_unique().over(finding) > 1
        rows = bad.remove(rows, disputed, "this fact is both accepted and rejected")
        bad.settle(skip=False, remedy="Nothing was changed. Correct these rows.")
        return self._replace(rows=rows.filter(finding.is_first_distinct()))

    def describe(self, rows: pl.DataFrame, what: str) -> str:
        lines = (
            f"{self.unit} {line}: {relation}({subject}, {target})"
            for line, subject, relation, target in rows.sort("line").select("line", *TRIPLE).iter_rows()
        )
        return listing(f"{self.source}: {counted(len(rows), 'decision')} {what}", lines, len(rows))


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
    written = [name for name in header.cells if name in WRITTEN]
    if not any(written == [name for name in order if name in written] for order in (SUGGESTIONS, SUSPECTS)):
        notice(f"{grid.place(header.line)}: the columns are in another order, and were read by their names.")
    rows = rows.filter(_WORD != "").with_columns(accepted=_ACCEPTED)
    unknown = pl.format("the decision {} is neither accept nor reject", shown(pl.col(DECISION)))
    rows = grid.bad.remove(rows, pl.col("accepted").is_null(), unknown)
    rows = with_actions(rows, grid.bad)
    rows = rows.filter(pl.col("line").is_in(clean_names(rows, TRIPLE, grid.bad)["line"].implode()))
    grid.bad.settle(
        skip=False, remedy="Nothing was changed. Write accept or reject, or leave a decision empty for later."
    )
    if rows.is_empty():
        notice(f"{grid.source} has nothing in its column {DECISION} yet.")
    return Decisions(rows.drop(DECISION), grid.source, grid.bad.unit)


def other_findings(source: Any) -> pl.DataFrame:
    """The triples of a table for review, decided or not, whose row neither adds an edge nor has a
    merge of nodes that is accepted or recommended."""
    grid = open_review(source)
    header = review_header(grid)
    assert header is not None
    rows = with_actions(review_cells(grid, header), grid.bad, LINE)
    is_edge = pl.col("kind").str.strip_chars().is_in(["", EDGE]) if "kind" in rows.columns else True
    score = (
        pl.col("score").str.replace(",", ".").cast(pl.Float64, strict=False)
        if "score" in rows.columns
        else pl.lit(1)
    )
    is_likely = _ACCEPTED.fill_null(score >= GROUPED)
    return rows.remove((ADDS | MERGES & is_likely).fill_null(False) & is_edge).select(
        pl.col(TRIPLE).str.strip_chars()
    )


def _check_misplaced(cells: pl.DataFrame, grid: Grid) -> None:
    """A misplaced decision is an error in a column that gets overwritten, and a notice in an added one."""
    undecided = cells.filter(pl.col(DECISION).str.strip_chars() == "")
    words = [word for word in _MEANINGS if word.isalpha()]
    for column in undecided.drop(LINE, *_NEEDED):
        place = f'in the column "{column.name}", not in {DECISION}'
        if column.name in WRITTEN:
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
