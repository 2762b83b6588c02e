"""Which findings a user asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.rules.syntax import Predicts, Rule, parts_in
from hornbeam.runtime.errors import require

Kind = Literal["edge", "label", "value"]
MIN_SCORE = 0.05


def chosen_kinds(kind: str | Iterable[str] | None) -> frozenset[str]:
    kinds = frozenset([kind] if isinstance(kind, str) else kind or get_args(Kind))
    require(kinds <= set(get_args(Kind)), "`kind=` must be edge, label or value.")
    return kinds


@dataclass(frozen=True)
class Scope:
    top: int
    min_score: float = MIN_SCORE
    kinds: frozenset[str] = chosen_kinds(None)
    constraints: Sequence[Rule] = ()
    helpers: Sequence[Rule] = ()
    """What these deduce counts as known, and must obey the constraints too."""
    left_out: pl.Expr | None = None
    """Whether a row of a facts table is unwanted, whatever its kind."""

    def __post_init__(self) -> None:
        require(self.top >= 1, "`top=` must be at least 1.")
        require(0 <= self.min_score <= 1, "`min_score=` must be from 0 to 1.")
        literals = parts_in(literal for rule in self.constraints for literal in (*rule.head, *rule.body))
        require(
            not any(isinstance(literal, Predicts) for literal in literals),
            "`constraints=` cannot use `predicts`. Leave those rules to `check`.",
        )

    @property
    def is_wanted(self) -> pl.Expr:
        """For a row of a facts table."""
        has_kind = (
            pl.col("kind").replace_strict({EDGE: EDGE, LABEL: LABEL}, default="value").is_in(self.kinds)
        )
        return has_kind if self.left_out is None else has_kind & ~self.left_out
