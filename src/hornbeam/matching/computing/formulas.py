"""Formulas over a match's ids, and the functions that they apply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from hornbeam.graph.columns import NODE
from hornbeam.graph.datatypes import DATES, canonical, canonical_value, value_frame
from hornbeam.graph.ordering import ORDERS
from hornbeam.graph.times import moments
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, XSD, Value
from hornbeam.matching.computing.arithmetic import (
    Numbers,
    floored,
    fractions,
    inexact,
    operated,
    parsed_numbers,
    rounded,
    times_sign,
    whole_numbers,
)
from hornbeam.matching.computing.columns import (
    IS_NUMBER,
    IS_TEXT,
    Column,
    TermColumn,
    as_floats,
    as_fractions,
    as_terms,
    compare_columns,
    terms_with,
    truths,
)
from hornbeam.matching.computing.terms import of_terms
from hornbeam.rules.functions import A_NUMBER, A_TERM, AS_WRITTEN, FUNCTIONS
from hornbeam.rules.syntax import format_name, format_value
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.sorted_keys import dense_codes

AS_STORED = "as stored"
"""A function that rounds a number as giving it to a variable would."""
_EARTH_RADIUS_KM = 6371.0088
_DAY = 86_400
_KIND, _TEXT = pl.col("kind"), pl.col("text")


@dataclass(frozen=True)
class Operand:
    term: int
    is_node: bool = False


@dataclass(frozen=True)
class Applied:
    """A function, an operator, a comparison, `matches` or `in`. The last three give `truths`."""

    function: str
    arguments: tuple["Formula", ...]


Formula = Value | Operand | Applied


def operands_of(*formulas: Formula) -> list[Operand]:
    found: list[Operand] = []
    for formula in formulas:
        if not isinstance(formula, Value):
            found += [formula] if isinstance(formula, Operand) else operands_of(*formula.arguments)
    return list(dict.fromkeys(found))


def work_out(formula: Formula, operands: Mapping[Operand, Column], size: int) -> Column:
    if isinstance(formula, Operand):
        return operands[formula]
    if isinstance(formula, Value):
        return TermColumn(value_frame([canonical_value(formula)]), np.zeros(size, np.int64))
    function, arguments = formula.function, formula.arguments
    if function == "in":
        return _among(as_terms(work_out(arguments[0], operands, size)), cast(Sequence[Value], arguments[1:]))
    columns = [
        TermColumn(value_frame([given]), np.zeros(size, np.int64))
        if function in AS_WRITTEN and isinstance(given, Value)
        else work_out(given, operands, size)
        for given in arguments
    ]
    if function == AS_STORED:
        return as_terms(columns[0])
    if function in ORDERS:
        return compare_columns(columns[0], function, columns[1])
    if function == "distance_km":
        return _distance(*map(as_floats, columns))
    if function != "matches" and FUNCTIONS[function].parameters[0] == A_NUMBER:
        return _of_numbers(function, *map(as_fractions, columns))
    terms = list(map(as_terms, columns))
    if function != "matches" and FUNCTIONS[function].parameters[0] == A_TERM:
        return of_terms(function, *terms)
    return _of_one(function, terms[0]) if len(terms) == 1 else _of_several(function, terms)


def failure(formula: Formula, operands: Mapping[Operand, Column]) -> str:
    """For operands of one row on which a formula has no value: the innermost step that has none."""

    def shown(part: Formula) -> str:
        column = as_terms(work_out(part, operands, 1))
        kind, text = column.table.row(int(column.rows[0]))
        return format_name(text) if kind == NODE else format_value(Value(kind, text))[:120]

    assert isinstance(formula, Applied)
    function, arguments = formula.function, formula.arguments
    for argument in arguments:
        if not work_out(argument, operands, 1).are_defined[0]:
            return failure(argument, operands)
    words = list(map(shown, arguments))
    if function == "in":
        return f"cannot compare {words[0]} with a list that has it as another kind of value"
    if function in ORDERS:
        return f"cannot compare {words[0]} with {words[1]}"
    if function == "matches":
        return f"cannot match {words[0]}, which is no text. `name(...)` gives its text"
    step = f"{function}({', '.join(words)})" if function.isidentifier() else f" {function} ".join(words)
    return f"cannot work out {step}"


def _among(element: TermColumn, choices: Sequence[Value]) -> Numbers:
    listed = canonical(value_frame(list(choices)))
    is_listed = element.table.select(
        pl.struct("kind", "text").is_in(listed.to_struct().implode())
    ).to_series()
    is_plain = _KIND.is_in([TEXT, NUMBER, BOOLEAN])
    is_alike = element.texts_where(is_plain).is_in(listed.filter(is_plain)["text"].implode()).fill_null(False)
    return truths(element.spread(is_listed), element.are_defined & element.spread(is_listed | ~is_alike))


def _of_numbers(function: str, first: Numbers, second: Numbers | None = None) -> Numbers:
    match function:
        case "abs":
            return Numbers(abs(first.top), first.bottom)
        case "floor":
            return floored(first)
        case "ceil":
            return times_sign(floored(times_sign(first, -1)), -1)
        case "round":
            return rounded(first, second or whole_numbers(np.zeros(len(first.top))))
        case "sqrt":
            with np.errstate(invalid="ignore"):
                return inexact(np.sqrt(first.floats()))
    assert second is not None
    return operated(function, first, second)


def _distance(*degrees: Floats) -> Numbers:
    """The haversine formula, from latitude, longitude, latitude, longitude."""
    lat, lon, other_lat, other_lon = map(np.radians, degrees)
    with np.errstate(invalid="ignore"):
        across = np.cos(lat) * np.cos(other_lat) * np.sin((other_lon - lon) / 2) ** 2
        angle = 2 * np.arcsin(np.sqrt(np.clip(np.sin((other_lat - lat) / 2) ** 2 + across, 0, 1)))
    is_on_earth = (np.abs(degrees[0]) <= 90) & (np.abs(degrees[2]) <= 90)
    return inexact(np.where(is_on_earth, _EARTH_RADIUS_KM * angle, np.nan))


def _of_one(function: str, given: TermColumn) -> Column:
    def numbers(found: pl.Series) -> Numbers:
        return parsed_numbers(found.cast(pl.Int64).cast(pl.String)).take(given.rows)

    words = given.texts_where(IS_TEXT).str
    match function:
        case "length":
            return numbers(words.len_chars())
        case "lower" | "upper" | "trim":
            change = {"lower": words.to_lowercase, "upper": words.to_uppercase, "trim": words.strip_chars}
            return TermColumn(given.table.with_columns(text=change[function]()), given.rows)
    dates = _dates(given)
    part = dates.str.extract_groups(r"^(?<year>-?[0-9]+)-(?<month>[0-9]+)(?:-(?<day>[0-9]+))?").struct[
        function
    ]
    part = part.set(moments(dates)["seconds"].is_null(), None)
    if function == "year":  # A year by itself is read as a number.
        part = part.fill_null(given.texts_where((IS_NUMBER | IS_TEXT) & _TEXT.str.contains("^-?[0-9]{4}$")))
    return numbers(part)


def _dates(given: TermColumn) -> pl.Series:
    return given.texts_where(_KIND.is_in([TEXT, *(XSD + name for name in DATES)])).str.strip_chars()


def _of_several(function: str, given: list[TermColumn]) -> Column:
    first, second = given[:2]
    match function:
        case "matches":
            found = first.texts_where(IS_TEXT).str.contains(second.table["text"][0])
            return truths(first.spread(found.fill_null(False)), first.spread(found.is_not_null()))
        case "concat":
            return terms_with(
                TEXT, pl.select(pl.concat_str(k.table["text"][k.rows] for k in given)).to_series()
            )
        case "similarity":
            return _similarity(first, second)
    start, end = (parsed_numbers(_seconds(side)).take(side.rows) for side in given)
    return operated("/", operated("-", end, start), whole_numbers(np.full(len(first.rows), _DAY)))


def _seconds(given: TermColumn) -> pl.Series:
    return moments(_dates(given))["seconds"].cast(pl.String)


def _similarity(first: TermColumn, second: TermColumn) -> Numbers:
    """One less the Levenshtein distance over the longer length."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    rows, firsts = dense_codes([first.rows, second.rows], len(first.rows))
    ours, theirs = (side.texts_where(IS_TEXT)[side.rows[firsts]] for side in (first, second))
    edits = cpdist(ours.fill_null("").to_list(), theirs.fill_null("").to_list(), scorer=Levenshtein.distance)
    lengths = [side.str.len_chars().fill_null(0).cast(pl.Int64).to_numpy() for side in (ours, theirs)]
    longest, are_texts = (
        np.maximum(*lengths).clip(min=1),
        (ours.is_not_null() & theirs.is_not_null()).to_numpy(),
    )
    return fractions(longest - edits.astype(np.int64), longest * are_texts).take(rows)
