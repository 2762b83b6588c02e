"""How many findings are new since the files of decisions, and how many have gone."""

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.io.findings.columns import ADDS, ID, IDENTITY, MERGES, RELATION, VIOLATION
from hornbeam.io.findings.ids import restored_names, violation_in
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.messages import notice

# Which command a row came from. A file may hold the findings of several.
OF_CHECK = pl.col(VIOLATION).is_not_null()
OF_COMPLETE, OF_AUDIT = ~OF_CHECK & ADDS, ~OF_CHECK & ~ADDS & ~MERGES


def of_duplicates(relations: bool) -> pl.Expr:
    return MERGES & ((pl.col("kind") == RELATION) == relations)


def notice_turnover(review: Review, found: pl.DataFrame, is_own: pl.Expr) -> None:
    """A finding has gone if it was left undecided, and is no longer listed."""
    if not review.files:
        return
    earlier = pl.concat(
        restored_names(file.undecided, review.original, BadRows(file.source)).filter(is_own).select(IDENTITY)
        for file in review.files
    ).unique()
    for file in review.files:
        earlier = earlier.join(file.rows.select(IDENTITY), "identity", "anti")
    if VIOLATION in found.columns:
        now = found.select(identity=VIOLATION)
    else:
        now = found.with_columns(violation_in(pl.col(ID))).select(IDENTITY)
    new, gone = len(now.join(earlier, "identity", "anti")), len(earlier.join(now, "identity", "anti"))
    notice(f"Since the earlier findings: {new:,} new, {gone:,} gone, and {len(now) - new:,} still open.")
