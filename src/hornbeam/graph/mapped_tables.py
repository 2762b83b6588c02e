"""How rows became a graph, which is also the way back from a node, attribute or relation to its cells."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

import polars as pl

KEYLESS = "#"
"""What stands for the key in the name of a row that has none, before a hash of its cells."""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    to: str | None
    """The label of the table that it refers to. With `None`, the cell is a node's whole name."""
    relation: str = ""
    references: tuple[str, ...] = ()
    """The columns of that table, if they are not its key."""


@dataclass(frozen=True)
class MappedTable:
    """A table of nodes, or with `ends` a table of edges. An attribute or property has its column's name."""

    name: str
    """The label of its nodes, or the relation of its edges."""
    table: str | None = None
    """Its name in the database."""
    files: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    ends: tuple[ForeignKey, ...] = ()
    attributes: tuple[str, ...] | None = None
    """By default the columns that have no other use. A graph's notation always lists them."""
    types: Mapping[str, str] = field(default_factory=dict)
    name_column: str | None = None
    """A column of further labels, or of each edge's relation."""
    prefix: str | None = None
    reading: Mapping[str, object] = field(default_factory=dict)
    """Options of `read` that hold for this table."""

    @property
    def node_prefix(self) -> str:
        return f"{self.name}/" if self.prefix is None else self.prefix

    @property
    def references(self) -> tuple[ForeignKey, ...]:
        return self.ends or self.foreign_keys

    @property
    def identifying(self) -> tuple[str, ...]:
        """The columns that say which row a fact came from."""
        return self.key or tuple(dict.fromkeys(column for end in self.ends for column in end.columns))


def key_texts(cells: list[pl.Series]) -> pl.Series:
    """What follows the prefix in each node's name; null if a part is. Parts are joined by `/`."""
    if len(cells) > 1:
        cells = [part.str.replace_many({"%": "%25", "/": "%2F"}) for part in cells]
    return pl.select(
        pl.concat_str([part.alias(str(at)) for at, part in enumerate(cells)], separator="/")
    ).to_series()


def row_of(tables: Iterable[MappedTable], node: str) -> tuple[MappedTable, dict[str, str]] | None:
    """A node's table, and the text of each key column. It is empty for a row without a key."""
    owners = [table for table in tables if not table.ends and node.startswith(table.node_prefix)]
    if not owners:
        return None
    table = max(owners, key=lambda table: len(table.node_prefix))
    text = node.removeprefix(table.node_prefix)
    parts = [text] if len(table.key) == 1 else list(map(unquote, text.split("/")))
    is_keyless = len(parts) != len(table.key) or re.fullmatch(rf"{KEYLESS}[0-9a-f]{{12}}(?:-[0-9]+)?", text)
    return table, {} if is_keyless else dict(zip(table.key, parts, strict=True))
