"""The table of duplicates."""

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.scope import Scope
from hornbeam.graph.columns import EDGE
from hornbeam.io.findings.columns import (
    ACTION,
    DECISION,
    DUPLICATES,
    MERGE,
    NO_TEXT,
    PAIR,
    RELATION,
    REPLACEMENT,
    SAME_AS,
)
from hornbeam.io.findings.ids import with_ids


def find_duplicates(review: Review, scope: Scope, relations: bool) -> pl.DataFrame:
    """The names that differ only in case and punctuation."""
    names = (review.graph.relations if relations else review.graph.nodes).series.to_frame("subject")
    plain = pl.col("subject").str.to_lowercase().str.replace_all(r"[\W_]", "")
    table = names.with_columns(object=pl.col("subject").first().over(plain))
    table = table.filter(pl.col("subject") != pl.col("object")).with_columns(
        relation=pl.lit(SAME_AS),
        kind=pl.lit(RELATION if relations else EDGE),
        score=0.9,
        reason=pl.lit("The names differ only in case and punctuation."),
        **{ACTION: pl.lit(MERGE), REPLACEMENT: NO_TEXT, DECISION: NO_TEXT},
    )
    table = table.join(review.merges, PAIR, "anti", maintain_order="left")
    return with_ids(table.filter(pl.col("score") >= scope.min_score).head(scope.top))[DUPLICATES]
