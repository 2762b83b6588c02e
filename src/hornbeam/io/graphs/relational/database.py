"""What Hornbeam needs of a database: the declared keys and types of its tables, and their rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from hornbeam.graph.mapped_tables import ForeignKey
from hornbeam.graph.values import TEXT
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.frames import concat_batches, frame_grid, series_of
from hornbeam.io.tables.grid import Grid

BINARY, DATETIME = "binary", "datetime"
ROWS_PER_BATCH = 100_000


class TableSchema(NamedTuple):
    types: dict[str, str | None]
    """By column: a type of a mapping, `BINARY`, or `None` if the cells decide."""
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    """Each names its `references`, unless the database leaves them to be the key."""


class TableLimits(NamedTuple):
    """What a change to a table's rows has to respect."""

    required: frozenset[str] = frozenset()
    unique: tuple[tuple[str, ...], ...] = ()
    has_other_unique: bool = False
    """Whether some unique index has a condition or an expression."""
    following: frozenset[str] = frozenset()
    """The columns of foreign keys with an `ON UPDATE` action."""
    arrays: frozenset[str] = frozenset()


def limits_of(
    required: Iterable[str], indexes: Iterable[Sequence[str | None]], following: Iterable[str]
) -> TableLimits:
    """`indexes` are the columns of each unique index, with `None` for a condition or an expression."""
    indexes = list(filter(None, indexes))
    unique = sorted({tuple(sorted(map(str, columns))) for columns in indexes if None not in columns})
    has_other = any(None in columns for columns in indexes)
    return TableLimits(frozenset(required), tuple(unique), has_other, frozenset(following))


class Database(Protocol):
    dialect: str
    name: str
    """What messages call it, which has no password."""

    def tables(self) -> list[str]: ...

    def views(self) -> list[str]: ...

    def schema(self, table: str) -> TableSchema: ...

    def limits(self, table: str) -> TableLimits: ...
    def search_path(self) -> list[str]: ...
    def stored(self, table: str, column: str, cells: list[Any]) -> list[Any]:
        """What `batches` would give for these cells if the column took them; null for one that it refuses."""

    def batches(self, table: str, columns: Sequence[str]) -> Iterable[Sequence[Sequence[Any]]]: ...


def table_grid(database: Database, table: str, columns: list[str]) -> Grid:
    """Only a batch of rows at a time is held as Python objects."""
    bad = BadRows(f"{database.name}, table {table}", "row")
    parts, kinds = list[pl.DataFrame](), [set[object]() for _ in columns]
    for batch in database.batches(table, columns):
        cells = [series_of([row[at] for row in batch]) for at in range(len(columns))]
        grid = frame_grid(cells, columns, bad)
        parts.append(grid.rows.drop("line").collect())
        for at, column in enumerate(cells):
            kinds[at] |= {grid.kinds[at]} if column.null_count() < len(column) else set()
    parts.append(pl.DataFrame(schema=dict.fromkeys(map(str, range(len(columns))), pl.String)))
    rows = concat_batches(parts).with_row_index("line", 1)
    settled = {at: str(found.pop()) if len(found) == 1 else TEXT for at, found in enumerate(kinds)}
    return Grid(rows.lazy(), bad, columns, settled)


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
