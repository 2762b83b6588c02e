"""Exact arithmetic on columns of fractions, in int64 or, where that could overflow, Python's integers."""

import math
import sys
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.values import number_text
from hornbeam.runtime.arrays import Flags, Floats

_Array = NDArray[Any]
_EXACT_IN_A_FLOAT = 2**53
_LARGEST = int(sys.float_info.max)
_MOST_PLACES = 300


class Numbers(NamedTuple):
    """Fractions in lowest terms. 0 / 0 stands for a result that has no value.

    What `sqrt` and the like give is inexact: `top` then holds floats, and `bottom` is 1 or 0.
    """

    top: _Array
    bottom: _Array

    @property
    def is_exact(self) -> bool:
        return self.top.dtype != np.float64

    @property
    def are_defined(self) -> Flags:
        return np.not_equal(self.bottom, 0)

    def take(self, rows: _Array) -> "Numbers":
        return Numbers(self.top.take(rows), self.bottom.take(rows))

    def floats(self) -> Floats:
        """The nearest float of each, or NaN."""
        nearest = (self.top / np.maximum(self.bottom, 1)).astype(np.float64, copy=False)
        return np.where(self.are_defined, nearest, np.nan)


def whole_numbers(values: _Array) -> Numbers:
    return fractions(values.astype(np.int64), np.ones(len(values), np.int64))


def inexact(values: Floats) -> Numbers:
    is_finite = np.isfinite(values)
    return Numbers(np.where(is_finite, values, 0.0), is_finite.astype(np.int64))


def fractions(top: _Array, bottom: _Array) -> Numbers:
    """In lowest terms. One with a bottom of 0, or beyond the range of a float, has no value."""
    if (bottom != 1).any():
        divisor = np.maximum(np.gcd(top, bottom), 1)
        top, bottom = top // divisor * np.sign(bottom), abs(bottom) // divisor
    if (largest := _magnitude(top, bottom)) > _LARGEST:
        fits = abs(top) <= _LARGEST * bottom.astype(object)
        top, bottom = np.where(fits, top, 0), np.where(fits, bottom, 0)
    dtype = np.int64 if largest < _EXACT_IN_A_FLOAT else object
    return Numbers(top.astype(dtype, copy=False), bottom.astype(dtype, copy=False))


def _magnitude(*arrays: _Array) -> int:
    return max(max(int(array.max(initial=0)), -int(array.min(initial=0))) for array in arrays)


def _product(first: _Array, second: _Array) -> _Array:
    """It leaves room in int64 for one sum of two."""
    may_overflow = _magnitude(first) * _magnitude(second) >= 2**62
    product: _Array = first.astype(object) * second.astype(object) if may_overflow else first * second
    return product


def parsed_numbers(texts: pl.Series) -> Numbers:
    """From canonical numbers, or nulls."""
    is_short = (texts.str.len_bytes() < 16) & ~texts.str.contains("e", literal=True)
    short = texts.set(~is_short.fill_null(False), None)
    top = short.str.replace(".", "", literal=True).cast(pl.Int64).fill_null(0).to_numpy()
    places = (short.str.len_bytes() - 1 - short.str.find(".", literal=True)).cast(pl.Int64).fill_null(0)
    bottom = 10 ** places.to_numpy() * short.is_not_null().to_numpy()
    if len(rows := (~is_short).arg_true()):
        top, bottom = top.astype(object), bottom.astype(object)
        for row, text in zip(rows, texts.gather(rows), strict=True):
            top[row], bottom[row] = Decimal(text).as_integer_ratio()
    return fractions(top, bottom)


def spelled_numbers(numbers: Numbers) -> pl.Series:
    """Canonical texts. A fraction with no finite decimal is rounded to the nearest float."""
    top, bottom = numbers
    if top.dtype == np.int64 and (bottom == 1).all():
        return pl.Series(top).cast(pl.String)
    floats = numbers.floats()
    texts = spell_numbers(pl.Series(floats).cast(pl.String), binary=True)
    if numbers.is_exact:  # A float holds any 15 digits.
        may_be_long = (10**6 % np.maximum(bottom, 1) != 0) | (np.abs(floats) >= 1e9)
        for_rows = {int(row): _decimal(top[row], bottom[row]) for row in np.flatnonzero(may_be_long)}
        if exact := {row: text for row, text in for_rows.items() if text}:
            texts = texts.scatter(list(exact), list(exact.values()))
    return texts


