"""Excel workbooks."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.files import PathLike, atomic_output
from hornbeam.io.streams import input_stream
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice

MAX_ROWS, MAX_CELL_LENGTH = 1_048_576, 32_767

# XlsxWriter escapes text like `_x0041_`, but not where two escapes overlap, and twice inside rich text.
_ESCAPED = r"(?:_x[0-9A-Fa-f]{4}|[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}])"
_MISESCAPED = rf"(?s)_x[0-9A-Fa-f]{{4}}{_ESCAPED}|^<r>.*{_ESCAPED}.*</r>$"


def read_workbook(path: Path) -> Grid:
    """The first visible sheet that has a table, with each cell as the text that it stands for."""
    import fastexcel

    with input_stream(path) as stream:
        data = stream.read()
    require(bool(data), f"{path} is empty. Check that it was saved or copied in full.")
    try:
        book = fastexcel.read_excel(data)

        def load(name: str, dtype: Any) -> Any:
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

        sheets = [load(name, "string") for name in book.sheet_names]
        filled = [sheet for sheet in sheets if sheet.width and sheet.visible == "visible"]
        require(bool(filled), f"{path} is empty: no visible sheet has a filled cell.")
        sheet = next((sheet for sheet in filled if sheet.width > 1), filled[0])
        readings = [load(sheet.name, dtype).to_polars() for dtype in ("float", "datetime", "boolean")]

        def holds_duration(row: int, column: int) -> bool:
            cell = book.load_sheet(sheet.name, header_row=None, skip_rows=row, n_rows=1, use_columns=[column])
            return cell.selected_columns[0].dtype == "duration"

        columns = [
            _typed_cells(text, number, time, truth, partial(holds_duration, column=at))
            for at, (text, number, time, truth) in enumerate(zip(sheet.to_polars(), *readings, strict=True))
        ]
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise HornbeamError(f"{path} is cut short, or is not a workbook ({cause}). Save it again.") from None
    if len(filled) > 1:
        notice(f'{path}: only the sheet "{sheet.name}" was read. Save each other sheet as a file of its own.')
    rows = pl.DataFrame({str(position): column["text"] for position, column in enumerate(columns)})
    kinds = {position: column["kind"] for position, column in enumerate(columns)}
    return Grid(rows.with_row_index("line", 1).lazy(), BadRows(str(path), "row"), kinds=kinds)


def _typed_cells(
    text: pl.Series,
    number: pl.Series,
    time: pl.Series,
    truth: pl.Series,
    holds_duration: Callable[[int], bool],
) -> pl.DataFrame:
    """The `text` and `kind` of a column's cells. fastexcel shows a cell's type only by what it converts to.

    As text it rounds a number to nine decimals, and gives a date a time, and a time or a duration a date.
    """
    is_typed, is_time = truth.is_not_null(), time.is_not_null() & number.is_null()
    rounded = is_typed & (text.cast(pl.Float64, strict=False) != number)
    moment = text.str.strip_prefix("1899-12-31 ").str.strip_suffix(" 00:00:00")
    if len(early := (is_time & text.str.starts_with("1900-")).arg_true()) and holds_duration(early[0]):
        hours = (time - datetime(1899, 12, 31)).dt.total_hours().cast(pl.String).str.zfill(2)
        moment = hours + time.dt.to_string(":%M:%S")
    is_boolean = is_typed & text.is_in(["true", "false"])
    return pl.select(
        text=pl.when(is_time).then(moment).when(rounded).then(number.cast(pl.String)).otherwise(text),
        kind=pl.when(is_boolean)
        .then(pl.lit(BOOLEAN))
        .when(is_typed)
        .then(pl.lit(NUMBER))
        .otherwise(pl.lit(TEXT)),
    )


def write_workbook(frame: pl.DataFrame, path: PathLike) -> None:
    """Text is written as text, never as a formula, a link or a number."""
    import xlsxwriter

    frame = frame.with_columns((~(cs.numeric() | cs.boolean())).cast(pl.String))
    if obstacle := _obstacle(frame):
        raise HornbeamError(f"{path}: {obstacle}. Write .tsv, .csv or .parquet instead.")
    with atomic_output(path) as temporary, temporary.open("wb") as stream:
        book = xlsxwriter.Workbook(stream, {"use_zip64": frame.estimated_size() > 1 << 29})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for position, column in enumerate(frame):
            cells = column.to_list()
            widest = max(len(str(cell)) for cell in [column.name, *cells[:1000]])
            sheet.set_column(position, position, min(widest + 2, 80))
            sheet.write_string(0, position, column.name, bold)
            for row, cell in enumerate(cells, 1):
                _write_cell(sheet, row, position, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _obstacle(frame: pl.DataFrame) -> str:
    if len(frame) >= MAX_ROWS:
        return f"a sheet holds {MAX_ROWS - 1:,} rows, and the result has {len(frame):,}"
    for column in frame.select(cs.string()):
        if (column.str.len_chars() > MAX_CELL_LENGTH).any():
            return f"a cell holds {MAX_CELL_LENGTH:,} characters, and one {column.name} has more"
        if len(garbled := column.filter(column.str.contains(_MISESCAPED))):
            return f"the {column.name} {garbled[0][:60]!r} would be taken for one of Excel's own escapes"
    return ""


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, str):
        if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would copy this in as its own XML.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        else:
            sheet.write_string(row, column, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif cell is not None:
        exact = math.isfinite(cell) and (isinstance(cell, float) or abs(cell) < 10**15)
        (sheet.write_number if exact else sheet.write_string)(row, column, cell if exact else str(cell))
