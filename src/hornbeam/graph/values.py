"""Attribute values, which graphs store and rules name."""

import math
import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple, Self

from hornbeam.runtime.errors import require

TEXT, NUMBER, BOOLEAN, UNKNOWN = "text", "number", "boolean", "unknown"
TAGGED_TEXT = TEXT + "@"
XSD = "http://www.w3.org/2001/XMLSchema#"
NUMERAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"

_MOST_DIGITS = 4000
_FRACTION = re.compile(r"-?[0-9]{1,16}(?:\.[0-9]{1,24}(?:e-[0-9]{2,3})?|e-[0-9]{2,3})")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")


class Value(NamedTuple):
    """`kind` is `text`, `number`, `boolean`, `unknown`, `text@LANGUAGE` or a datatype's IRI.

    Numbers and booleans are in canonical form. A value with a datatype is as it was written, and
    `graph.datatypes.canonical` gives the value that it stands for.
    """

    kind: str
    text: str

    @classmethod
    def of(cls, value: str | bool | float) -> Self:
        if isinstance(value, bool):
            return cls(BOOLEAN, "true" if value else "false")
        return cls(TEXT, value) if isinstance(value, str) else cls(NUMBER, number_text(str(value)))


def number_text(spelling: str) -> str:
    """The canonical form of a number, with no digit lost: `1.0`, `+1` and `1e0` all give `1`."""
    try:
        number = Decimal(spelling)
    except InvalidOperation:
        number = Decimal("NaN")
    is_integer = _INTEGER.fullmatch(spelling.removeprefix("+"))
    is_finite = number.is_finite() and (is_integer or math.isfinite(number))
    require(bool(is_finite), f"{spelling[:60]!r} is not a finite number.")
    places = -int(number.as_tuple().exponent)
    require(places <= _MOST_DIGITS, f"{spelling[:60]!r} has over {_MOST_DIGITS:,} decimal places.")
    if number == number.to_integral_value():
        return str(int(number))
    shortest = repr(float(number))
    return shortest if Decimal(shortest) == number else f"{number:f}".rstrip("0")


def parse_number(text: str) -> int | float | Decimal:
    """A canonical number as a Python number: a `Decimal` only if a float would lose digits."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if repr(float(text)) == text else Decimal(text)


def tagged_value(text: str, language: str) -> Value:
    return Value(TAGGED_TEXT + language.lower(), text)


def datatype_of(value: Value) -> str:
    """The datatype that RDF output gives a value without a language."""
    if value.kind == NUMBER:
        return XSD + {int: "integer", float: "double", Decimal: "decimal"}[type(parse_number(value.text))]
    return {TEXT: XSD + "string", BOOLEAN: XSD + "boolean"}.get(value.kind, value.kind)


PLAIN_DATATYPES = [XSD + name for name in ("string", "boolean", "integer", "double")]
"""Those of the literals that `typed_value` may make plain."""


def typed_value(text: str, datatype: str) -> Value:
    """An RDF literal. It becomes a plain value if that is written back as the same literal."""
    if datatype == XSD + "string":
        return Value(TEXT, text)
    if datatype == XSD + "boolean" and text in ("true", "false"):
        return Value(BOOLEAN, text)
    if datatype == XSD + "integer" and _INTEGER.fullmatch(text):
        return Value(NUMBER, text)
    if datatype == XSD + "double" and _FRACTION.fullmatch(text) and number_text(repr(float(text))) == text:
        return Value(NUMBER, text)
    return Value(datatype, text)
