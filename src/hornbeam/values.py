"""Attribute values, which graphs store and rules name."""

import math
import re
from typing import NamedTuple, Self

from hornbeam.runtime.errors import require

TEXT, NUMBER, BOOLEAN, UNKNOWN = "text", "number", "boolean", "unknown"

_INTEGER = re.compile(r"[+-]?[0-9]{1,4000}")


class Value(NamedTuple):
    """A value in its one spelling, so that two values are equal exactly when their fields are.

    `kind` is `text`, `number`, `boolean`, `unknown`, `text@LANGUAGE` or a datatype's IRI.
    """

    kind: str
    text: str

    @classmethod
    def of(cls, value: str | bool | float) -> Self:
        if isinstance(value, bool):
            return cls(BOOLEAN, "true" if value else "false")
        return cls(TEXT, value) if isinstance(value, str) else cls(NUMBER, number_text(str(value)))


def parse_number(spelling: str) -> int | float:
    """Integers stay exact at any size; every other number is the nearest 64-bit float."""
    if _INTEGER.fullmatch(spelling):
        return int(spelling)
    try:
        number = float(spelling)
    except ValueError:
        number = math.nan
    require(math.isfinite(number), f"{spelling[:60]!r} is not a finite number.")
    return int(number) if number.is_integer() else number


def number_text(spelling: str) -> str:
    """The one spelling of a number: `1.0`, `+1` and `1e0` all give `1`."""
    return repr(parse_number(spelling))
