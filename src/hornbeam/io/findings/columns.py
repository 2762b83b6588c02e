"""The columns that the tables for review share."""

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS

DECISION, ID, ACTION, REPLACEMENT, REPLACES = "decision", "id", "action", "replacement", "replaces"
ADD, REMOVE, REPLACE = "add", "remove", "replace"
SUGGESTIONS = [
    "subject",
    "relation",
    "object",
    "score",
    "reason",
    "rule",
    DECISION,
    ID,
    "kind",
    ACTION,
    REPLACEMENT,
]
"""What `complete` writes."""
SUSPECTS = [*FACT_COLUMNS, "score", "reason", ACTION, REPLACES, REPLACEMENT, DECISION, ID]
"""What `audit` writes. `replaces` is the end that the replacement is for."""
ADDS = pl.col(ACTION) == ADD
NO_TEXT = pl.lit(None, pl.String)
