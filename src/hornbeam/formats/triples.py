"""Facts from a table of triples, or from a facts table."""

import polars as pl

from hornbeam.formats.cleaning import clean_facts, clean_names
from hornbeam.formats.grid import Grid
from hornbeam.formats.headers import ROLES, Columns, find_layout, looks_like_headings
from hornbeam.graph import EDGE
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice


def table_facts(grid: Grid, columns: Columns | None, header: bool | None) -> pl.DataFrame:
    """The facts in row order. Bad rows are left in `grid.bad` for the caller to settle."""
    layout = find_layout(grid, columns, header)
    for role, position in layout.positions.items():
        message = f"{grid.source}: the {role} column holds lists. Give each fact a row of its own."
        require(not grid.holds_lists(position), message)
    if layout.header:
        rows = grid.below(layout.header, layout.positions, pl.Categorical)
    else:
        rows = grid.body(layout.positions, 0, layout.width, pl.Categorical)
    if "kind" in layout.positions:
        return clean_facts(rows, grid.bad)
    rows = clean_names(rows, ROLES, grid.bad)
    if layout.header is None and header is None and _starts_with_headings(rows):
        line, *cells = rows.row(0)
        notice(
            f"{grid.place(line)} ({', '.join(cells)}) was read as a fact, but looks like a header. "
            "Pass --header to skip it, or --no-header to keep it without this notice."
        )
    return rows.select(*ROLES, kind=pl.lit(EDGE, pl.Categorical))


def _starts_with_headings(rows: pl.DataFrame) -> bool:
    """Headings are usual words, or names that occur nowhere else in a file whose relations recur."""
    if rows.is_empty():
        return False
    _, subject, relation, target = rows.row(0)
    if looks_like_headings([subject, relation, target]):
        return True
    if (rows["relation"] == relation).sum() > 1 or rows["relation"].n_unique() * 3 > len(rows):
        return False
    ends = pl.col("subject", "object").is_in([subject, target]).sum()
    return bool(sum(rows.select(ends).row(0)) == 2)
