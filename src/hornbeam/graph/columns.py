"""The columns of a facts table, and their reserved values."""

from collections.abc import Iterable

import polars as pl

FACT_COLUMNS = ("subject", "relation", "object", "kind")
TRIPLE = list(FACT_COLUMNS[:3])
EDGE, LABEL, NODE = "edge", "label", "node"
LABEL_RELATION = "type"
NO_FACTS = pl.DataFrame(schema=dict.fromkeys(FACT_COLUMNS, pl.String))
NO_TRIPLES = NO_FACTS[TRIPLE]
PROPERTIES = "properties"
"""A fifth column, present only if some edge has properties. `graph.edge_properties` describes its texts."""
NO_EDGE_PROPERTIES = pl.DataFrame(schema=dict.fromkeys([*TRIPLE, PROPERTIES], pl.String))


def fact_rows(subjects: pl.Series, *rest: pl.Series | str) -> pl.DataFrame:
    """Rows of a facts table, from its four columns. A string fills its whole column."""
    columns = (
        pl.lit(column, pl.String).alias(name) for name, column in zip(FACT_COLUMNS[1:], rest, strict=True)
    )
    return subjects.to_frame(FACT_COLUMNS[0]).with_columns(columns)


def with_kinds(facts: pl.DataFrame) -> pl.DataFrame:
    """A table without the column `kind` holds edges."""
    return facts if "kind" in facts.columns else facts.with_columns(kind=pl.lit(EDGE))


def concat_facts(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Facts tables as one, which has the column `properties` only if some row fills it."""
    parts = [part.cast({PROPERTIES: pl.String}) if PROPERTIES in part.columns else part for part in tables]
    facts = pl.concat(parts, how="diagonal")
    is_unused = PROPERTIES in facts.columns and facts[PROPERTIES].null_count() == len(facts)
    return facts.drop(PROPERTIES) if is_unused else facts
