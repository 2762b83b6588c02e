"""Where facts were read: their file or table, and their row."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from hornbeam.graph.columns import TRIPLE


class Origin(NamedTuple):
    source: str
    unit: str
    """What the source calls a row, such as `line`."""
    facts: pl.DataFrame
    """As they were written. The columns share their memory with the table that was indexed."""
    lines: pl.Series | None
    """Each fact's row from 1, if the format has rows."""
    keys: pl.DataFrame | None = None
    """The key columns of a database's table, by row. They name a row there, which has no number."""

    def places(self, positions: pl.Series) -> pl.Series:
        """Such as `orders.csv, line 12`, for the facts at these positions."""
        if self.lines is None:
            return pl.repeat(self.source, len(positions), eager=True)
        lines = self.lines.gather(positions)
        if self.keys is None:
            return f"{self.source}, {self.unit} " + lines.cast(pl.String)
        cells = (
            pl.lit(f"{name} = ") + pl.nth(at).fill_null("null") for at, name in enumerate(self.keys.columns)
        )
        return (
            self.keys[lines - 1]
            .select(pl.concat_str(pl.lit(self.source), *cells, separator=", "))
            .to_series()
        )


def rows_about(origins: Iterable[Origin], subjects: pl.Series) -> pl.DataFrame:
    """`subject relation object kind place` for each fact of these nodes, in the order of reading."""
    parts = [pl.DataFrame(schema=dict.fromkeys([*TRIPLE, "kind", "place"], pl.String))]
    wanted = subjects.drop_nulls().unique().implode()
    for origin in origins:
        if len(positions := origin.facts["subject"].is_in(wanted).arg_true()):
            facts = origin.facts[positions].cast(pl.String)
            parts.append(facts.with_columns(place=origin.places(positions)))
    return pl.concat(parts)
