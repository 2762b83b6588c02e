"""A patch in SQL, as one transaction."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hornbeam.graph.mapped_tables import keyless_stem
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.graphs.relational.loading import open_database
from hornbeam.repair.changes import Changes
from hornbeam.repair.refusals import Refusals
from hornbeam.repair.sql.dialects import SqlDialect, dialect_of
from hornbeam.repair.sql.node_rows import NodeRows
from hornbeam.repair.sql.ordering import (
    KeyValue,
    in_levels,
    key_value,
    refuse_repeats,
    taken_values,
    with_releases,
)
from hornbeam.repair.sql.planning import RowChange, row_changes
from hornbeam.repair.sql.statements import Repointing, SqlWriter
from hornbeam.repair.sql.tables import Reference, StoredTable, stored_tables
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice, notices_muted

_NEEDS_TABLES = (
    "A patch in SQL is for a graph that was read from a database or a mapping, which name its tables and "
    "columns. For a table of triples, write a mapping whose [[edges]] have a relation_column."
)


def sql_patch(changes: Changes) -> list[str]:
    mapped, refusals = changes.graph.notation.tables, Refusals(changes)
    require(bool(mapped), _NEEDS_TABLES)
    addresses = {str(table.database): table.database for table in mapped}
    address = next(iter(addresses.values()))
    require(len(addresses) == 1, "A patch in SQL is for one database. Give it alone.")
    require(
        address is not None or mapped[0].table is None,
        "Give the database itself, and not a copy of its graph.",
    )
    assert address is None or isinstance(address, Path | DatabaseUrl)
    with notices_muted(), open_database(address) as database:
        tables = stored_tables(mapped, database)
        nodes = NodeRows(changes, tables, refusals)
        rows = row_changes(changes, tables, nodes, refusals)
        nodes.values.check(database)
        dialect = dialect_of(database)
    refuse_repeats(rows, refusals)
    refusals.settle("SQL")
    statements = list(_SqlPatch(tables, list(with_releases(rows)), dialect, refusals).statements())
    refusals.settle("SQL")
    return ["-- Written by hornbeam apply.\n", *(f"{statement};\n" for statement in statements)]


class _SqlPatch:
    def __init__(
        self, tables: list[StoredTable], rows: list[RowChange], dialect: SqlDialect, refusals: Refusals
    ) -> None:
        self._tables, self._rows = {table.name: table for table in tables}, rows
        self._dialect, self._refusals, self._write = dialect, refusals, SqlWriter(dialect)
        self._taken = {value for row in rows for value in taken_values(row)}
        self._repointings = {row: list(self._repointings_of(row)) for row in rows if row.heir}
        self._swept: dict[tuple[Reference, KeyValue], KeyValue] = {
            (key, key_value(key.to, key.theirs, old)): key_value(key.to, key.theirs, new)
            for pairs in self._repointings.values()
            for key, old, new in pairs
            if self._is_plain(key)
        }

    def statements(self) -> Iterator[str]:
        self._notice_unmapped()
        self._refuse_cascades()
        if self._dialect.row_id is None:
            self._refuse_twins()
        yield from self._dialect.opening()
        for row in self._repointings:
            yield from self._write.fills(row)
        for level in in_levels(
            [row for row in self._rows if not self._is_swept(row)], set(self._swept), self._refusals
        ):
            by_key = defaultdict[Reference, list[Repointing]](list)
            for group in level:
                for pair in (pair for row in group for pair in self._repointings.get(row, ())):
                    if len(group) == 1 or self._is_plain(pair.key):
                        by_key[pair.key].append(pair)
            for key, pairs in by_key.items():
                yield from self._write.repointed(self._tables.get(key.table), pairs)
            for group in level:
                yield from self._dialect.together(list(map(self._write.of, group)))
        yield from self._dialect.closing(len(self._rows))

    def _repointings_of(self, row: RowChange) -> Iterator[Repointing]:
        """They also reach tables that the graph leaves out, and rows that are added before the run."""
        assert row.old and row.heir
        for key in row.table.references:
            old, new = (key_value(key.to, key.theirs, cells) for cells in (row.old, row.heir.new))
            if key.to == row.table.name and None not in old.texts + new.texts and old not in self._taken:
                yield Repointing(key, row.old, row.heir.new)

    def _is_plain(self, key: Reference) -> bool:
        """Whether the order in which its rows change cannot matter."""
        table = self._tables.get(key.table)
        if table is None or not table.key:
            return table is None
        others = [other.columns for other in table.references if other.table == key.table and other != key]
        return not any(name in columns for columns in (*table.unique, *others) for name in key.columns)

    def _is_swept(self, row: RowChange) -> bool:
        """Whether a repointing does all that happens to the row."""
        changed = set(row.changed)
        for key in row.table.references if row.old and row.new else ():
            if key.table == row.table.name and changed <= set(key.columns):
                old, new = (
                    key_value(key.to, key.theirs, cells or {}, key.columns) for cells in (row.old, row.new)
                )
                if self._swept.get((key, old)) == new:
                    return True
        return False

    def _notice_unmapped(self) -> None:
        names = set[str]()
        for key in {pair.key for pairs in self._repointings.values() for pair in pairs}:
            own = self._tables[key.table].mapped.references if key.table in self._tables else ()
            if not any(set(other.columns) == set(key.columns) for other in own):
                names.add(f"{key.table}.{', '.join(key.columns)}")
        if names:
            notice(
                f"The patch also repoints foreign keys that the mapping lacks: {'; '.join(sorted(names))}."
            )

    def _refuse_twins(self) -> None:
        """Standard SQL cannot change just one of two equal rows."""
        tables = [table for table in self._tables.values() if not table.mapped.ends and not table.key]
        names = {name for table in tables for name in table.names}
        for row in (row for row in self._rows if row.table in tables):
            if f"{(stem := keyless_stem(row.about[0]))}-2" in names:
                self._refusals.add(f"{row.table.name} has no key, and two rows like {stem}", *row.about)

    def _refuse_cascades(self) -> None:
        for row in self._rows:
            for key in row.table.references if row.old else ():
                table, value = self._tables.get(key.table), key_value(key.to, key.theirs, row.old or {})
                is_passed_on = (
                    key.to == row.table.name and value in self._taken and set(key.theirs) & set(row.changed)
                )
                if is_passed_on and table and table.limits.following.intersection(key.columns):
                    cause = f"{key.to}.{', '.join(key.theirs)} would pass to another row"
                    cause += f", and {key.table} refers to it with an ON UPDATE action"
                    self._refusals.add(cause, *row.about)
