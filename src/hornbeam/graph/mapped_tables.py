"""How rows became a graph, which is also the way back from a node, attribute or relation to its cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from urllib.parse import unquote

import polars as pl

_ESCAPES = {"%": "%25", "/": "%2F"}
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
    unique: tuple[tuple[str, ...], ...] = ()
    """In a graph's notation, the sets of columns that its database keeps unique."""
    database: object = field(default=None, compare=False)
    """In a graph's notation, the path or URL of its database."""

    def __getstate__(self) -> dict[str, object]:
        """A URL may hold a password, which stays in this process."""
        return vars(self) | {"database": None}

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

    @property
    def has_one_row_an_edge(self) -> bool:
        """Whether it is a table of edges that cannot hold parallel ones."""
        columns = {*self.identifying, *filter(None, [self.name_column])}
        return bool(self.ends) and any(set(unique) == columns for unique in self.unique)


def node_prefixes(tables: Iterable[MappedTable], nodes: pl.Expr) -> pl.Expr:
    """The `node_prefix` of each node's table, or an empty text."""
    prefixes = sorted({table.node_prefix for table in tables if not table.ends}, key=len, reverse=True)
    found = (pl.when(nodes.str.starts_with(prefix)).then(pl.lit(prefix)) for prefix in prefixes)
    return pl.coalesce(*found, nodes.str.head(0))


def keyless_text(values: str | None, references: Iterable[str | None]) -> str:
    """What follows the prefix of a row without a key, from its packed values and its foreign keys' texts.

    Further rows with the same cells add `-2`, `-3` and so on.
    """
    return KEYLESS + blake2b(repr((values, *references)).encode(), digest_size=6).hexdigest()


def keyless_stem(node: str) -> str:
    """The name of a row without a key, less the number that tells it from its twins."""
    return re.sub(r"-[0-9]+$", "", node)


def key_texts(cells: list[pl.Series]) -> pl.Series:
    """What follows the prefix in each node's name; null if a part is. Parts are joined by `/`."""
    if len(cells) > 1:
        cells = [part.str.replace_many(_ESCAPES) for part in cells]
    return pl.select(
        pl.concat_str([part.alias(str(at)) for at, part in enumerate(cells)], separator="/")
    ).to_series()


def key_text(parts: Sequence[str | None]) -> str:
    """`key_texts` for one row."""
    escapes = str.maketrans(_ESCAPES if len(parts) > 1 else {})
    return "/".join(str(part).translate(escapes) for part in parts)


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
