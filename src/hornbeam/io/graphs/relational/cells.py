"""The cells of one file or table by column name: as keys, and as values of a type."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.mapped_tables import key_texts
from hornbeam.graph.times import in_utc
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.graphs.column_kinds import AttributeColumn, attribute_column
from hornbeam.io.graphs.marked_headers import Heading, parse_heading
from hornbeam.io.graphs.relational.database import DATETIME
from hornbeam.io.graphs.totals import without_totals
from hornbeam.io.tables.formats import header_below_titles
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice

TYPES = (TEXT, NUMBER, BOOLEAN, DATETIME)
TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], "true"),
    **dict.fromkeys(["false", "f", "no", "n", "0"], "false"),
}
_WHOLE_SECONDS = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}$"
"""The usual form of a date-time, which is canonical already."""


@dataclass(frozen=True)
class TableCells:
    grid: Grid
    rows: pl.DataFrame
    """`line`, and each column under its position."""
    positions: Mapping[str, int]
    headings: Mapping[str, Heading]
    null_words: Sequence[str]
    shifted: pl.Series
    """The lines that have too many cells. They are bad rows, and not in `rows`."""

    def texts(self, column: str) -> pl.Series:
        """The trimmed cells, with null for an empty one."""
        cells = self.rows[str(self.positions[column])]
        require(
            cells.dtype != pl.List, f'{self.grid.source}: "{column}" holds lists, and so cannot be a key.'
        )
        return cells.str.strip_chars().replace(["", *self.null_words], None)

    def keys(self, columns: Sequence[str]) -> pl.Series:
        return key_texts([_whole_numbers(self.texts(column)) for column in columns])

    def column(self, name: str, declared: str | None = None) -> AttributeColumn:
        """The filled cells, whose `id` is their row's position."""
        heading = self.headings[name]
        if declared:
            heading = Heading(name, kind=declared.removesuffix("[]"), is_array=declared.endswith("[]"))
        rows = self.rows.with_row_index("id")
        column = attribute_column(
            self.grid, rows, self.positions[name], heading._replace(name=name), self.null_words
        )
        return column._replace(is_mapped=True)


def _whole_numbers(texts: pl.Series) -> pl.Series:
    """One empty cell makes pandas write a column of integers as `7.0`."""
    return texts.str.strip_suffix(".0") if texts.str.contains(r"^-?[0-9]+\.0$").all() else texts


def cells_of(grid: Grid, null_words: Sequence[str], names: Sequence[str] | None = None) -> TableCells:
    """`names` is for a file without a header. A repeated heading gets `.1`, `.2` and so on."""
    if names is not None:
        header = Row(0, list(names))
    else:
        header = grid.possible_headers[0] if grid.names is not None else header_below_titles(grid)
    positions, headings, seen = {}, {}, Counter[str]()
    for at, cell in enumerate(grid.names or header.cells if names is None else names):
        heading = parse_heading(cell) if header.line else Heading(cell)
        heading = Heading(cell) if heading.role else heading
        if cell:
            name = f"{heading.name}.{seen[heading.name]}" if seen[heading.name] else heading.name
            positions[name], headings[name] = at, heading
            seen[heading.name] += 1
    shifted = _shifted(grid, header)
    kept = (
        replace(grid, rows=grid.rows.remove(pl.col("line").is_in(shifted.implode())))
        if len(shifted)
        else grid
    )
    rows = kept.text_below(header)
    if header.line:
        rows = without_totals(rows.rename({"0": "id"}), grid).rename({"id": "0"})
    return TableCells(grid, rows, positions, headings, null_words, shifted)


def _shifted(grid: Grid, header: Row) -> pl.Series:
    """A separator within a cell shifts the later cells, even if the one that falls off the end is empty."""
    if "cells" not in grid.rows.collect_schema():
        return pl.Series(dtype=pl.UInt32)
    cell, width = pl.element().str.strip_chars() != "", len(header.cells)
    sizes = (
        grid.rows.filter(pl.col("line") > header.line)
        .select("line", size=pl.col("cells").list.len())
        .collect()
    )
    long = sizes.filter(pl.col("size") > width)
    if long.is_empty():
        return long["line"]
    filled = pl.col("cells").list.eval(cell)
    rows = grid.rows.join(long.lazy(), "line", maintain_order="left").filter(filled.list.any())
    # A separator at the end of every row shifts nothing.
    is_padded = (pl.col("size") == sizes["size"].min()) & ~filled.list.slice(width).list.any()
    found = rows.remove(is_padded).select("line", "size").collect()
    cause = pl.format(
        f"there are {{}} cells where {width} are expected; a cell may hold the separator", "size"
    )
    grid.bad.remove(found, pl.col("size") > width, cause)
    return found["line"]


def typed_values(column: AttributeColumn, kind: str) -> pl.DataFrame:
    """`line row name kind text`, in canonical form. A cell that is not of the type stays text."""
    texts = column.cells["object"]
    values = column.cells.select("line", row="id", name=pl.lit(column.name), kind=pl.lit(TEXT), text="object")
    if kind == TEXT:
        return values
    if kind == DATETIME:
        written = column.texts.filter(~texts.str.contains(_WHOLE_SECONDS)).unique()
        moments = in_utc(written).str.replace("T", " ").str.replace("Z", "+00:00")
        return values.with_columns(
            text=column.texts.replace_strict(
                written, moments, default=None, return_dtype=pl.String
            ).fill_null(texts)
        )
    if kind == NUMBER:
        spelled = spell_numbers(texts)
    else:
        spelled = column.texts.str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.String)
    if strays := spelled.null_count():
        example, cells = column.example(spelled.is_null()), counted(strays, "such cell")
        notice(f'{example} is no {kind}. Read {cells} of "{column.name}" as text.')
    kinds = pl.when(spelled.is_null()).then("kind").otherwise(pl.lit(kind))
    return values.with_columns(kind=kinds, text=spelled.fill_null(texts))
