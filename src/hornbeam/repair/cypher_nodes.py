"""Names and values in Cypher, and how a patch finds a node."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.graph.mapped_tables import row_of
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value, parse_number
from hornbeam.repair.changes import SMALL_INTEGER, NodeFacts
from hornbeam.runtime.errors import require

DEFAULT_ID = "id"
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def cypher_name(name: str) -> str:
    """Neo4j decodes a Unicode escape even between backticks, where it could stand for a backtick."""
    require(
        "\\u" not in name, f'Cypher has no safe way to write the name "{name[:80]}". Write a graph instead.'
    )
    return "`" + name.replace("`", "``") + "`"


def cypher_value(value: Value) -> str:
    if value.kind != TEXT:
        return value.text
    text = re.sub(r"[\\'\x00-\x1f]", lambda k: _ESCAPES.get(k[0], f"\\u{ord(k[0]):04X}"), value.text)
    # No parser can then take the backslash of a text for the start of a Unicode escape.
    return re.sub(r"\\\\(u?)|\\.", lambda k: "\\\\' + 'u" if k[1] else k[0], f"'{text}'")


def is_storable(values: Sequence[Value]) -> bool:
    """Whether one property can hold them: a list has one type, and a number 64 bits."""
    kinds = {value.kind for value in values}
    numbers = (parse_number(value.text) for value in values if value.kind == NUMBER)
    fit = all(isinstance(k, float) or (isinstance(k, int) and abs(k) < 2**63) for k in numbers)
    return fit and len(kinds) <= 1 and kinds <= {TEXT, NUMBER, BOOLEAN}


class NodeKey(NamedTuple):
    label: str | None
    properties: tuple[tuple[str, Value], ...]
    """Empty if nothing finds the node."""

    def __str__(self) -> str:
        properties = ", ".join(f"{name}: {cypher_value(value)}" for name, value in self.properties)
        return f"(n{'' if self.label is None else ':' + self.label} {{{properties}}})"


class NodeKeys:
    """A node is found by its commonest label, which is the likeliest to have an index, and by properties."""

    def __init__(self, graph: Graph, facts: pl.DataFrame, given: Collection[str]) -> None:
        self._graph, self._given = graph, list(given)
        self._sizes = Counter(dict(facts.filter(kind=LABEL)["object"].value_counts().iter_rows()))
        prefixes = [prefix for prefix in graph.notation.id_spaces.values() if prefix]
        self._prefix = re.compile("|".join(map(re.escape, sorted(prefixes, key=len, reverse=True))))
        values = facts.remove(pl.col("kind").is_in([EDGE, LABEL]))
        bare = pl.col("subject").str.replace(f"^(?:{'|'.join(map(pl.escape_regex, prefixes))})", "")
        mirrors = values.filter((bare == pl.col("object")).all().over("relation"))["relation"]
        self._mirrors = sorted(mirrors.unique()) if graph.notation.id_spaces else []
        """The attributes that Neo4j's loader made of columns such as `code:ID`."""
        names = pl.col("relation").is_in([*self._given, DEFAULT_ID])
        labels = facts.filter(kind=LABEL).select("subject", label="object")
        holders = values.filter(names).join(labels, "subject", "left")
        self._counts = Counter(holders.select("label", "relation", "kind", "object").iter_rows())
        self._counts.update((None, *row[1:]) for row in list(self._counts.elements()) if row[0] is not None)
        self._integers: dict[tuple[str, str], bool] = {}

    def of(self, node: str, facts: NodeFacts) -> NodeKey:
        label = min(facts.labels, key=lambda name: (-self._sizes[name], name), default=None)
        row = None if self._given else row_of(self._graph.notation.tables, node)
        if row is not None:
            table, parts = row
            kinds = (NUMBER if self._holds_integers(table.node_prefix, name) else TEXT for name in parts)
            return NodeKey(label, tuple(zip(parts, map(Value, kinds, parts.values()), strict=True)))
        names = self._given or [*self._mirrors, DEFAULT_ID]
        for name in names:
            if values := facts.values.get(name):
                is_unique = len(values) == 1 and self._counts[label, name, *values[0]] <= 1
                return NodeKey(label, ((name, values[0]),) if is_unique and is_storable(values) else ())
        if self._given and names[-1] in self._graph.attributes:
            return NodeKey(label, ())
        found = self._prefix.match(node)
        return NodeKey(label, ((names[-1], Value(TEXT, node[found.end() if found else 0 :])),))

    def _holds_integers(self, prefix: str, column: str) -> bool:
        if (prefix, column) not in self._integers:
            nodes, tables = self._graph.nodes.series, self._graph.notation.tables
            rows = filter(
                None, (row_of(tables, node) for node in nodes.filter(nodes.str.starts_with(prefix)))
            )
            parts = (parts.get(column, "0") for _, parts in rows)
            self._integers[prefix, column] = all(re.fullmatch(SMALL_INTEGER, k) for k in parts)
        return self._integers[prefix, column]
