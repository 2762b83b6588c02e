"""The row of sums that a spreadsheet puts under a table, told apart from a node that is named Total."""

import math

import polars as pl

from hornbeam.graph.names import distinct
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.messages import notice

_WORD = r"(?i)^(?:(?:grand|sub)[ -]?)?(?:totals?|sum):?$"
_NUMBER = r"^[+-]?[0-9][0-9.,' ]*(?:[eE][+-]?[0-9]+)?%?$"


def without_totals(rows: pl.DataFrame, grid: Grid) -> pl.DataFrame:
    """Drop each row `line id ...` that is named as a total, holds only numbers, and sums some column.

    Without a sum it may be a node, and stays. Either way a notice names it.
    """
    ids = distinct(rows["id"]).cast(pl.String)
    if (words := ids.filter(ids.str.contains(_WORD))).is_empty():
        return rows
    is_named = rows["id"].is_in(words.implode())
    texts = rows.with_columns(pl.col(pl.List(pl.String)).list.join(";"))
    others = texts.filter(~is_named)
    for row in texts.filter(is_named).iter_rows(named=True):
        line, name = row.pop("line"), row.pop("id")
        cells = {key: cell.strip() for key, cell in row.items() if cell and cell.strip()}
        if not cells or not pl.Series(list(cells.values())).str.contains(_NUMBER).all():
            continue
        if any(_is_sum(cell, others[key]) for key, cell in cells.items()):
            notice(
                f'{grid.place(line)}: "{name}" holds the sums of the other rows, and was left out. '
                "If it is a node, give it a label."
            )
            rows = rows.remove(line=line)
        else:
            notice(f'{grid.place(line)}: "{name}" was read as a node. If it holds totals, delete the row.')
    return rows


def _is_sum(cell: str, column: pl.Series) -> bool:
    """A sum needs two terms or more, since a single one may be equal by chance."""
    parts, total = (
        texts.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        for texts in (column, pl.Series([cell]))
    )
    return len(total) == 1 and (parts != 0).sum() > 1 and math.isclose(total[0], parts.sum())
