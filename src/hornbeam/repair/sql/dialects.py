"""What differs between databases: quoting, the transaction, and how one of two equal rows is named."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from typing import Any

from hornbeam.io.graphs.relational.database import Database, quoted_name


class SqlDialect:
    """Standard SQL, for tables that were read from files or from an untested database."""

    row_id: str | None = None

    def opening(self) -> Iterator[str]:
        # Only MySQL and MariaDB run this comment. They would read a backslash as an escape.
        modes = "CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'ANSI_QUOTES', 'NO_BACKSLASH_ESCAPES')"
        yield f"/*!50001 SET NAMES utf8mb4, SESSION sql_mode = {modes} */"
        yield "BEGIN"

    def closing(self, rows: int) -> Iterator[str]:
        yield "COMMIT"

    def together(self, statements: list[str]) -> list[str]:
        """Statements between which a foreign key may be broken."""
        return statements

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def literal(self, cell: Any) -> str:
        if cell is None or isinstance(cell, bool):
            return "NULL" if cell is None else str(cell).upper()
        if isinstance(cell, bytes):
            return f"X'{cell.hex()}'"
        return (
            str(cell).replace("inf", "9e999") if isinstance(cell, int | float | Decimal) else self.text(cell)
        )

    def equals(self, column: str, literal: str, is_key: bool) -> str:
        return f"{quoted_name(column)} = {literal}"


class SqliteDialect(SqlDialect):
    row_id = "_rowid_"

    def opening(self) -> Iterator[str]:
        yield from ("BEGIN", "PRAGMA defer_foreign_keys = ON")
        check = 'CONSTRAINT "every row of the patch was found and changed" CHECK (lacking <= 0)'
        yield f"CREATE TEMP TABLE hornbeam_patch (start, lacking {check})"
        yield "INSERT INTO hornbeam_patch VALUES (total_changes() + 1, 0)"

    def closing(self, rows: int) -> Iterator[str]:
        """SQLite's shell goes on after an error, and would commit the rest."""
        yield f"UPDATE OR ROLLBACK hornbeam_patch SET lacking = start + {rows} - total_changes()"
        yield from ("DROP TABLE hornbeam_patch", "COMMIT")

    def text(self, text: str) -> str:
        """The shell drops a carriage return at the end of a line, and all after a NUL."""
        for character in filter(text.__contains__, "\r\0"):
            mark = next(mark for number in count() if (mark := f"<{number}>") not in text)
            return f"replace({self.text(text.replace(character, mark))}, '{mark}', char({ord(character)}))"
        return super().text(text)


class PostgresDialect(SqlDialect):
    row_id = "ctid"

    def __init__(self, search_path: list[str]) -> None:
        self._search_path = search_path

    def opening(self) -> Iterator[str]:
        yield from ("BEGIN", "SET LOCAL client_encoding TO 'UTF8'")
        yield f"SET LOCAL search_path TO {', '.join(map(quoted_name, self._search_path))}"

    def together(self, statements: list[str]) -> list[str]:
        """Foreign keys are checked at the end of a statement. Each part waits for the one before it."""
        if len(statements) == 1:
            return statements
        parts = [
            f"hornbeam_{at} AS ({statement}"
            + (f" AND (SELECT count(*) FROM hornbeam_{at - 1}) >= 0" if at and statement[0] != "I" else "")
            + " RETURNING 1)"
            for at, statement in enumerate(statements)
        ]
        return ["WITH " + ",\n  ".join(parts) + f"\nSELECT count(*) FROM hornbeam_{len(parts) - 1}"]

    def text(self, text: str) -> str:
        """An escape string means the same under any `standard_conforming_strings`."""
        escaped = re.sub(r"[\\\x01-\x1f]", lambda k: _ESCAPES.get(k[0], f"\\x{ord(k[0]):02x}"), text)
        return ("" if escaped == text else "E") + super().text(escaped)

    def literal(self, cell: Any) -> str:
        if isinstance(cell, bytes):
            return self.text("\\x" + cell.hex())
        return self.text(_array(cell)) if isinstance(cell, list) else super().literal(cell)

    def equals(self, column: str, literal: str, is_key: bool) -> str:
        """Some types, such as `json`, have no equality."""
        is_text = literal.endswith("'") and not is_key
        return (
            f"CAST({quoted_name(column)} AS text) = {literal}"
            if is_text
            else super().equals(column, literal, is_key)
        )


_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _array(cell: Any) -> str:
    if isinstance(cell, list):
        return "{" + ",".join(map(_array, cell)) + "}"
    return "NULL" if cell is None else '"' + re.sub(r'["\\]', r"\\\g<0>", str(cell)) + '"'


def dialect_of(database: Database | None) -> SqlDialect:
    if database and database.dialect == "postgresql":
        return PostgresDialect(database.search_path())
    return SqliteDialect() if database and database.dialect == "sqlite" else SqlDialect()
