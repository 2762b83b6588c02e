"""The functions and aggregates of the language, and what each takes."""

import re
from collections.abc import Container
from typing import NamedTuple

import polars as pl

from hornbeam.graph.times import moments
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value
from hornbeam.rules.syntax import (
    Aggregate,
    Call,
    Expression,
    Part,
    ValueComparison,
    Variable,
    format_expression,
    quoted,
)
from hornbeam.runtime.errors import did_you_mean
from hornbeam.runtime.messages import counted

A_NUMBER, A_TEXT, A_TIME = "a number", "a text", "a date"
A_VALUE, A_TERM, A_BOOLEAN = "a value", "a node or a value", "true or false"


class Signature(NamedTuple):
    result: str
    parameters: tuple[str, ...]
    optional: int = 0
    """How many of the last parameters may be left out."""


FUNCTIONS = {
    **dict.fromkeys("+-*/%", Signature(A_NUMBER, (A_NUMBER, A_NUMBER))),
    **dict.fromkeys(["abs", "floor", "ceil", "sqrt"], Signature(A_NUMBER, (A_NUMBER,))),
    "round": Signature(A_NUMBER, (A_NUMBER, A_NUMBER), optional=1),
    "length": Signature(A_NUMBER, (A_TEXT,)),
    **dict.fromkeys(["lower", "upper", "trim"], Signature(A_TEXT, (A_TEXT,))),
    "concat": Signature(A_TEXT, (A_VALUE,) * 32, optional=30),
    "similarity": Signature(A_NUMBER, (A_TEXT, A_TEXT)),
    **dict.fromkeys(["year", "month", "day"], Signature(A_NUMBER, (A_TIME,))),
    "days_between": Signature(A_NUMBER, (A_TIME, A_TIME)),
    **dict.fromkeys(["name", "kind", "datatype", "language"], Signature(A_TEXT, (A_TERM,))),
    "same_term": Signature(A_BOOLEAN, (A_TERM, A_TERM)),
    "has_datatype": Signature(A_BOOLEAN, (A_TERM, A_TERM)),
    "compare": Signature(A_TEXT, (A_TERM, A_TERM)),
    "distance_km": Signature(A_NUMBER, (A_NUMBER,) * 4),
}
AS_WRITTEN = ("datatype", "same_term", "has_datatype", "compare")
"""The functions that read a value as its source wrote it."""
AGGREGATES = {"count": A_TERM, "sum": A_NUMBER, "mean": A_NUMBER, "min": A_VALUE, "max": A_VALUE}
"""What the first term of each must be."""


def misuse(part: Part, nodes: Container[Variable], edges: Container[Variable]) -> str:
    """Why a function, an aggregate or a pattern could never be worked out. Empty if it could."""
    match part:
        case Call(function) if function not in FUNCTIONS:
            hint = f" An aggregate has braces: {function}{{?v : ...}}." if function in AGGREGATES else ""
            return f"There is no function `{function}`.{hint or did_you_mean(function, FUNCTIONS)}"
        case Aggregate(function) if function not in AGGREGATES:
            return f"There is no aggregate `{function}`. The aggregates are {', '.join(AGGREGATES)}."
        case Call(function, arguments):
            _, parameters, optional = FUNCTIONS[function]
            if not (fewest := len(parameters) - optional) <= len(arguments) <= len(parameters):
                wanted = f"{fewest} to " * (optional > 0) + counted(len(parameters), "argument")
                return f"`{function}` takes {wanted}, not {len(arguments)}."
            given = list(zip(arguments, parameters, strict=False))
        case Aggregate(function, terms) if function != "count":
            given = [(terms[0], AGGREGATES[function])]
        case ValueComparison(text, "matches", pattern):
            if problem := bad_pattern(pattern):
                return problem
            function, given = "matches", [(text, A_TEXT)]
        case _:
            return ""
    for argument, wanted in given:
        found = "an edge" if argument in edges else "a node" if argument in nodes else _result(argument)
        if not _fits(argument, found, wanted):
            hint = " `name(...)` gives its text." if wanted == A_TEXT and found != "an edge" else ""
            return f"`{function}` takes {wanted}, and {format_expression(argument)} is {found}.{hint}"
    return ""


def _result(expression: Expression) -> str:
    match expression:
        case Call(function) if function in FUNCTIONS:
            return FUNCTIONS[function].result
        case str():
            return "a node"
        case Aggregate("count" | "sum" | "mean"):
            return A_NUMBER
        case Value(kind):
            return {NUMBER: A_NUMBER, BOOLEAN: A_BOOLEAN, TEXT: A_TEXT}.get(kind.partition("@")[0], A_VALUE)
    return A_VALUE


def _fits(argument: Expression, found: str, wanted: str) -> bool:
    if found in ("a node", "an edge"):
        return (found, wanted) == ("a node", A_TERM)
    if wanted == A_TIME and isinstance(argument, Value):
        return moments(pl.Series([argument.text]))["seconds"][0] is not None
    return A_VALUE in (found, wanted) or wanted in (found, A_TERM) or (found, wanted) == (A_TEXT, A_TIME)


def bad_pattern(pattern: Expression) -> str:
    """Why `matches` cannot take it. Empty if it can."""
    if not isinstance(pattern, Value) or pattern.kind != TEXT:
        return 'A pattern is quoted text, as in `?x.code matches "^[A-Z]{3}$"`.'
    try:
        pl.Series([""]).str.contains(pattern.text)
    except pl.exceptions.PolarsError as error:
        cause = re.findall(r"error: (.*)", str(error))[-1:] or str(error).splitlines()
        return f"The pattern {quoted(pattern.text)} is not a regular expression that can be used: {cause[0]}."
    return ""
