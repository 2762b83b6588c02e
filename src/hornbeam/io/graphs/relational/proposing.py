"""Proposing a mapping for files or a database."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import wrap
from typing import Any

import polars as pl

from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.mapped_tables import MappedTable
from hornbeam.graph.values import BOOLEAN
from hornbeam.io.graphs.column_kinds import decide_kinds
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.relational.cells import TableCells
from hornbeam.io.graphs.relational.database import DATETIME, TableSchema
from hornbeam.io.graphs.relational.declared import declared_schemas, mapped_tables
from hornbeam.io.graphs.relational.discovery import discovered
from hornbeam.io.graphs.relational.folders import table_files
from hornbeam.io.graphs.relational.loading import LoadedTable, load_table, open_database, with_attributes
from hornbeam.io.graphs.relational.reading import database_at
from hornbeam.io.graphs.relational.row_facts import RowFacts
from hornbeam.io.mappings import TableMapping, source_of
from hornbeam.io.sources import is_path
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice

_NULL_WORDS = ["NULL", "\\N"]
_NULL_AMONG_NUMBERS = ["null", "NA", "N/A", "n/a", "NaN", "nan", "None", "-"]
_BINARY = r"^(?:\\x[0-9a-fA-F]*|0x[0-9a-fA-F]{130,})$"
_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}"
_COUNTS = {
    **dict.fromkeys(["table", "columns", "to", "relation"], pl.String),
    **dict.fromkeys(["rows", "null", "dangling"], pl.Int64),
}


def proposed_mapping(sources: Sequence[Any], options: ReadOptions) -> TableMapping:
    databases = [database for database in map(database_at, sources) if database]
    require(
        len(sources) == 1 if databases else bool(sources) and all(map(is_path, sources)),
        "Name one database, or some folders and files of tables.",
    )
    address = databases[0] if databases else None
    given = {
        name: value
        for name in ("separator", "encoding")
        if (value := getattr(options, name)) != getattr(ReadOptions, name)
    }
    with open_database(address) as database:
        if database is None:
            files = table_files(Path(source).expanduser() for source in sources)
            starts = [
                MappedTable(name, files=tuple(map(str, own)), reading=given) for name, own in files.items()
            ]
            schemas = {}
        else:
            schemas = declared_schemas(database)
            starts = [MappedTable(name, name) for name in schemas]
        loaded = {}
        for start in starts:
            schema = schemas.get(start.name, TableSchema({}))
            referred = [
                name
                for other in schemas.values()
                for key in other.foreign_keys
                if key.to == start.name
                for name in key.references
            ]
            needed = [*schema.key, *referred, *(name for key in schema.foreign_keys for name in key.columns)]
            loaded[start.name] = _with_null_words(load_table(start, database, options, start.name, needed))
    if address is None:
        loaded = _spelled_as_headers(loaded)
        schemas = {
            name: TableSchema(dict.fromkeys(table.parts[0].positions)) for name, table in loaded.items()
        }
    tables = []
    for found in mapped_tables(discovered(schemas, {name: table.parts for name, table in loaded.items()})):
        start, parts, own_options = loaded[str(found.table)]
        found = with_attributes(
            replace(found, table=start.table, files=start.files, reading=start.reading),
            list(start.attributes or ()),
        )
        tables.append(LoadedTable(_typed(found, parts, start.types), parts, own_options))
    return _with_counts(tables, TableMapping(tuple(table.mapped for table in tables), address))


def _with_null_words(table: LoadedTable) -> LoadedTable:
    """`NA` may be Namibia, so such a word is null only if every column that has it is otherwise numbers."""
    columns = [
        column for part in table.parts if table.mapped.files for column in part.rows.select(pl.col(pl.String))
    ]
    seen, among_text = set[str](), set[str]()
    for column in columns:
        if len(found := column.filter(column.is_in(_NULL_WORDS + _NULL_AMONG_NUMBERS)).unique()):
            seen.update(found)
            others = column.filter(~column.is_in(found.implode()) & (column.str.strip_chars() != ""))
            among_text.update(found if spell_numbers(others.unique()).has_nulls() else ())
    words = sorted({*table.options.null_words, *(seen - among_text.difference(_NULL_WORDS))})
    mapped = replace(table.mapped, reading={**table.mapped.reading, **({"null": words} if words else {})})
    return LoadedTable(mapped, [replace(part, null_words=words) for part in table.parts], table.options)


def _spelled_as_headers(loaded: dict[str, LoadedTable]) -> dict[str, LoadedTable]:
    """A column `TagClass.id` spells the label of the file `tagclass.csv`."""
    columns = (name for table in loaded.values() for name in table.parts[0].positions)
    spellings = {found[1].lower(): found[1] for name in columns if (found := re.match(r"(\w+)\.id\b", name))}
    return {
        name if (spelled := spellings.get(name, name)) in loaded else spelled: table
        for name, table in loaded.items()
    }


def _typed(table: MappedTable, parts: list[TableCells], declared: Mapping[str, str]) -> MappedTable:
    """With a type for each attribute, so that later rows cannot change it, and without binary columns."""
    types, attributes = {}, []
    for name in table.attributes or ():
        columns = [part.column(name) for part in parts]
        texts = pl.concat(column.texts for column in columns)
        if name in declared or columns[0].declared:
            types[name] = (
                declared.get(name)
                or f"{columns[0].declared}{'[]' if parts[0].headings[name].is_array else ''}"
            )
        elif len(texts) and texts.str.contains(_BINARY).all():
            notice(f'{parts[0].grid.source}: left out the binary column "{name}".')
            continue
        elif len(texts) and texts.str.contains(_MOMENT).all():
            types[name] = DATETIME
        elif len(texts) and (
            texts.str.to_lowercase().is_in(["true", "false"]).all() or texts.is_in(["t", "f"]).all()
        ):
            types[name] = BOOLEAN
        elif len(texts):
            types[name] = decide_kinds(columns, {})[name]
        attributes.append(name)
    return replace(table, attributes=tuple(attributes), types=types)


def _with_counts(tables: list[LoadedTable], mapping: TableMapping) -> TableMapping:
    facts, counts, remarks = RowFacts(tables), [], {}
    for mapped, parts, _ in tables:
        rows = sum(len(part.rows) for part in parts)
        own = [f"{counted(rows, 'row')}.", *_key_remarks(mapped, parts)]
        for key in mapped.references:
            targets = [facts.targets(part, key) for part in parts]
            null, dangling = (
                sum(found.names.null_count() for found in targets),
                sum(int(found.dangling.sum()) for found in targets),
            )
            columns, table = (
                ", ".join(key.columns),
                mapped.table or next(iter(table_files(map(Path, mapped.files)))),
            )
            counts.append((table, columns, key.to, key.relation or mapped.name, rows, null, dangling))
            if null or dangling:
                own.append(f"{columns}: {null:,} null, {dangling:,} dangling.")
        for part in parts:
            if len(part.shifted):
                lines = ", ".join(map(str, part.shifted))
                own += wrap(f"{Path(part.grid.source).name} has too many cells on these lines: {lines}.", 100)
            if problem := part.grid.bad.summary():
                notice(f"{problem}\nCorrect the file, or read the mapping with `skip_bad_rows=True`.")
        remarks[source_of(mapped)] = own
    return replace(mapping, remarks=remarks, foreign_keys=pl.DataFrame(counts, _COUNTS, orient="row"))


def _key_remarks(table: MappedTable, parts: list[TableCells]) -> Iterator[str]:
    if table.key:
        keys = pl.concat(part.keys(table.key) for part in parts)
        if (null := keys.null_count()) + (repeats := keys.count() - keys.drop_nulls().n_unique()):
            yield f"{', '.join(table.key)}: {null:,} null, {repeats:,} repeated."
    elif not table.ends:
        yield "No key was found, so a node is named by a hash of its row."
