"""The columns that the tables for review share."""

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS

DECISION, ID, ACTION, REPLACEMENT, REPLACES = "decision", "id", "action", "replacement", "replaces"
ADD, REMOVE, REPLACE, MERGE = "add", "remove", "replace", "merge"
SAME_AS, INVERSE_OF = "sameAs", "inverseOf"
GROUPED = 0.5
"""The pairs with this score or more, joined up, are the groups to merge."""
RELATION = "relation"
"""The `kind` of a row that merges two relations. One that merges two nodes is an edge."""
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
DUPLICATES = [*FACT_COLUMNS, "score", "reason", ACTION, REPLACEMENT, DECISION, ID]
"""What `duplicates` writes."""
ADDS, MERGES = pl.col(ACTION) == ADD, pl.col(ACTION) == MERGE
ENDS = pl.min_horizontal("subject", "object"), pl.max_horizontal("subject", "object")
PAIR = pl.concat_str(*ENDS, "relation", "kind", separator="\0")
"""What a merge is about, whichever of the two would stay."""
NO_TEXT = pl.lit(None, pl.String)
