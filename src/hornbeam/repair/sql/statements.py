"""The statements that change rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hornbeam.graph.values import TEXT
from hornbeam.io.graphs.relational.database import quoted_name
from hornbeam.repair.sql.dialects import SqlDialect
from hornbeam.repair.sql.planning import RowChange
from hornbeam.repair.sql.tables import Cells, Reference, StoredTable

_PAIRS_AT_ONCE = 200


class Repointing(NamedTuple):
    """Whatever refers to a merged row, by one foreign key, goes to its heir."""

    key: Reference
    old: Cells
    new: Cells


class SqlWriter:
    def __init__(self, dialect: SqlDialect) -> None:
        self._dialect = dialect

    def _literal(self, table: StoredTable | None, column: str, cell: Any) -> str:
        is_text = table is not None and table.schema.types.get(column) == TEXT and type(cell) is int
        return self._dialect.literal(str(cell) if is_text else cell)

    def _all_equal(
        self, table: StoredTable, cells: Cells, columns: Iterable[str], is_key: bool = True
    ) -> str:
        return " AND ".join(
            f"{quoted_name(name)} IS NULL"
            if cells[name] is None
            else self._dialect.equals(
                name, self._literal(table, name, cells[name]), is_key or not isinstance(cells[name], str)
            )
            for name in columns
        )

    def where(self, table: StoredTable, cells: Cells) -> str:
        """Rows of one edge share their fate. A node's row without a key is any one with its cells."""
        if table.key and all(cells[name] is not None for name in table.key):
            return self._all_equal(table, cells, table.key)
        if table.mapped.ends:
            return self._all_equal(
                table, cells, [*table.mapped.identifying, *filter(None, [table.mapped.name_column])]
            )
        same, row_id = self._all_equal(table, cells, cells, False), self._dialect.row_id
        if row_id is None:
            return same
        return f"{same} AND {row_id} = (SELECT {row_id} FROM {quoted_name(table.name)} WHERE {same} LIMIT 1)"

    def of(self, change: RowChange) -> str:
        table, name = change.table, quoted_name(change.table.name)
        if change.new is None:
            return f"DELETE FROM {name} WHERE {self.where(table, change.old or {})}"
        cells = {quoted_name(k): self._literal(table, k, change.new[k]) for k in change.changed}
        if change.old is None:
            return f"INSERT INTO {name} ({', '.join(cells)}) VALUES ({', '.join(cells.values())})"
        sets = ", ".join(f"{column} = {cell}" for column, cell in cells.items())
        return f"UPDATE {name} SET {sets} WHERE {self.where(table, change.old)}"

    def fills(self, change: RowChange) -> Iterator[str]:
        """The binary columns, which were not loaded, are copied to the heir within the database."""
        table, name = change.table, quoted_name(change.table.name)
        if change.heir and change.old and table.key:
            heir, merged = self.where(table, change.heir.old), self.where(table, change.old)
            for column in (quoted_name(k) for k in table.schema.types if k not in change.old):
                value = f"(SELECT {column} FROM {name} WHERE {merged})"
                yield f"UPDATE {name} SET {column} = {value} WHERE {heir} AND {column} IS NULL"

    def repointed(self, table: StoredTable | None, pairs: Sequence[Repointing]) -> Iterator[str]:
        """For one foreign key. Many pairs share a statement, since it may have to scan the table."""
        key = pairs[0].key
        names = list(map(quoted_name, key.columns))
        # MySQL would let the second column's `CASE` see the first one's new value.
        size = _PAIRS_AT_ONCE if len(names) == 1 or self._dialect.row_id else 1

        def literals(cells: Cells) -> list[str]:
            return [
                self._literal(table, own, cells[k]) for own, k in zip(key.columns, key.theirs, strict=True)
            ]

        for start in range(0, len(pairs), size):
            olds, news = zip(
                *((literals(k.old), literals(k.new)) for k in pairs[start : start + size]), strict=True
            )
            tests = [" AND ".join(map("{} = {}".format, names, old)) for old in olds]
            cells, where = news[0], " OR ".join(tests)
            if len(tests) > 1:
                cases = (
                    "".join(map("\n  WHEN {} THEN {}".format, tests, own)) for own in zip(*news, strict=True)
                )
                cells = list(map("CASE{}\n  ELSE {} END".format, cases, names))
                where = where if names[1:] else f"{names[0]} IN ({', '.join(old[0] for old in olds)})"
            sets = ", ".join(map("{} = {}".format, names, cells))
            yield f"UPDATE {quoted_name(key.table)} SET {sets} WHERE {where}"
