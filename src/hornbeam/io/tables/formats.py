"""Tables in every format, picked by the file's ending."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import IO

import polars as pl

from hornbeam.io.files import TABLE_ENDINGS, PathLike, check_input, check_output, ending_of
from hornbeam.io.streams import output_stream
from hornbeam.io.tables.delimited import read_delimited, write_tsv
from hornbeam.io.tables.formulas import guarded
from hornbeam.io.tables.grid import Grid, Row
from hornbeam.io.tables.json_lines import read_json_lines
from hornbeam.io.tables.parquet import read_parquet
from hornbeam.io.tables.result_headers import is_for_people
from hornbeam.io.tables.workbooks import read_workbook, write_workbook
from hornbeam.runtime.errors import HornbeamError

_UNREAD = {
    ".json": "JSON Lines (.jsonl) or JSON-LD (.jsonld)",
    **dict.fromkeys([".gexf", ".gml"], "GraphML, or pass it in through NetworkX"),
    ".graphml": "the graph itself, since it is no table",
    **dict.fromkeys([".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"], "a plain or .gz file"),
}


Table = pl.DataFrame | Iterable[pl.DataFrame]
"""A frame, or its parts in order, so that a large result need never be whole in memory."""


def parts_of(table: Table) -> Iterable[pl.DataFrame]:
    return [table] if isinstance(table, pl.DataFrame) else table


class CountedParts:
    """A table's parts, which count their rows as they are read."""

    def __init__(self, table: Table) -> None:
        self._parts, self.rows = parts_of(table), 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for part in self._parts:
            self.rows += len(part)
            yield part


def write_table(table: Table, path: PathLike) -> None:
    """Write a table atomically, in the format that the ending names."""
    check_output(path, TABLE_ENDINGS)
    ending = ending_of(path)
    if ending == ".xlsx":
        write_workbook(pl.concat(parts_of(table)), path)
        return
    with output_stream(path) as stream:
        if ending == ".parquet":
            # Through memory, so that a full disk raises Python's own error.
            pl.concat(parts_of(table)).write_parquet(packed := BytesIO())
            stream.write(packed.getbuffer())
        else:
            write_text_table(table, stream, ending)


def write_text_table(table: Table, stream: IO[bytes], ending: str = ".tsv") -> None:
    for number, frame in enumerate(parts_of(table)):
        if ending != ".jsonl" and is_for_people(frame.columns):
            texts = (name for name, dtype in frame.schema.items() if dtype == pl.String)
            frame = frame.with_columns(guarded(pl.col(name)).alias(name) for name in texts)
        if ending == ".tsv":
            write_tsv(frame, stream, header=not number)
            continue
        for offset in range(0, len(frame) or 1, 200_000):
            part, header = frame.slice(offset, 200_000), not (number or offset)
            text = part.write_csv(include_header=header) if ending == ".csv" else part.write_ndjson()
            stream.write(text.encode())


def open_grid(path: Path, encoding: str, triples: bool = False, separator: str | None = None) -> Grid:
    """A table file's rows. A file of no known ending is text with separators."""
    ending = ending_of(path)
    if ending in _UNREAD:
        raise HornbeamError(f"{path}: {ending} files are not read. Make it {_UNREAD[ending]}.")
    if ending in (".parquet", ".pq"):
        return read_parquet(path)
    if ending in (".xlsx", ".xlsm", ".xls", ".ods"):
        return read_workbook(path)
    if ending in (".jsonl", ".ndjson"):
        return read_json_lines(path, encoding)
    return read_delimited(path, encoding, triples, separator)


def read_table(path: PathLike, encoding: str = "utf-8") -> pl.DataFrame:
    """A table with a header, such as a result that went through a spreadsheet. Every cell is text.

    Title rows, blank rows and unnamed columns are left out, and an empty cell is `""`.
    """
    grid = open_grid(check_input(path), encoding)
    header = Row(0, grid.names) if grid.names is not None else header_below_titles(grid)
    frame = columns_under(grid, header, header.cells)
    grid.bad.settle(skip=False, remedy="Correct the file.")
    return frame.drop("line").rename(lambda key: header.cells[int(key)])


def header_below_titles(grid: Grid) -> Row:
    grid.first_row()
    widest = max(row.filled for row in grid.top)
    return next(row for row in grid.top if row.filled * 2 > widest)


def columns_under(grid: Grid, header: Row, names: Sequence[str]) -> pl.DataFrame:
    """`line`, and the text of each column that has a name in `names`, under its position."""
    positions = {str(position): position for position, name in enumerate(names) if name}
    for position in positions.values():
        if names.index(names[position]) != position:
            message = f'two columns are named "{header.cells[position]}". Rename or remove one.'
            raise HornbeamError(f"{grid.place(header.line)}: {message}")
    frame = grid.below(header, positions)
    return frame.with_columns(pl.col(pl.List(pl.String)).list.join(";")).fill_null("")
