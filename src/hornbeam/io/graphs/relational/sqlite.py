"""An SQLite file, opened read-only through the standard library."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from hornbeam.graph.mapped_tables import ForeignKey
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT
from hornbeam.io.files import check_input
from hornbeam.io.graphs.relational.database import (
    BINARY,
    DATETIME,
    ROWS_PER_BATCH,
    TableLimits,
    TableSchema,
    limits_of,
    quoted_name,
)
from hornbeam.runtime.errors import HornbeamError

_TYPES = {
    BOOLEAN: r"bool|^bit$",
    DATETIME: r"datetime|timestamp",
    NUMBER: r"\b(tiny|small|medium|big)?int(eger|[248])?\b|real|float|double|numeric|decimal|number|money",
    TEXT: r"char|clob|text",
    BINARY: r"blob|binary|bytea|image",
}


@contextmanager
def open_sqlite(path: Path) -> Iterator["SqliteFile"]:
    address = f"{check_input(path).resolve().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")  # All tables are read as they were at one moment.
            yield SqliteFile(connection, str(path))
    except sqlite3.Error as error:
        raise HornbeamError(
            f"{path} could not be read ({str(error)[:200]}). "
            "Check that it is a whole SQLite database that no program has locked."
        ) from None


class SqliteFile:
    dialect = "sqlite"

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._run, self.name = connection.execute, name

    def tables(self) -> list[str]:
        """Without SQLite's own, and without virtual tables, such as full-text indexes, and their parts."""
        found = dict(self._run("SELECT name, rootpage FROM sqlite_master WHERE type = 'table'"))
        hidden = ("sqlite_", *(f"{name}_" for name, page in found.items() if not page))
        return sorted(name for name, page in found.items() if page and not name.startswith(hidden))

    def views(self) -> list[str]:
        return [name for (name,) in self._run("SELECT name FROM sqlite_master WHERE type = 'view'")]

    def schema(self, table: str) -> TableSchema:
        columns = self._columns(table)
        key = tuple(name for name, _, place in sorted(columns, key=lambda column: column[2]) if place)
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
        foreign_keys = []
        for _, parts in groupby(self._run(query, [table]).fetchall(), lambda row: row[0]):
            _, targets, own, theirs = zip(*parts, strict=True)
            # A declaration may spell a name in another case.
            target = self._by_folded.get(targets[0].lower(), targets[0])
            spelled = {name.lower(): name for name, _, _ in self._columns(target)}
            references = tuple(spelled.get(name.lower(), name) for name in theirs if name)
            foreign_keys.append(ForeignKey(own, target, references=references))
        return TableSchema({name: _type(declared) for name, declared, _ in columns}, key, tuple(foreign_keys))

    def limits(self, table: str) -> TableLimits:
        def listed(query: str, argument: str = table) -> tuple[str, ...]:
            return tuple(name for (name,) in self._run(query, [argument]))

        indexes = self._run('SELECT name, partial FROM pragma_index_list(?) WHERE "unique"', [table])
        columns = [
            (None,) if is_partial else listed("SELECT name FROM pragma_index_info(?)", index)
            for index, is_partial in indexes.fetchall()
        ]
        following = """SELECT "from" FROM pragma_foreign_key_list(?) WHERE on_update != 'NO ACTION'"""
        return limits_of(
            listed('SELECT name FROM pragma_table_xinfo(?) WHERE "notnull"'),
            [listed("SELECT name FROM pragma_table_xinfo(?) WHERE pk"), *columns],
            listed(following),
        )

    def search_path(self) -> list[str]:
        return []

    def stored(self, table: str, column: str, cells: list[Any]) -> list[Any]:
        """A temporary column gets the affinity of the one that it is made from."""
        source = f"{quoted_name(column)} AS cell FROM main.{quoted_name(table)}"
        self._run(f"CREATE TEMP TABLE hornbeam_trial AS SELECT {source} LIMIT 0")
        for cell in cells:
            is_number = isinstance(cell, Decimal)
            value = "CAST(? AS NUMERIC)" if is_number else "?"
            self._run(f"INSERT INTO temp.hornbeam_trial VALUES ({value})", [str(cell) if is_number else cell])
        found = [cell for (cell,) in self._run("SELECT cell FROM temp.hornbeam_trial ORDER BY rowid")]
        self._run("DROP TABLE temp.hornbeam_trial")
        return found

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {name.lower(): name for name in self.tables()}

    def _columns(self, table: str) -> list[tuple[str, str, int]]:
        return self._run("SELECT name, type, pk FROM pragma_table_xinfo(?)", [table]).fetchall()

    def batches(self, table: str, columns: Sequence[str]) -> Iterator[list[Any]]:
        cursor = self._run(f"SELECT {', '.join(map(quoted_name, columns))} FROM {quoted_name(table)}")
        while batch := cursor.fetchmany(ROWS_PER_BATCH):
            yield batch


def _type(declared: str) -> str | None:
    return next((name for name, pattern in _TYPES.items() if re.search(pattern, declared.lower())), None)
