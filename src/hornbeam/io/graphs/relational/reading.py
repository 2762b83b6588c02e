"""A database or a mapping as a source of facts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hornbeam.graph.mapped_tables import MappedTable
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.files import is_sqlite
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.graphs.relational.database import Database
from hornbeam.io.graphs.relational.declared import declared_schemas, mapped_tables
from hornbeam.io.graphs.relational.loading import LoadedTable, load_tables, open_database
from hornbeam.io.graphs.relational.mapping_file import read_mapping
from hornbeam.io.graphs.relational.row_facts import RowFacts
from hornbeam.io.mappings import TableMapping
from hornbeam.io.sources import is_path
from hornbeam.runtime.messages import notice


def database_at(source: Any) -> Path | DatabaseUrl | None:
    if is_path(source):
        return path if is_sqlite(path := Path(source).expanduser()) else None
    return source if isinstance(source, DatabaseUrl) else None


def mapping_of(source: Any) -> TableMapping:
    """Of a source that `is_relational`. A database stands for a mapping with no tables yet."""
    if isinstance(source, TableMapping):
        return source
    database = database_at(source)
    return read_mapping(source) if database is None else TableMapping((), database, str(database))


def mapped_facts(mapping: TableMapping, options: ReadOptions) -> tuple[list[TableFacts], list[MappedTable]]:
    with open_database(mapping.database) as database:
        tables = list(mapping.tables)
        if not tables and database is not None:
            tables = mapped_tables(declared_schemas(database))
            if len(tables) > 1 and not any(table.references for table in tables):
                notice(f"{database.name} declares no foreign keys. `hornbeam map` looks for them.")
        loaded = load_tables(tables, database, options, mapping.source)
        noted = [_noted(table, database, mapping) for table in loaded]
    return list(RowFacts(loaded).parts()), noted


def _noted(loaded: LoadedTable, database: Database | None, mapping: TableMapping) -> MappedTable:
    """The table with all that it takes to load it again, as a patch does."""
    table, options = loaded.mapped, loaded.options
    given = {name: getattr(options, name) for name in ("separator", "encoding", "skip_bad_rows")}
    table = replace(table, reading={**table.reading, **given, "null": tuple(loaded.parts[0].null_words)})
    if table.table is None or database is None:
        return table
    address = mapping.database.resolve() if isinstance(mapping.database, Path) else mapping.database
    return replace(table, unique=database.limits(table.table).unique, database=address)
