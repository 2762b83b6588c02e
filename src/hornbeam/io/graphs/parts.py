"""The facts of one table or file, on their way into a graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, PROPERTIES
from hornbeam.graph.origins import Origin
from hornbeam.io.graphs.column_kinds import AttributeColumn
from hornbeam.io.graphs.edge_properties import column_properties
from hornbeam.io.tables.bad_rows import BadRows


class TableFacts(NamedTuple):
    facts: pl.DataFrame
    id_spaces: Mapping[str, str] = {}
    """For `subject` and `object`, the id space that the header names."""
    denied: int = 0
    """How many rows were left out because a column marks them as false."""
    columns: Sequence[AttributeColumn] = ()
    """Edge properties that are not yet in `facts`, since their kinds depend on the graph's other tables."""
    origin: Origin | None = None
    """Its `facts` are filled in last, once the nodes have their final names."""

    @classmethod
    def of(cls, rows: pl.DataFrame, bad: BadRows) -> Self:
        """From clean rows that have their `line`."""
        facts = rows.select(*FACT_COLUMNS, pl.col(f"^{PROPERTIES}$"))
        return cls(facts, origin=Origin(bad.source, bad.unit, pl.DataFrame(), rows["line"]))

    def with_properties(self, kinds: Mapping[str, str]) -> Self:
        """`kinds` is from `property_kinds`. Bad rows are left in the columns' `grid.bad`."""
        if not self.columns:
            return self
        texts = column_properties(list(self.columns), kinds, len(self.facts))
        return self._replace(facts=self.facts.with_columns(texts), columns=())

    def prefixed(self, prefixes: Mapping[str, str]) -> Self:
        """With the prefix of its id space before each id."""
        ends = (
            (prefixes[space] + pl.col(end).cast(pl.String)).cast(pl.Categorical).alias(end)
            for end, space in self.id_spaces.items()
            if prefixes[space]
        )
        return self._replace(facts=self.facts.with_columns(ends), id_spaces={})
