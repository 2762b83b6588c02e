"""New values as cells, and whether their columns would give them back."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value
from hornbeam.io.graphs.relational.cells import cells_of, typed_values
from hornbeam.io.graphs.relational.database import DATETIME, Database
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.frames import frame_grid, series_of
from hornbeam.repair.refusals import Refusals
from hornbeam.repair.sql.tables import StoredTable


def _cell(value: Value) -> Any:
    return (
        Decimal(value.text)
        if value.kind == NUMBER
        else value.text == "true"
        if value.kind == BOOLEAN
        else value.text
    )


class NewValues:
    """A column may round a value, convert it or refuse it. The database is asked, a column at a time."""

    def __init__(self, refusals: Refusals) -> None:
        self._refusals = refusals
        self._columns = defaultdict[tuple[StoredTable, str], list[tuple[str, Value]]](list)

    def cell(self, table: StoredTable, column: str, node: str, values: Sequence[Value]) -> Any:
        if not values:
            return None
        self._columns[table, column] += [(node, value) for value in values]
        if column in table.limits.arrays:
            return list(map(_cell, values))
        if table.mapped.types.get(column, "").endswith("[]"):
            return ";".join(value.text.replace(";", "\\;") for value in values)
        if len(values) > 1:
            cause = f"{table.name}.{column} has room for one value, and {node} would have {len(values)}"
            self._refusals.add(cause, node, column)
        return _cell(values[0])

    def check(self, database: Database | None) -> None:
        for (table, column), pairs in self._columns.items():
            kind = table.mapped.types.get(column, "").removesuffix("[]") or _usual_kind(table, column, pairs)
            cells = [_cell(value) for _, value in pairs]
            if database and table.mapped.table and not table.mapped.types.get(column, "").endswith("[]"):
                cells = database.stored(table.name, column, cells)
            grid = frame_grid([series_of(cells)], ["cell"], BadRows(table.name))
            found = typed_values(cells_of(grid, table.loaded.parts[0].null_words).column("cell", kind), kind)
            read = {row: Value(*value) for row, *value in found.select("row", "kind", "text").iter_rows()}
            for row, (node, value) in enumerate(pairs):
                if read.get(row) != value or value.kind != (TEXT if kind == DATETIME else kind):
                    cause = f'{table.name}.{column} cannot hold the {value.kind} "{value.text[:60]}" as it is'
                    self._refusals.add(cause, node, column, value.text)


def _usual_kind(table: StoredTable, column: str, pairs: list[tuple[str, Value]]) -> str:
    at = (table.mapped.attributes or ()).index(column)
    kinds = (kind for part in table.facts.values(table.number) for kind in part[at]["kind"].head(1))
    return str(next(kinds, pairs[0][1].kind))
