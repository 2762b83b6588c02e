"""From a ranking to the list that the user gets: above a score, undecided, and within the constraints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.rules.syntax import Predicts, Rule
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice

Supply = Callable[[int], pl.DataFrame]
"""Gives the best so many suggestions, or all if there are fewer."""

_MOST_DROPPED = 100_000


@dataclass(frozen=True)
class Selection:
    top: int
    min_score: float = 0.0
    constraints: Sequence[Rule] = ()

    def __post_init__(self) -> None:
        require(self.top >= 1, "`top=` must be at least 1.")
        require(0 <= self.min_score <= 1, "`min_score=` must be from 0 to 1.")
        literals = (literal for rule in self.constraints for literal in (*rule.head, *rule.body))
        require(
            not any(isinstance(literal, Predicts) for literal in literals),
            "`constraints=` cannot use `predicts`. Leave those rules to `check`.",
        )

    def pick(
        self, supply: Supply, graph: Graph, decided: pl.DataFrame, threads: int | None, why_none: str = ""
    ) -> pl.DataFrame:
        """`why_none` is what to say if the supply has nothing undecided."""
        asked = self.top * (2 if self.constraints else 1) + len(decided)
        seen, kept, dropped = decided.select(TRIPLE), None, 0
        while True:
            supplied = supply(asked)
            fresh = supplied.join(seen, TRIPLE, "anti", maintain_order="left")
            offered = fresh.filter(pl.col("score") >= self.min_score)
            if kept is None and offered.is_empty():
                if len(fresh):
                    best = fresh["score"][0]
                    why_none = f"the best score is {best:.3f}, below `min_score={self.min_score:g}`"
                if why_none:
                    notice(f"No suggestions: {why_none}.")
                return offered
            if not self.constraints:
                return offered[: self.top]
            from hornbeam.completion.consistency import extend_consistently

            kept = offered.clear() if kept is None else kept
            kept, more = extend_consistently(graph, self.constraints, kept, offered, self.top, threads)
            seen, dropped = pl.concat([seen, offered.select(TRIPLE)]), dropped + more
            if len(kept) == self.top or len(supplied) < asked or len(offered) < len(fresh):
                break
            if dropped > _MOST_DROPPED:
                notice(f"Looked no further than the best {asked:,} candidates: too few obey the constraints.")
                break
            asked *= 4
        if dropped:
            notice(f"Dropped {counted(dropped, 'suggestion')} that would break a constraint.")
        return kept
