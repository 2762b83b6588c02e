"""From a ranking to the list that the user gets: above a score, undecided, and within the constraints."""

from collections.abc import Callable

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.scope import Scope
from hornbeam.completion.screening import screened
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.runtime.messages import counted, notice

Supply = Callable[[int], pl.DataFrame]
"""Gives the best so many suggestions, or all if there are fewer."""

_MOST_DROPPED = 100_000


def pick(
    supply: Supply, scope: Scope, review: Review, threads: int | None, why_none: str = ""
) -> pl.DataFrame:
    """`why_none` is what to say if the supply has nothing undecided."""
    supply = screened(supply, review.graph, scope, threads)
    asked = scope.top * (2 if scope.constraints else 1) + len(review.decided)
    seen, kept, dropped = review.decided.select(FACT_COLUMNS), None, 0
    while True:
        supplied = supply(asked)
        fresh = supplied.join(seen, FACT_COLUMNS, "anti", maintain_order="left")
        offered = fresh.filter(pl.col("score") >= scope.min_score)
        if kept is None and offered.is_empty():
            if len(fresh):
                why_none = f"the best score is {fresh['score'][0]:.3f}, below `min_score={scope.min_score:g}`"
            if why_none:
                notice(f"No suggestions: {why_none}.")
            return offered
        if not scope.constraints:
            return offered[: scope.top]
        from hornbeam.completion.consistency import extend_consistently

        kept = offered.clear() if kept is None else kept
        kept, more = extend_consistently(
            review.graph, scope.constraints, kept, offered, scope.top, threads, scope.helpers
        )
        seen, dropped = pl.concat([seen, offered.select(FACT_COLUMNS)]), dropped + more
        if len(kept) == scope.top or len(supplied) < asked or len(offered) < len(fresh):
            break
        if dropped > _MOST_DROPPED:
            notice(f"Looked no further than the best {asked:,} candidates: too few obey the constraints.")
            break
        asked *= 4
    if dropped:
        notice(f"Dropped {counted(dropped, 'suggestion')} that would break a constraint.")
    return kept
