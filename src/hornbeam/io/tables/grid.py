"""A table of any format as numbered rows of text, before anything is known about its columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from hornbeam.graph.names import distinct
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.errors import HornbeamError, require

TOP_ROWS = 50
_BOM = "\ufeff"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return max((position + 1 for position, cell in enumerate(self.cells) if cell), default=0)


@dataclass(frozen=True)
class Grid:
    """`rows` has `line`, and then a list column `cells` if rows vary in length, or else columns `0`, `1`, ...

    `names` is the header of a format that keeps one apart from its rows, and `kinds` holds the kind of value
    of each column that the format has typed, or of each cell in it. A column may hold lists of text.
    """

    rows: pl.LazyFrame
    bad: BadRows
    names: list[str] | None = None
    kinds: Mapping[int, str | pl.Series] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.bad.source

    def place(self, line: int) -> str:
        return f"{self.source}, {self.bad.unit} {line}" if line else self.source

    @cached_property
    def _schema(self) -> pl.Schema:
        return self.rows.collect_schema()

    def kind_of(self, position: int, lines: pl.Series) -> str | None:
        """The one kind that the format gives a column's cells on these lines, if there is one."""
        kinds = self.kinds.get(position)
        if not isinstance(kinds, pl.Series):
            return kinds
        found = kinds.gather(lines - 1).unique()
        return found[0] if len(found) == 1 else None

    def holds_lists(self, position: int) -> bool:
        return self._schema.get(str(position)) == pl.List

    def _cell(self, position: int) -> pl.Expr:
        if "cells" in self._schema:
            return pl.col("cells").list.get(position, null_on_oob=True)
        return pl.col(str(position)) if str(position) in self._schema else pl.lit(None, pl.String)

    @property
    def _cells(self) -> pl.Expr:
        if "cells" in self._schema:
            return pl.col("cells")
        return pl.concat_list(pl.exclude("line")).cast(pl.List(pl.String))

    @cached_property
    def top(self) -> list[Row]:
        """The first rows that are not blank, trimmed."""
        size = 2 * TOP_ROWS
        while True:
            head = self.rows.head(size).select("line", self._cells).collect().rows()
            rows = [Row(line, [(cell or "").strip() for cell in cells]) for line, cells in head]
            if (filled := [row for row in rows if row.filled]) or len(head) < size:
                return filled[:TOP_ROWS]
            size *= 10

    @property
    def possible_headers(self) -> list[Row]:
        """The header that the format keeps apart, or else the rows on top, since titles may come first."""
        return self.top if self.names is None else [Row(0, [name.strip() for name in self.names])]

    def first_row(self) -> Row:
        if not self.top:
            self.bad.settle(skip=False, remedy="Check that the file is whole, and is what its ending says.")
        require(bool(self.top), f"{self.source} is empty. Check that it was saved or copied in full.")
        return self.top[0]

    def below(
        self,
        header: Row,
        columns: Mapping[str, int],
        dtype: type[pl.DataType] | None = None,
        others: Iterable[int] = (),
    ) -> pl.DataFrame:
        """The `body` under a header, less the repeats of that header."""
        rows = self.body(columns, header.line, len(header.cells), dtype, others)
        return self._without_repeats(header, rows, columns)

    def text_below(self, header: Row) -> pl.DataFrame:
        """`below` for every column, as text under its position."""
        positions = range(len(header.cells))
        plain = {str(at): at for at in positions if not self.holds_lists(at)}
        return self.below(header, plain, pl.String, filter(self.holds_lists, positions))

    def _without_repeats(self, header: Row, rows: pl.DataFrame, columns: Mapping[str, int]) -> pl.DataFrame:
        """Drop the headers that concatenated files repeat, whatever their case and padding."""
        if not header.line or len(columns) < 2:
            return rows
        headings = _folded(pl.Series(header.cells)).to_list()
        again = rows
        # The column with the fewest distinct cells rules out a repeat most cheaply.
        for name in sorted(columns, key=lambda name: rows[name].head(TOP_ROWS).n_unique()):
            written = distinct(again[name]).cast(pl.String)
            alike = written.filter(_folded(written).is_in([*filter(None, headings), headings[columns[name]]]))
            if alike.is_empty():
                return rows
            again = again.filter(pl.col(name).cast(pl.String).is_in(alike.implode(), nulls_equal=True))
        expected = tuple(headings[position] for position in columns.values())
        seams = []
        for line, *cells in zip(again["line"], *(_folded(again[name]) for name in columns), strict=True):
            if tuple(cells) == expected:
                seams.append(line)
            elif len(set(cells)) == len(cells):
                raise HornbeamError(
                    f"{self.place(line)} repeats the header with its columns in another order. "
                    "Put them in one order, or keep the two tables in separate files."
                )
        return rows.remove(pl.col("line").is_in(seams))

    def body(
        self,
        columns: Mapping[str, int],
        after: int,
        width: int,
        dtype: type[pl.DataType] | None = None,
        others: Iterable[int] = (),
    ) -> pl.DataFrame:
        """`line` and the given columns, of the rows below line `after` that are not blank.

        A row with a filled cell beyond `width` is bad. A cell that a short row lacks is null.
        The `others` come last, as text and under their positions.
        """
        cells = {name: self._cell(position) for name, position in columns.items()}
        chosen = [(cell.cast(dtype) if dtype else cell).alias(name) for name, cell in cells.items()]
        for position in others:
            cell = self._cell(position).alias(str(position))
            chosen.append(cell if self.holds_lists(position) else cell.cast(pl.String))
        varies = "cells" in self._schema
        size = pl.col("cells").list.len() if varies else pl.lit(len(self._schema) - 1)
        above = self.rows.select("line").head(after).collect()["line"] <= after
        rows = self.rows.slice(int(above.sum()))
        # Streaming saves memory while lines are split, but would copy columns that are whole already.
        query = rows.select("line", *chosen, _long=size > width)
        frame = query.collect(engine="auto" if varies else "in-memory").rechunk()
        # Only the rare row that is too long or has a blank first cell is read in full.
        suspect = frame.drop_in_place("_long") | _is_blank(frame.to_series(1))
        if not suspect.any():
            return frame
        filled = self._cells.list.eval(pl.element().str.strip_chars().fill_null("") != "")
        details = (
            rows.filter(pl.col("line").is_in(frame["line"].filter(suspect).implode()))
            .select("line", size=size, blank=~filled.list.any(), long=filled.list.slice(width).list.any())
            .collect()
        )
        hint = f"there are {{}} cells where {width} are expected; a cell may hold the separator"
        good = self.bad.remove(details, pl.col("long"), pl.format(hint, "size")).filter(~pl.col("blank"))
        return frame.filter(~suspect | frame["line"].is_in(good["line"].implode()))


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return pl.repeat(True, len(column), eager=True)
    if column.dtype == pl.String:
        return (column.str.strip_chars() == "").fill_null(True)
    present = distinct(column)
    blanks = present.filter(_is_blank(present.cast(pl.String))).drop_nulls()
    return column.is_in(blanks.implode()).fill_null(True) if len(blanks) else column.is_null()


def _folded(cells: pl.Series) -> pl.Series:
    """Cells in lower case, without padding or the BOM of a concatenated file."""
    return cells.cast(pl.String).fill_null("").str.strip_prefix(_BOM).str.strip_chars().str.to_lowercase()