def _decimal(top: int, bottom: int) -> str | None:
    """The canonical text of a fraction, if its decimal ends within `_MOST_PLACES`."""
    scale, rest = divmod(10**_MOST_PLACES, int(bottom))
    return None if rest else number_text(f"{int(top) * scale}e-{_MOST_PLACES}")


def signs(left: Numbers, right: Numbers) -> Floats:
    """The sign of `left - right` once each is spelled, or NaN."""
    ours, theirs = left.floats(), right.floats()
    found: Floats = np.where(
        np.isnan(ours) | np.isnan(theirs), np.nan, (ours > theirs) * 1.0 - (ours < theirs)
    )
    may_differ = (found == 0) & ((left.top != right.top) | (left.bottom != right.bottom))
    if len(rows := np.flatnonzero(may_differ)):
        pairs = zip(*(map(Decimal, spelled_numbers(side.take(rows))) for side in (left, right)), strict=True)
        found[rows] = [int(first.compare(second)) for first, second in pairs]
    return found


def operated(operator: str, left: Numbers, right: Numbers) -> Numbers:
    """`+ - * / %`. A remainder has the sign of the dividend, as in SQL."""
    if not (left.is_exact and right.is_exact):
        ufunc = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.fmod}[operator]
        with np.errstate(all="ignore"):
            return inexact(ufunc(left.floats(), right.floats()))
    if operator == "*":
        return fractions(_product(left.top, right.top), _product(left.bottom, right.bottom))
    ours, theirs = _product(left.top, right.bottom), _product(right.top, left.bottom)
    if operator == "/":
        return fractions(ours, theirs)
    bottom = _product(left.bottom, right.bottom)
    if operator == "%":
        return fractions(np.sign(ours) * (abs(ours) % np.maximum(abs(theirs), 1)), bottom * (theirs != 0))
    return fractions(ours + theirs if operator == "+" else ours - theirs, bottom)


def floored(numbers: Numbers) -> Numbers:
    if not numbers.is_exact:
        return inexact(np.floor(numbers.floats()))
    return fractions(numbers.top // np.maximum(numbers.bottom, 1), np.minimum(numbers.bottom, 1))


def times_sign(numbers: Numbers, sign: _Array | int) -> Numbers:
    return Numbers(numbers.top * np.asarray(sign).astype(np.int64), numbers.bottom)


def rounded(numbers: Numbers, places: Numbers) -> Numbers:
    """Halves go away from zero."""
    given = places.floats()
    is_valid = (given == np.round(given)) & (np.abs(given) <= _MOST_PLACES)
    distinct, rows = np.unique(np.where(is_valid, given, 0).astype(np.int64), return_inverse=True)
    powers = (np.array([10 ** max(way * k, 0) for k in distinct.tolist()], object) for way in (1, -1))
    scale = fractions(*powers).take(rows)
    half, sign = Numbers(is_valid * 1, is_valid * 2), np.sign(numbers.top)
    size = floored(operated("+", operated("*", times_sign(numbers, sign), scale), half))
    return times_sign(operated("/", size, scale), sign)


def sums(numbers: Numbers, groups: _Array, count: int) -> Numbers:
    """The sum of each group of exact numbers, which all have a value."""
    bottoms = pl.Series(numbers.bottom).unique() if numbers.bottom.dtype == np.int64 else set(numbers.bottom)
    common = np.array([math.lcm(*bottoms)])
    common = common if common.dtype == np.int64 else common.astype(object)
    terms = _product(numbers.top, common // numbers.bottom)
    totals = np.zeros(count, np.int64 if _magnitude(terms) * len(terms) < 2**63 else object)
    np.add.at(totals, groups, terms.astype(totals.dtype, copy=False))
    return fractions(totals, common.repeat(count))
