"""Opening a database, and loading the tables that a mapping names."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hornbeam.graph.mapped_tables import MappedTable
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.relational.cells import TableCells, cells_of
from hornbeam.io.graphs.relational.database import BINARY, Database, table_grid
from hornbeam.io.graphs.relational.sqlite import open_sqlite
from hornbeam.io.sources import grid_of
from hornbeam.runtime.errors import HornbeamError, did_you_mean, require


class LoadedTable(NamedTuple):
    mapped: MappedTable
    """With its attributes listed, and with the types that its database declares."""
    parts: list[TableCells]
    """One for each file."""
    options: ReadOptions


def open_database(address: Path | DatabaseUrl | None) -> AbstractContextManager[Database | None]:
    if address is None:
        return nullcontext()
    if isinstance(address, Path):
        return open_sqlite(address)
    try:
        from hornbeam.io.graphs.relational.servers import open_server
    except ModuleNotFoundError:
        raise HornbeamError(
            f"{address}: a database's URL needs SQLAlchemy. Run: pip install 'hornbeam[sql]'"
        ) from None
    return open_server(address)


def load_table(
    table: MappedTable,
    database: Database | None,
    options: ReadOptions,
    source: str,
    referred: Iterable[str] = (),
) -> LoadedTable:
    """`source` names the mapping. `referred` are the columns that other tables refer to."""
    own: dict[str, Any] = dict(table.reading)
    names, words = own.pop("columns", None), [*own.pop("null", ()), *options.null_words]
    own["skip_bad_rows"] = options.skip_bad_rows or own.get("skip_bad_rows", False)
    options = replace(options, **own)
    needed = [*table.key, *(name for key in table.references for name in key.columns), *referred]
    needed += filter(None, [table.name_column])
    if table.table is None:
        grids = (grid_of(file, options.encoding, False, options.separator) for file in table.files)
        parts = [cells_of(grid, words, names) for grid in grids]
        table = with_attributes(table, list(parts[0].positions))
        for part in parts:
            _check_columns(
                [*needed, *(table.attributes or ()), *table.types],
                list(part.positions),
                part.grid.source,
                source,
            )
        return LoadedTable(table, parts, options)
    assert database is not None
    known = [*database.tables(), *database.views()]
    advice = did_you_mean(table.table, known) or f" It has: {', '.join(known)[:300]}."
    require(table.table in known, f'{source}: {database.name} has no table "{table.table}".{advice}')
    types = database.schema(table.table).types
    table = with_attributes(table, [name for name, kind in types.items() if kind != BINARY])
    wanted = list(dict.fromkeys([*needed, *(table.attributes or ())])) or list(types)
    _check_columns([*wanted, *table.types], list(types), f'the table "{table.table}"', source)
    declared = {name: kind for name in table.attributes or () if (kind := types[name]) and kind != BINARY}
    cells = cells_of(table_grid(database, str(table.table), wanted), words)
    return LoadedTable(replace(table, types=declared | dict(table.types)), [cells], options)


def with_attributes(table: MappedTable, columns: list[str]) -> MappedTable:
    """A key of one column is the node's name. The parts of a longer key are attributes too."""
    if table.attributes is not None:
        return table
    used = {table.name_column, *(table.key if len(table.key) == 1 else ())}
    used |= {name for key in table.references for name in key.columns}
    return replace(table, attributes=tuple(name for name in columns if name not in used))


def _check_columns(wanted: list[str], columns: list[str], place: str, source: str) -> None:
    for name in wanted:
        if name not in columns:
            advice = did_you_mean(name, columns) or f" Its columns are: {', '.join(columns)[:300]}."
            raise HornbeamError(f'{source} names the column "{name}", and {place} has none.{advice}')


def load_tables(
    tables: Iterable[MappedTable], database: Database | None, options: ReadOptions, source: str
) -> list[LoadedTable]:
    tables, loaded = list(tables), []
    keys = [key for table in tables for key in table.references]
    for table in tables:
        referred = [
            name for key in keys if key.to == table.name and not table.ends for name in key.references
        ]
        loaded.append(load_table(table, database, options, source, referred))
    return loaded
