"""RDF's typed and tagged literals as values, the same in a rule as in a graph file."""

import re
from contextlib import suppress

from hornbeam.runtime.errors import HornbeamError
from hornbeam.values import BOOLEAN, NUMBER, TEXT, Value, number_text

XSD = "http://www.w3.org/2001/XMLSchema#"
TAGGED_TEXT = TEXT + "@"
NUMERAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"

_NUMERIC_TYPE = re.compile(
    re.escape(XSD) + "(integer|decimal|double|float|long|int|short|byte"
    "|(nonNegative|nonPositive|negative|positive)Integer|unsigned(Long|Int|Short|Byte))"
)
_NUMERAL = re.compile(NUMERAL)
_TRUTH = {"true": "true", "1": "true", "false": "false", "0": "false"}


def tagged_value(text: str, language: str) -> Value:
    return Value(TAGGED_TEXT + language.lower(), text)


def typed_value(text: str, datatype: str) -> Value:
    """A literal that its datatype does not allow, or that is not finite, keeps the datatype as its kind."""
    if datatype == XSD + "string":
        return Value(TEXT, text)
    if datatype == XSD + "boolean" and text.strip() in _TRUTH:
        return Value(BOOLEAN, _TRUTH[text.strip()])
    if _NUMERIC_TYPE.fullmatch(datatype) and _NUMERAL.fullmatch(text.strip()):
        with suppress(HornbeamError):
            return Value(NUMBER, number_text(text.strip()))
    return Value(datatype, text)
