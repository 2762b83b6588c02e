"""How values compare, as integers that the matcher can read."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.datatypes import DATES, DURATIONS, FLOATS
from hornbeam.graph.times import ANY_DAY, duration_seconds, moments
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, UNKNOWN, XSD
from hornbeam.runtime.arrays import Flags, Ints, run_starts

# Columns of an ordering. Each is -1 where a value has none.
SCALE, PLACE, INSTANT = range(3)

_KIND, _TEXT = pl.col("kind"), pl.col("text")
_DURATION, _TIME = XSD + "duration", XSD + "time"


def _is_typed(*names: str) -> pl.Expr:
    return _KIND.is_in([XSD + name for name in names])


_SCALE = (
    pl.when(_is_typed(*FLOATS) & _TEXT.str.contains(r"^[+-]?INF$"))
    .then(pl.lit(NUMBER))
    .when(_is_typed(*DURATIONS))
    .then(pl.lit(_DURATION))
    .otherwise(_KIND)
)
_MAY_BE_DATED = _is_typed(*DATES) | ((_KIND == TEXT) & _TEXT.str.contains(r"^-?[0-9]{4,}-[0-9]{2}-[0-9]{2}"))
# Valid literals of these types became numbers or booleans, so the rest are ill-typed and have no order.
_ILL_TYPED = _KIND.str.contains(
    rf"^{XSD}(?i:.*integer|(?:unsigned)?(?:long|int|short|byte)|decimal|double|float|gYear|{BOOLEAN})$"
)
SORTS_BY_TEXT = ~(_MAY_BE_DATED | _KIND.is_in([NUMBER, UNKNOWN]) | _KIND.str.starts_with(XSD))
"""For rows `kind text`: the values whose scale is their kind, and whose order is only that of their text."""


def order_values(values: pl.DataFrame) -> Ints:
    """A row (scale, place, instant) for each canonical `kind text`.

    A scale is a class of comparable values, a place is a rank within it, and an instant is a rank in time.
    Two values with instants are ordered by them, whatever their kinds and zones. Any other two are ordered
    by their places, if they are on one scale. An unknown value is on none.
    """
    ordering = np.full((len(values), 3), -1, np.int32)
    scales, texts = values.select(_SCALE).to_series(), values["text"]

    def rank(column: int, rows: pl.Series, keys: pl.Series) -> None:
        ordering[rows.to_numpy(), column] = keys.rank("dense").cast(pl.Int32).fill_null(-1).to_numpy()

    def where(condition: pl.Expr) -> pl.Series:
        return values.select(condition).to_series().arg_true()

    rank(SCALE, rows := where(_KIND != UNKNOWN), scales.gather(rows))
    is_textual = ~(_ILL_TYPED | _is_typed(*DATES, *DURATIONS, "time") | _KIND.is_in([NUMBER, UNKNOWN]))
    rank(PLACE, rows := where(is_textual), texts.gather(rows))
    if len(rows := (scales == NUMBER).arg_true()):
        ordering[rows.to_numpy(), PLACE] = _number_places(texts.gather(rows))
    if len(rows := where(_MAY_BE_DATED)):
        rank(INSTANT, rows, _instants(texts.gather(rows).str.strip_chars()))
    if len(rows := (scales == _TIME).arg_true()):
        rank(PLACE, rows, _instants(ANY_DAY + texts.gather(rows).str.strip_chars()))
    if len(rows := (scales == _DURATION).arg_true()):
        rank(PLACE, rows, duration_seconds(texts.gather(rows).str.strip_chars()))
    return ordering


def _instants(texts: pl.Series) -> pl.Series:
    is_date = pl.col("seconds").is_not_null()
    return moments(texts).select(pl.when(is_date).then(pl.struct("seconds", "fraction").rank("dense")))[:, 0]


def _number_places(texts: pl.Series) -> Ints:
    floats = texts.cast(pl.Float64).to_numpy()
    order = np.argsort(floats)
    is_first = run_starts(floats[order])
    # Only numbers that round to one float need exact arithmetic.
    if len(places := np.flatnonzero(~(is_first & np.append(is_first[1:], True)))):
        exact = np.array([Decimal(text) for text in texts.gather(order[places])], object)
        by_size = np.argsort(exact, kind="stable")
        order[places], is_first[places] = order[places][by_size], run_starts(exact[by_size])
    ranks = np.empty(len(texts), np.int32)
    ranks[order] = np.cumsum(is_first)
    return ranks


def can_compare(left: Ints, right: Ints, needs_order: bool) -> Flags:
    """For rows of an ordering: whether `<` has an answer, or without `needs_order`, whether `!=` has."""
    is_shared = np.minimum(left, right) >= 0
    on_one_scale = is_shared[..., SCALE] & (left[..., SCALE] == right[..., SCALE])
    comparable: Flags = is_shared[..., INSTANT] | on_one_scale & (is_shared[..., PLACE] | (not needs_order))
    return comparable


ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
