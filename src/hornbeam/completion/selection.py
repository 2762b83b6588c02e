"""From a ranking to the list that the user gets: above a score, undecided, and within the constraints."""

from collections.abc import Callable, Sequence

import polars as pl

from hornbeam.completion.edges import TRIPLE
from hornbeam.graph import Graph
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.messages import counted, notice

Supply = Callable[[int], pl.DataFrame]
"""Gives the best so many suggestions, or all if there are fewer."""

_MOST_DROPPED = 100_000


def select_suggestions(
    graph: Graph,
    supply: Supply,
    top: int,
    min_score: float,
    decided: pl.DataFrame,
    constraints: Sequence[Rule],
    threads: int | None,
    why_none: str = "",
) -> pl.DataFrame:
    """`why_none` is what to say if the supply has nothing undecided."""
    asked = top * (2 if constraints else 1) + len(decided)
    seen, kept, dropped = decided.select(TRIPLE), None, 0
    while True:
        supplied = supply(asked)
        fresh = supplied.join(seen, TRIPLE, "anti", maintain_order="left")
        offered = fresh.filter(pl.col("score") >= min_score)
        if kept is None and offered.is_empty():
            if len(fresh):
                why_none = f"the best score is {fresh['score'][0]:.3f}, below --min-score {min_score:g}"
            if why_none:
                notice(f"No suggestions: {why_none}.")
            return offered
        if not constraints:
            return offered[:top]
        from hornbeam.completion.consistency import extend_consistently

        kept, more = extend_consistently(
            graph, constraints, offered.clear() if kept is None else kept, offered, top, threads
        )
        seen, dropped = pl.concat([seen, offered.select(TRIPLE)]), dropped + more
        if len(kept) == top or len(supplied) < asked or len(offered) < len(fresh):
            break
        if dropped > _MOST_DROPPED:
            notice(
                f"Looked no further than the best {asked:,} candidates, since so few obey the constraints."
            )
            break
        asked *= 4
    if dropped:
        notice(f"Dropped {counted(dropped, 'suggestion')} that would break a constraint.")
    return kept
