"""Facts from a format that lists its nodes and edges one at a time."""

from collections.abc import Iterable

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE
from hornbeam.graph.values import Value
from hornbeam.io.graphs.cleaning import clean_rows
from hornbeam.io.graphs.edge_properties import Property, listed_properties
from hornbeam.io.graphs.parts import TableFacts
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.messages import counted, notice

RELATION_KEYS = ("relation", "predicate", "type", "label")
NamedValues = Iterable[tuple[str, Value]]
_SCHEMA = {"line": pl.UInt32} | dict.fromkeys(FACT_COLUMNS, pl.String)


class Elements:
    def __init__(self, bad: BadRows, default_relation: str | None) -> None:
        self.bad, self._default, self._unnamed = bad, default_relation, 0
        self._rows: list[tuple[int, str | None, str, str | None, str]] = []
        self._properties: list[Property] = []

    def node(self, line: int, name: str | None, labels: Iterable[str], values: NamedValues) -> None:
        self._rows.append((line, name, "", "", NODE))
        self._rows += [(line, name, LABEL_RELATION, label, LABEL) for label in labels]
        self._rows += [(line, name, attribute, text, kind) for attribute, (kind, text) in values]

    def edge(
        self,
        line: int,
        ends: tuple[str | None, str | None],
        relation: str | None,
        values: NamedValues,
        both_ways: bool = False,
    ) -> None:
        self._unnamed += relation is None
        relation, values = (self._default or EDGE) if relation is None else relation, list(values)
        for subject, target in dict.fromkeys([ends, ends[::-1]] if both_ways else [ends]):
            self._properties += [(len(self._rows), name, *value) for name, value in values]
            self._rows.append((line, subject, relation, target, EDGE))

    def facts(self) -> TableFacts:
        """Bad rows are left in `bad`."""
        if self._unnamed and self._default is None:
            edges = counted(self._unnamed, "edge")
            notice(f'{self.bad.source}: the relation is "{EDGE}" for {edges} without one.')
        rows = pl.DataFrame(self._rows, _SCHEMA, orient="row")
        rows = rows.with_columns(listed_properties(self._properties, rows["line"], self.bad))
        return TableFacts.of(clean_rows(rows, self.bad), self.bad)
