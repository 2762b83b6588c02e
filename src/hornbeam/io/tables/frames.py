"""Typed tables as grids: Polars and pandas frames, and rows from Python."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import polars as pl

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import Grid
from hornbeam.runtime.errors import require


def pandas_grid(frame: Any) -> Grid:
    """Convert each column through NumPy, since Polars' own conversion needs PyArrow."""
    index = set(frame.index.names)
    if index != {None} and index.isdisjoint(frame.columns):
        frame = frame.reset_index()
    columns = []
    for _, column in frame.items():
        if column.dtype.kind in "iufb" and not column.hasnans:
            columns.append(pl.Series(column.to_numpy()))
        else:
            columns.append(series_of(column.astype(object).where(column.notna(), None).tolist()))
    return frame_grid(columns, [str(name) for name in frame.columns], BadRows("the pandas frame", "row"))


def series_of(cells: list[Any]) -> pl.Series:
    """Typed if the cells are all of one type, and else their text."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {str} or types == {bool} or types == {float}:
        return pl.Series(cells)
    if types == {int} or (types == {int, float} and all(abs(n) < 2**53 for n in cells if type(n) is int)):
        return pl.Series(cells, dtype=pl.Int128 if types == {int} else pl.Float64, strict=False)
    if types & {list, tuple, set}:
        lists = [cell if isinstance(cell, list | tuple | set) else [cell] for cell in cells]
        flat = iter(series_of([item for cell in lists for item in cell]))
        return pl.Series([[next(flat) for _ in cell] for cell in lists], strict=False)
    return pl.Series(list(map(_cell_text, cells)), dtype=pl.String)


def concat_batches(batches: list[pl.DataFrame]) -> pl.DataFrame:
    """Batches of text cells as one. A column that holds lists in some batch does in all."""
    lists = {name for batch in batches for name, dtype in batch.schema.items() if dtype == pl.List}
    alike = (
        batch.with_columns(pl.concat_list(name) for name in lists if batch.schema.get(name) == pl.String)
        for batch in batches
    )
    return pl.concat(alike, how="diagonal_relaxed")


def _cell_text(cell: Any) -> str | None:
    if cell is None or cell != cell:  # NaN is missing.
        return None
    if isinstance(cell, bytes):
        return _bytes_text(cell)
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell)


def _bytes_text(cell: bytes) -> str:
    """Some writers store text as bytes, and Parquet stores a UUID as 16 of them."""
    with suppress(UnicodeDecodeError):
        if "".join((text := cell.decode()).split()).isprintable():
            return text
    return str(UUID(bytes=cell)) if len(cell) == 16 else cell.hex()


def triples_grid(rows: Iterable[Any]) -> Grid:
    bad = BadRows("the list of triples", "item")
    lines: list[int] = []
    cells: list[str | None] = []
    for line, row in enumerate(rows, 1):
        is_row = isinstance(row, Iterable) and not isinstance(row, str | bytes | dict | set)
        if is_row and len(triple := tuple(row)) == 3:
            lines.append(line)
            cells += map(_cell_text, triple)
        else:
            bad.add(line, f"{row!r:.60} is not (subject, relation, object)")
    columns = [pl.Series(cells[position::3], dtype=pl.String) for position in range(3)]
    return frame_grid(columns, ["subject", "relation", "object"], bad, lines)


def frame_grid(
    columns: Sequence[pl.Series], names: list[str], bad: BadRows, lines: list[int] | None = None
) -> Grid:
    require(bool(columns), f"{bad.source} has no columns.")
    texts = pl.DataFrame({str(position): _as_text(column) for position, column in enumerate(columns)})
    if lines is None:
        rows = texts.with_row_index("line", 1)
    else:
        rows = texts.insert_column(0, pl.Series("line", lines, pl.UInt32))
    return Grid(rows.lazy(), bad, names, dict(enumerate(_kind(column.dtype) for column in columns)))


def _kind(dtype: Any) -> str:
    if isinstance(dtype, pl.List | pl.Array):
        return _kind(dtype.inner)
    return NUMBER if dtype.is_numeric() else BOOLEAN if dtype == pl.Boolean else TEXT


def _as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        return _as_text(column.ext.storage())
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        lists = column.cast(pl.List(dtype.inner))
        if dtype.inner.is_numeric() or dtype.inner in (pl.String, pl.Boolean):
            return lists.cast(pl.List(pl.String), strict=False)
        texts = iter(_as_text(pl.concat([lists.clear().explode(), *lists.drop_nulls()])))
        cells = [[next(texts) for _ in range(size or 0)] for size in lists.list.len()]
        return pl.Series(cells, dtype=pl.List(pl.String))
    if dtype.is_float() or dtype.is_decimal():
        # One missing id makes pandas store a column of integers as floats, and 7.0 is still the node 7.
        numbers = column.fill_nan(None) if dtype.is_float() else column
        return numbers.cast(pl.String).str.replace(r"\.0+$", "")
    if isinstance(dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(list(map(_cell_text, column.to_list())), dtype=pl.String)
    return column.cast(pl.String)
