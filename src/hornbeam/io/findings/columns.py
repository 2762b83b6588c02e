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
FINDINGS = [*FACT_COLUMNS, "score", "reason", ACTION, REPLACES, REPLACEMENT, DECISION, ID]
"""Any finding, as `audit` and the report write it. `replaces` is the end that the replacement is for."""
DUPLICATES = [*FACT_COLUMNS, "score", "reason", ACTION, REPLACEMENT, DECISION, ID]
"""What `duplicates` writes."""
OF_VIOLATIONS = ["score", "reason", REPLACEMENT, DECISION, ID]
"""What ends the table of `check`, after the fact to blame and its `action`."""
VIOLATION = " violation"
"""The hash of a violation's rule and nodes, which ends its id. Headings are trimmed, so none can clash."""
NAMES_NO_FACT = pl.col(VIOLATION).is_not_null() & (pl.col("relation").fill_null("").str.strip_chars() == "")
ADDS, MERGES = pl.col(ACTION) == ADD, pl.col(ACTION) == MERGE
ENDS = pl.min_horizontal("subject", "object"), pl.max_horizontal("subject", "object")
PAIR = pl.concat_str(*ENDS, "relation", "kind", separator="\0")
"""What a merge is about, whichever of the two would stay."""
IDENTITY = pl.coalesce(
    VIOLATION, pl.when(MERGES).then(PAIR), pl.concat_str(*FACT_COLUMNS, ADDS, separator="\0")
).alias("identity")
"""What makes two rows one finding, whatever they offer as its remedy."""
SCORE = pl.col("score").str.replace(",", ".").cast(pl.Float64, strict=False)
"""The score of a row that was read back."""
NO_TEXT = pl.lit(None, pl.String)
