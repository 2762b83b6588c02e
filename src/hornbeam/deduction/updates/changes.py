"""What an update changed, from tables of names."""

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS
from hornbeam.graph.values import UNKNOWN
from hornbeam.runtime.messages import counted, notice

NO_CHANGES = NO_FACTS.with_columns(change=pl.lit(""))
CHANGES = pl.Series("change", ["added", "removed"])


def changes_between(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    named = zip(CHANGES, (without(after, before), without(before, after)), strict=True)
    return pl.concat(rows.with_columns(change=pl.lit(word)) for word, rows in named).sort(FACT_COLUMNS)


def without(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return table.join(other, FACT_COLUMNS, "anti")


def unnumbered(facts: pl.DataFrame) -> pl.DataFrame:
    """Write each unknown value as `#`, since two chases number them differently."""
    return facts.with_columns(object=pl.when(kind=UNKNOWN).then(pl.lit("#")).otherwise("object"))


def notice_absent(count: int) -> None:
    if count:
        notice(f"Ignored {counted(count, 'fact')} to remove that the graph does not store.")
