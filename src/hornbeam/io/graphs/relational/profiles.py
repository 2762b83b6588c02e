"""What the search for keys asks about columns. Each answer is computed once."""

import math
import re
from collections.abc import Mapping
from functools import cache

import polars as pl

from hornbeam.io.graphs.relational.cells import TableCells
from hornbeam.io.graphs.relational.naming import ColumnStem, column_stem, words_of

_SAMPLE = 1000
INTEGER, FRACTION, DATE = r"^-?[0-9]{1,18}$", r"^-?[0-9]*[.,][0-9]+$", r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"


class Profiles:
    def __init__(self, tables: Mapping[str, list[TableCells]]) -> None:
        self._tables = tables
        self.columns = {
            table: [
                name
                for name, at in parts[0].positions.items()
                if not any(p.grid.holds_lists(at) for p in parts)
            ]
            for table, parts in tables.items()
        }
        self.texts, self.distinct, self.stem = cache(self._texts), cache(self._distinct), cache(self._stem)
        self.share_like = cache(self._share_like)

    def _texts(self, table: str, *columns: str) -> pl.Series:
        return pl.concat(part.keys(columns) for part in self._tables[table])

    def _distinct(self, table: str, *columns: str) -> pl.Series:
        return self.texts(table, *columns).drop_nulls().unique(maintain_order=True)

    def _stem(self, table: str, column: str) -> ColumnStem:
        """Without a short first word that all the table's columns share, as in `l_orderkey`."""
        names = self.columns[table]
        is_shared = len(names) > 2 and len({tuple(words_of(name)[:1]) for name in names}) == 1
        return column_stem(re.sub(r"^[A-Za-z]{1,3}_", "", column) if is_shared else column)

    def _share_like(self, table: str, column: str, pattern: str) -> float:
        """The share of a column's first values that match."""
        sample = self.distinct(table, column).head(_SAMPLE)
        return int(sample.str.contains(pattern).sum()) / max(len(sample), 1)

    def uniqueness(self, table: str, *columns: str) -> float:
        rows = len(self.texts(table, *columns))
        return len(self.distinct(table, *columns)) / rows if rows else 1


def share_among(values: pl.Series, keys: pl.Series) -> float:
    """NaN if there are no values."""
    if values.is_empty():
        return math.nan
    return int(keys.is_in(values.implode()).sum()) / len(values)
