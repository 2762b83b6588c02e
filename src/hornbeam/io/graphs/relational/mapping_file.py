"""Reading a mapping file. Every mistake in it is an error that names the entry."""

import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from hornbeam.graph.mapped_tables import ForeignKey, MappedTable
from hornbeam.io.addresses import located
from hornbeam.io.files import PathLike, check_input
from hornbeam.io.graphs.relational.cells import TYPES
from hornbeam.io.graphs.relational.folders import table_files
from hornbeam.io.graphs.relational.naming import relation_of
from hornbeam.io.mappings import TableMapping
from hornbeam.io.streams import read_text
from hornbeam.runtime.errors import HornbeamError, did_you_mean, require

_READING = {"separator": str, "encoding": str, "skip_bad_rows": bool, "null": list, "columns": list}
_SHARED = ("table", "file", "attributes", "types", *_READING)
_SETTINGS = {
    "nodes": (*_SHARED, "label", "label_column", "prefix", "key", "foreign_keys"),
    "edges": (*_SHARED, "relation", "relation_column", "subject", "object"),
}
_SHAPES = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table like { name = ... }"}


class _Entry:
    def __init__(self, settings: Any, place: str, known: Collection[str]) -> None:
        require(isinstance(settings, dict), f"{place} must be {_SHAPES[dict]}.")
        self.settings, self.place = settings, place
        for name in settings:
            advice = did_you_mean(name, known) or f" There are: {', '.join(known)}."
            require(name in known, f'{place}: there is no setting "{name}".{advice}')

    def get(self, name: str, shape: type) -> Any:
        value = self.settings.get(name)
        require(value is None or isinstance(value, shape), f"{self.place}: {name} must be {_SHAPES[shape]}.")
        return value

    def names(self, name: str) -> tuple[str, ...]:
        """One text stands for a list of one."""
        value = self.settings.get(name, [])
        names = tuple(value) if isinstance(value, list) else (value,)
        require(
            all(isinstance(item, str) for item in names),
            f"{self.place}: {name} must be text in quotes, or a list of such.",
        )
        return names

    def reading(self) -> dict[str, object]:
        given = {name: shape for name, shape in _READING.items() if name in self.settings}
        return {
            name: self.names(name) if shape is list else self.get(name, shape)
            for name, shape in given.items()
        }


def read_mapping(path: PathLike) -> TableMapping:
    file = check_input(path)
    try:
        settings = tomllib.loads(read_text(file, "utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise HornbeamError(f"{path} is not TOML: {error}. Correct it.") from None
    top = _Entry(settings, str(path), ["database", "folder", *_SETTINGS, *_READING])
    address, folder = top.get("database", str), top.get("folder", str)
    require(address is None or folder is None, f"{path}: give either database or folder.")
    database = None if address is None else located(address)
    database = file.parent / database.expanduser() if isinstance(database, Path) else database
    exported = None if folder is None else table_files([file.parent / Path(folder).expanduser()])
    tables = []
    for section, known in _SETTINGS.items():
        for number, given in enumerate(top.get(section, list) or [], 1):
            entry = _Entry(given, f"{path}, [[{section}]] {number}", known)
            table = entry.get("table", str)
            files = [file.parent / Path(name).expanduser() for name in entry.names("file")]
            require(bool(table) != bool(files), f"{entry.place}: give either file or table.")
            name = table or next(iter(table_files(files, must_exist=False)))
            if table and exported is not None:
                require(
                    table in exported,
                    f'{entry.place}: {folder} has no file for "{table}".{did_you_mean(table, exported)}',
                )
                files, table = exported[name], None
            require(
                not table or database is not None,
                f'{entry.place}: a table needs database = "..." at the top.',
            )
            start = MappedTable(name, table, tuple(map(str, files)), reading=top.reading() | entry.reading())
            tables.append(_table(entry, start, section == "edges"))
    require(bool(tables), f"{path} has no [[nodes]] and no [[edges]]. `hornbeam map` proposes them.")
    _check_targets(tables, str(path))
    return TableMapping(tuple(tables), database, str(path))


def _table(entry: _Entry, start: MappedTable, of_edges: bool) -> MappedTable:
    noun, types = "relation" if of_edges else "label", entry.get("types", dict) or {}
    for column, name in types.items():
        is_known = isinstance(name, str) and name.removesuffix("[]") in TYPES
        require(
            is_known,
            f'{entry.place}: the type of "{column}" must be one of {", ".join(TYPES)}, with [] for a list.',
        )
    ends = ("subject", "object") if of_edges else ()
    require(all(end in entry.settings for end in ends), f"{entry.place}: edges need a subject and an object.")
    keys = enumerate(entry.get("foreign_keys", list) or [], 1)
    return replace(
        start,
        name=entry.get(noun, str) or start.name,
        key=entry.names("key"),
        foreign_keys=tuple(
            _foreign_key(key, f"{entry.place}, foreign key {number}", True) for number, key in keys
        ),
        ends=tuple(_foreign_key(entry.settings[end], f"{entry.place}, {end}", False) for end in ends),
        attributes=entry.names("attributes") if "attributes" in entry.settings else None,
        types=types,
        name_column=entry.get(f"{noun}_column", str),
        prefix=entry.get("prefix", str),
    )


def _foreign_key(given: Any, place: str, has_relation: bool) -> ForeignKey:
    known = ["columns", "to", "references", *(["relation"] if has_relation else [])]
    entry = _Entry({"columns": given} if isinstance(given, str) else given, place, known)
    columns, to = entry.names("columns"), entry.get("to", str)
    require(
        len(columns) == 1 or (bool(columns) and to is not None),
        f"{place}: give its columns, and the label that they refer to.",
    )
    relation = entry.get("relation", str) or (relation_of(columns, to) if has_relation else "")
    return ForeignKey(columns, to, relation, entry.names("references"))


def _check_targets(tables: list[MappedTable], source: str) -> None:
    labels = {table.name: table for table in tables if not table.ends}
    for table in tables:
        for key in (key for key in table.references if key.to is not None):
            place = f'{source}: "{", ".join(key.columns)}" of {table.name} refers to "{key.to}"'
            require(
                key.to in labels,
                f"{place}, which is the label of no [[nodes]].{did_you_mean(str(key.to), labels)}",
            )
            wanted = key.references or labels[str(key.to)].key
            require(
                len(wanted) == len(key.columns),
                f"{place}, whose key is [{', '.join(wanted)}]. Give as many columns.",
            )
