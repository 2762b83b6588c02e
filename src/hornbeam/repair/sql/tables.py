"""The rows behind a graph, loaded again with their cells as the database stores them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple, cast

import polars as pl

from hornbeam.graph.columns import PROPERTIES, TRIPLE
from hornbeam.graph.iris import normal_name
from hornbeam.graph.mapped_tables import MappedTable
from hornbeam.graph.values import NUMBER
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.relational.database import BINARY, Database, TableLimits, TableSchema
from hornbeam.io.graphs.relational.declared import declared_schemas
from hornbeam.io.graphs.relational.folders import table_files
from hornbeam.io.graphs.relational.loading import LoadedTable, load_table
from hornbeam.io.graphs.relational.row_facts import RowFacts
from hornbeam.repair.changes import SMALL_INTEGER

Cells = dict[str, Any]
"""By column: `None`, text, or a number, boolean, bytes or list where text would not do."""


def cell_text(cell: Any) -> str | None:
    """Cells of different columns are equal if these texts are."""
    return None if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


class Reference(NamedTuple):
    """A foreign key between tables of the database, whether the mapping has it or not."""

    table: str
    columns: tuple[str, ...]
    to: str
    theirs: tuple[str, ...]


@dataclass(eq=False)
class StoredTable:
    """Its rows are numbered from 0, through all its files."""

    number: int
    name: str
    loaded: LoadedTable
    facts: RowFacts
    schema: TableSchema
    limits: TableLimits
    exact: dict[tuple[int, str], Any]
    """By row and column, the cells that their text does not give back."""
    is_changeable: bool = True
    references: list[Reference] = field(default_factory=list)

    @property
    def mapped(self) -> MappedTable:
        return self.loaded.mapped

    @cached_property
    def texts(self) -> pl.DataFrame:
        parts = [
            part.rows.select(
                pl.nth(part.rows.columns.index(str(at))).alias(name) for name, at in part.positions.items()
            )
            for part in self.loaded.parts
        ]
        texts = pl.concat(parts, how="diagonal_relaxed")
        if self.mapped.table is not None:
            return texts
        nothing = ["", *self.loaded.parts[0].null_words]
        return texts.with_columns(
            pl.when(~pl.col(pl.String).str.strip_chars().is_in(nothing)).then(pl.col(pl.String))
        )

    def cells(self, row: int) -> Cells:
        texts = self.texts.row(row, named=True).items()
        return {name: self.exact.get((row, name), self._typed(name, text)) for name, text in texts}

    def _typed(self, column: str, text: Any) -> Any:
        """Any other number stays text, which a database reads exactly as its column's type."""
        is_number = self.schema.types.get(column) == NUMBER and isinstance(text, str)
        return int(text) if is_number and re.fullmatch(SMALL_INTEGER, text) else text

    def column(self, name: str) -> list[Any]:
        return [self.exact.get((row, name), cell) for row, cell in enumerate(self.texts[name].to_list())]

    @cached_property
    def names(self) -> list[str | None]:
        """The node of each row."""
        return _cleaned(self.facts.names(self.number, part) for part in range(len(self.loaded.parts)))

    @cached_property
    def targets(self) -> list[list[str | None]]:
        """For each foreign key or end, the node that each row refers to."""
        parts = self.loaded.parts
        return [
            _cleaned(self.facts.targets(part, key).names for part in parts) for key in self.mapped.references
        ]

    @cached_property
    def edges(self) -> pl.DataFrame:
        """`row subject relation object properties`, for a table of edges."""
        lines = [part.rows.select("line", part=pl.lit(at)) for at, part in enumerate(self.loaded.parts)]
        edges = [self.facts.edges(self.number, at).with_columns(part=pl.lit(at)) for at in range(len(lines))]
        rows = (
            pl.concat(lines)
            .with_row_index("row")
            .join(pl.concat(edges), ["line", "part"], maintain_order="left")
        )
        return rows.select("row", pl.col(*TRIPLE, PROPERTIES).cast(pl.String))

    @property
    def key(self) -> tuple[str, ...]:
        return self.schema.key or self.mapped.key

    @cached_property
    def required(self) -> set[str]:
        return {*self.limits.required, *self.schema.key, *self.mapped.key}

    @cached_property
    def unique(self) -> list[tuple[str, ...]]:
        """The sets of columns that the database keeps unique, that name a node, or that are referred to."""
        referred = [key.theirs for key in self.references if key.to == self.name]
        return sorted(
            {tuple(sorted(own)) for own in (*self.limits.unique, self.mapped.key, *referred) if own}
        )


def _cleaned(parts: Iterable[pl.Series]) -> list[str | None]:
    return [name and normal_name(name.strip()) for part in parts for name in part.to_list()]


class _Recorder:
    """A database that notes the cells whose text would not stand for them in a statement."""

    def __init__(self, database: Database) -> None:
        self._database, self.exact = database, dict[tuple[int, str], Any]()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)

    def batches(self, table: str, columns: Sequence[str]) -> Iterator[Sequence[Sequence[Any]]]:
        types, start = self._database.schema(table).types, 0
        for batch in self._database.batches(table, columns):
            for at, name in enumerate(columns):
                plain = (str, NoneType, int) if types[name] == NUMBER else (str, NoneType)
                self.exact.update(
                    ((k, name), row[at]) for k, row in enumerate(batch, start) if type(row[at]) not in plain
                )
            start += len(batch)
            yield batch


def stored_tables(tables: Sequence[MappedTable], database: Database | None) -> list[StoredTable]:
    """A file stands for the table of its name. Every column is loaded, but for binary ones of no key."""
    schemas = declared_schemas(database) if database and database.tables() else {}
    names = [table.table or next(iter(table_files(list(map(Path, table.files))))) for table in tables]
    references = list(dict.fromkeys(_references(tables, names, schemas)))
    stored, facts, uses = [], RowFacts([]), Counter(names)
    for number, (table, name) in enumerate(zip(tables, names, strict=True)):
        own = [key for key in references if name in (key.table, key.to)]
        schema, limits, recorder = TableSchema({}), TableLimits(), None
        if database and table.table:
            schema, limits, recorder = database.schema(name), database.limits(name), _Recorder(database)
        columns = [column for column, kind in schema.types.items() if kind != BINARY]
        columns += [*schema.key, *(column for unique in limits.unique for column in unique)]
        columns += [column for key in own if key.table == name for column in key.columns]
        columns += [column for key in own if key.to == name for column in key.theirs]
        loaded = load_table(table, cast(Database | None, recorder), ReadOptions(), "the mapping", columns)
        facts.tables.append(loaded)
        is_changeable = uses[name] == 1 and (table.table is None or name in schemas)
        exact = recorder.exact if recorder else {}
        stored.append(StoredTable(number, name, loaded, facts, schema, limits, exact, is_changeable, own))
    return stored


def _references(
    tables: Sequence[MappedTable], names: list[str], schemas: dict[str, TableSchema]
) -> Iterator[Reference]:
    for table, name in zip(tables, names, strict=True):
        for key in table.references:
            for other, to in zip(tables, names, strict=True):
                if other.name == key.to and not other.ends:
                    yield _reference(name, key.columns, to, key.references or other.key)
    for name, schema in schemas.items():
        for key in schema.foreign_keys:
            yield _reference(name, key.columns, str(key.to), key.references or schemas[str(key.to)].key)


def _reference(table: str, columns: Sequence[str], to: str, theirs: Sequence[str]) -> Reference:
    theirs, columns = zip(*sorted(zip(theirs, columns, strict=True)), strict=True)
    return Reference(table, columns, to, theirs)
