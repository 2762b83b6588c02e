"""XML Schema's datatypes: the value that a literal stands for, and whether its type allows it."""

import math
from functools import cache, partial

import polars as pl

from hornbeam.graph.times import ANY_DAY, duration_seconds, in_utc, moments
from hornbeam.graph.values import BOOLEAN, NUMBER, NUMERAL, XSD, Value, number_text
from hornbeam.runtime.errors import HornbeamError

INTEGER_RANGES = {
    "integer": (-math.inf, math.inf),
    "nonNegativeInteger": (0, math.inf),
    "positiveInteger": (1, math.inf),
    "nonPositiveInteger": (-math.inf, 0),
    "negativeInteger": (-math.inf, -1),
}
for _name, _bits in {"Long": 64, "Int": 32, "Short": 16, "Byte": 8}.items():
    INTEGER_RANGES[_name.lower()] = (-(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1)
    INTEGER_RANGES[f"unsigned{_name}"] = (0, 2**_bits - 1)

FLOATS = ("double", "float")
NUMERIC = (*INTEGER_RANGES, *FLOATS, "decimal")
DATES = ("date", "dateTime", "dateTimeStamp", "gYearMonth")
DURATIONS = ("duration", "dayTimeDuration", "yearMonthDuration")

_YEAR, _ZONE = r"-?[0-9]{4,}", r"(?:Z|[+-](?:0[0-9]|1[0-4]):[0-5][0-9])"
_DATE, _TIME = rf"{_YEAR}-[0-9]{{2}}-[0-9]{{2}}", r"[0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]+)?"
_FORMS = {
    **dict.fromkeys(INTEGER_RANGES, r"[+-]?[0-9]{1,4000}"),
    **dict.fromkeys(FLOATS, rf"{NUMERAL}|[+-]?INF|NaN"),
    "decimal": r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)",
    "boolean": "true|false|0|1",
    "gYear": rf"{_YEAR}{_ZONE}?",
    "gYearMonth": rf"{_YEAR}-[0-9]{{2}}{_ZONE}?",
    "gMonthDay": rf"--(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01]){_ZONE}?",
    "date": rf"{_DATE}{_ZONE}?",
    "dateTime": rf"{_DATE}T{_TIME}{_ZONE}?",
    "dateTimeStamp": rf"{_DATE}T{_TIME}{_ZONE}",
    "time": rf"{_TIME}{_ZONE}?",
    "duration": ".*[^T]",
    "dayTimeDuration": "-?P(?:[0-9]+D)?(?:T.+)?",
    "yearMonthDuration": "[^DT]*",
}
_TRUTH = {"true": "true", "1": "true", "false": "false", "0": "false"}


def spell_numbers(texts: pl.Series, binary: bool = False) -> pl.Series:
    """The canonical form of each finite number, or else null. `binary` rounds to a float first."""
    texts = texts.str.strip_chars()
    # These forms are canonical already, and their 15 digits survive a round trip through a float.
    integer = texts.str.contains(r"^(?:0|-?[1-9][0-9]{0,14})$")
    decimal = texts.str.contains(r"^-?(?:[1-9][0-9]*\.[0-9]*|0\.0{0,3}(?:[1-9][0-9]*)?)[1-9]$")
    is_spelled = integer | (decimal & (texts.str.len_bytes() <= 16))
    others = texts.filter(~is_spelled & texts.str.contains(f"^{NUMERAL}$")).unique()
    spellings = pl.Series(map(partial(_number_or_none, binary=binary), others), dtype=pl.String)
    return texts.zip_with(is_spelled, texts.replace_strict(others, spellings, default=None))


def _number_or_none(text: str, binary: bool) -> str | None:
    try:
        return number_text(repr(float(text)) if binary else text)
    except HornbeamError:
        return None


def _meanings(datatype: str, texts: pl.Series) -> tuple[str, pl.Series] | None:
    """The canonical kind and texts of these literals. A text is null where the literal stays as written."""
    name, texts = datatype.removeprefix(XSD), texts.str.strip_chars()
    if name in NUMERIC:
        return NUMBER, spell_numbers(texts, binary=name in FLOATS)
    if name == "gYear":
        return NUMBER, spell_numbers(texts.str.extract(rf"^(-?[0-9]+){_ZONE}?$"))
    if name == "boolean":
        return BOOLEAN, texts.replace_strict(_TRUTH, default=None, return_dtype=pl.String)
    if name in ("dateTime", "dateTimeStamp"):
        return XSD + "dateTime", in_utc(texts)
    if name == "time":  # A time that UTC would move to another day keeps its zone, to sort correctly.
        return datatype, in_utc(ANY_DAY + texts).str.extract(f"^{ANY_DAY}(.*)")
    return None


def canonical(values: pl.DataFrame) -> pl.DataFrame:
    """The rows `kind text` in canonical form, so that equal values have equal rows."""
    kinds, texts = values["kind"].clone(), values["text"].clone()
    for datatype in kinds.filter(kinds.str.starts_with(XSD)).unique():
        rows = (values["kind"] == datatype).arg_true()
        if meanings := _meanings(datatype, texts.gather(rows)):
            kind, spelled = meanings
            rows = rows.filter(spelled.is_not_null())
            kinds, texts = kinds.scatter(rows, kind), texts.scatter(rows, spelled.drop_nulls())
    return pl.DataFrame({"kind": kinds, "text": texts})


def value_frame(values: list[Value]) -> pl.DataFrame:
    return pl.DataFrame(values, {"kind": pl.String, "text": pl.String}, orient="row")


@cache
def canonical_value(value: Value) -> Value:
    return Value(*canonical(value_frame([value])).row(0)) if value.kind.startswith(XSD) else value


def are_ill_typed(datatype: str, texts: pl.Series) -> pl.Series:
    """Whether each text is invalid for the datatype, such as 31 February for a date."""
    name, texts = datatype.removeprefix(XSD), texts.str.strip_chars()
    fits = texts.str.contains(f"(?s)^(?:{_FORMS.get(name, '.*')})$")
    if name in INTEGER_RANGES:
        if name == "integer":
            return ~fits
        low, high = INTEGER_RANGES[name]
        within = [fit and low <= int(text) <= high for text, fit in zip(texts, fits, strict=True)]
        fits = pl.Series(within, dtype=pl.Boolean)
    elif name in DATES or name == "time":
        fits &= moments(ANY_DAY + texts if name == "time" else texts)["seconds"].is_not_null()
    elif name in DURATIONS:
        fits &= duration_seconds(texts).is_not_null()
    return ~fits
