"""The mapping file, which says how tables become a graph."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.graph.mapped_tables import ForeignKey, MappedTable
from hornbeam.io.addresses import DatabaseUrl
from hornbeam.io.files import PathLike, check_output
from hornbeam.io.streams import output_stream
from hornbeam.runtime.errors import require

MAPPING_ENDINGS = (".toml",)


@dataclass(frozen=True, eq=False, repr=False)
class TableMapping:
    """What `hornbeam.map` proposes. `read` takes it, and printing it gives the text of its file."""

    tables: tuple[MappedTable, ...]
    database: Path | DatabaseUrl | None = None
    source: str = "the mapping"
    """What messages call it."""
    remarks: Mapping[str, list[str]] = field(default_factory=dict)
    """By `source_of` a table, the comments above it."""
    foreign_keys: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`table columns to relation rows null dangling`, as they were when the mapping was proposed."""

    @property
    def files(self) -> list[Path]:
        own = [self.database] if isinstance(self.database, Path) else []
        return [*own, *(Path(file) for table in self.tables for file in table.files)]

    def write(self, path: PathLike, *, force: bool = False) -> None:
        """Write a `.toml` file, whose paths are relative to its folder. `force` replaces another mapping."""
        check_output(path, MAPPING_ENDINGS)
        file = Path(path).expanduser()
        data = self._text(file.resolve().parent).encode()
        is_free = force or not file.exists() or file.read_bytes() in (b"", data)
        require(
            is_free,
            f"{path} holds another mapping, perhaps edited. Write to another file, or pass `force=True`.",
        )
        with output_stream(path) as stream:
            stream.write(data)

    def __repr__(self) -> str:
        return self._text(Path.cwd())

    def _text(self, folder: Path) -> str:
        def relative(path: PathLike) -> str:
            whole = Path(path).resolve()
            is_near = len(Path(os.path.commonpath([whole, folder])).parts) > 1
            return Path(os.path.relpath(whole, folder) if is_near else whole).as_posix()

        database = relative(self.database) if isinstance(self.database, Path) else self.database
        blocks = [] if database is None else [f"database = {_toml(str(database))}"]
        for table in self.tables:
            blocks.append("\n".join(self._lines(table, list(map(relative, table.files)))))
        return "\n\n".join(blocks) + "\n"

    def _lines(self, table: MappedTable, files: list[str]) -> Iterator[str]:
        yield from (f"# {' '.join(remark.split())}" for remark in self.remarks.get(source_of(table), ()))
        yield "[[edges]]" if table.ends else "[[nodes]]"
        noun = "relation" if table.ends else "label"
        settings = {"table": table.table, "file": _one_or_all(files), **table.reading, noun: table.name}
        settings |= {
            f"{noun}_column": table.name_column,
            "prefix": table.prefix,
            "key": _one_or_all(table.key),
        }
        settings |= dict(zip(("subject", "object"), map(_reference, table.ends), strict=False))
        yield from (f"{name} = {_toml(value)}" for name, value in settings.items() if value is not None)
        if table.foreign_keys:
            yield from (
                "foreign_keys = [",
                *(f"    {_toml(_reference(key))}," for key in table.foreign_keys),
                "]",
            )
        if table.attributes is not None:
            yield f"attributes = {_toml(table.attributes)}"
        if table.types:
            yield f"types = {_toml(table.types)}"


def source_of(table: MappedTable) -> str:
    return table.table or table.files[0]


def _one_or_all(names: Collection[str]) -> Any:
    return list(names) if len(names) > 1 else next(iter(names), None)


def _reference(key: ForeignKey) -> dict[str, Any]:
    parts = {"columns": _one_or_all(key.columns), "to": key.to, "references": _one_or_all(key.references)}
    return {name: part for name, part in (parts | {"relation": key.relation}).items() if part}


def _toml(value: Any) -> str:
    """JSON's strings and booleans are TOML's too."""
    if isinstance(value, Mapping):
        keys = (key if key.isascii() and key.isidentifier() else _toml(key) for key in value)
        return (
            "{ "
            + ", ".join(f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True))
            + " }"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
