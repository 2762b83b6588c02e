"""Facts from a table of triples, or from a facts table."""

from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE
from hornbeam.io.graphs.cleaning import clean_facts, clean_names
from hornbeam.io.graphs.headers import ROLES, find_layout, looks_like_headings, notice_unused
from hornbeam.io.graphs.marked_headers import parse_heading
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.io.tables.result_headers import is_review_header
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

_TRUE, _FALSE = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]
# Columns that can mark a row as false: the cells that do so, and what a notice calls such a row.
_DENYING = {
    "negated": (_TRUE, "negated statement"),
    "truth": (_FALSE, "false example"),
    "change": (["removed"], "removed fact"),
}


class ReviewTableError(HornbeamError):
    """A table with a column of decisions was given as a graph."""


class TableFacts(NamedTuple):
    facts: pl.DataFrame
    id_spaces: dict[str, str]
    """For `subject` and `object`, the id space that the header names."""
    denied: int = 0
    """How many rows were left out because a column marks them as false."""


def table_facts(grid: Grid, options: ReadOptions) -> TableFacts:
    """The facts in row order. Bad rows are left in `grid.bad` for the caller to settle."""
    default = options.default_relation
    positions, header, width = find_layout(grid, options.columns, options.header, default is not None)
    for role, position in positions.items():
        message = f"{grid.source}: the {role} column holds lists. Give each fact a row of its own."
        require(not grid.holds_lists(position), message)
    spaces, denied = {}, 0
    if header:
        if options.columns is None and is_review_header(header.cells):
            raise ReviewTableError(
                f"{grid.source} is a table for review, and its rejected and open rows are no facts. Pass it "
                "with `decisions=` to `complete` or `report`. To take every row, pass `columns=`."
            )
        rows, denied = _affirmed(grid, header, positions)
        headings = {end: parse_heading(header.cells[positions[end]]) for end in ("subject", "object")}
        spaces = {end: heading.id_space for end, heading in headings.items() if heading.id_space}
    else:
        rows = grid.body(positions, 0, width, pl.Categorical)
    if "kind" in positions:
        return TableFacts(clean_facts(rows, grid.bad), spaces, denied)
    if default is not None:
        given = pl.col("relation").cast(pl.String) if "relation" in positions else pl.lit("")
        relation = pl.when(given.str.strip_chars() != "").then(given).otherwise(pl.lit(default))
        rows = rows.select("line", "subject", relation.alias("relation"), "object")
    rows = clean_names(rows, ROLES, grid.bad)
    if header is None and options.header is None and _starts_with_headings(rows):
        line, *cells = rows.row(0)
        notice(
            f"{grid.place(line)} ({', '.join(cells)}) was read as a fact, but looks like a header. "
            "Pass `header=True` to skip it, or `header=False` to keep it without this notice."
        )
    return TableFacts(rows.select(*ROLES, kind=pl.lit(EDGE, pl.Categorical)), spaces, denied)


def _affirmed(grid: Grid, header: Row, positions: dict[str, int]) -> tuple[pl.DataFrame, int]:
    """The rows below a header, less those that a column such as KGX's `negated` denies, and their number."""
    denying = {
        name: at
        for at, cell in enumerate(header.cells)
        if (name := parse_heading(cell).name.lower()) in _DENYING
        and at not in positions.values()
        and not grid.holds_lists(at)
    }
    notice_unused(grid, header, [*positions.values(), *denying.values()])
    rows = grid.below(header, positions | denying, pl.Categorical)
    written = len(rows)
    for name in denying:
        words, what = _DENYING[name]
        cells = rows.drop_in_place(name).cast(pl.String).str.strip_chars().str.to_lowercase()
        if denied := int((is_denied := cells.is_in(words).fill_null(False)).sum()):
            notice(f'{grid.source}: left out {counted(denied, what)}, by the column "{name}".')
            rows = rows.filter(~is_denied)
    return rows, written - len(rows)


def _starts_with_headings(rows: pl.DataFrame) -> bool:
    """Whether the first row has usual headings, or names unique to it in a file whose relations recur."""
    if rows.is_empty():
        return False
    _, subject, relation, target = rows.row(0)
    if looks_like_headings([subject, relation, target]):
        return True
    if (rows["relation"] == relation).sum() > 1 or rows["relation"].n_unique() * 3 > len(rows):
        return False
    ends = pl.col("subject", "object").is_in([subject, target]).sum()
    return bool(sum(rows.select(ends).row(0)) == 2)
