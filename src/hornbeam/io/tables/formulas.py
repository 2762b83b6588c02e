"""Guarding against formula injection: a cell such as `=1+1` gets an apostrophe, which reading removes."""

import polars as pl

from hornbeam.graph.values import NUMERAL

# A spreadsheet strips the quotes from a TSV's cell before it looks for a formula.
_FORMULA = r"""['"\s]*[=+\-@]"""


def guarded(cell: pl.Expr) -> pl.Expr:
    is_negative_number = cell.str.starts_with("-") & cell.str.contains(f"^{NUMERAL}$")
    return pl.when(cell.str.contains(f"^{_FORMULA}") & ~is_negative_number).then("'" + cell).otherwise(cell)


def unguarded(cell: pl.Expr) -> pl.Expr:
    return cell.str.replace(f"^'({_FORMULA})", "$1")


def formula_among(facts: pl.DataFrame) -> str | None:
    """A cell that a spreadsheet would run. Phone numbers and handles only look like one, and do not count."""
    found = (cells.filter(cells.str.contains(r"""^['"\s]*(?:=|[+\-@].*[A-Za-z][(|!])""")) for cells in facts)
    return next((str(cells[0]) for cells in found if len(cells)), None)
