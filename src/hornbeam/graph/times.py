"""ISO 8601 dates, times and durations as seconds. `datetime` cannot hold years before 1."""

import numpy as np
import polars as pl

_MOMENT = (
    r"^(?<year>-?[0-9]{4,9})-(?<month>[0-9]{2})(?:-(?<day>[0-9]{2})"
    r"(?:[T ](?<hour>[0-9]{2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:\.(?<fraction>[0-9]+))?)?)?)?"
    r"(?<zone>Z|(?<sign>[+-])(?<zone_hour>[0-9]{2})(?::?(?<zone_minute>[0-9]{2}))?)?(?:\[[\w/+-]+\])?$"
)
_DURATION = (
    r"^(?<sign>-)?P(?:(?<years>[0-9]+)Y)?(?:(?<months>[0-9]+)M)?(?:(?<days>[0-9]+)D)?"
    r"(?:T(?:(?<hours>[0-9]+)H)?(?:(?<minutes>[0-9]+)M)?(?:(?<seconds>[0-9]+(?:\.[0-9]+)?)S)?)?$"
)
_DAY = 86_400
# Years and months have their mean Gregorian lengths.
_SECONDS = {
    "years": 31_556_952,
    "months": 2_629_746,
    "days": _DAY,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
}

ANY_DAY = "1972-12-31T"
"""The day on which XML Schema compares times of day."""


def moments(texts: pl.Series) -> pl.DataFrame:
    """`seconds` since 1970 in UTC, the digits of their `fraction`, and whether the text `has_zone`.

    A date is its first instant, and no zone counts as UTC. `seconds` is null for an invalid date.
    """
    parts = texts.str.extract_groups(_MOMENT).struct.unnest()

    def number(name: str, absent: int = 0) -> np.ndarray:
        return parts[name].cast(pl.Int64).fill_null(absent).to_numpy()

    month, day, hour, minute, second = number("month"), number("day", 1), *map(number, parts.columns[3:6])
    months = ((number("year") - 1970) * 12 + month - 1).astype("datetime64[M]")
    first_day, next_first = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    time = hour * 3600 + minute * 60 + second
    is_valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= next_first - first_day)
    is_valid &= (time <= _DAY) & (minute < 60) & (second <= 60)
    offset = number("zone_hour") * 3600 + number("zone_minute") * 60
    offset = np.where(parts["sign"].eq_missing("-").to_numpy(), -offset, offset)
    return parts.select(
        seconds=pl.when(pl.Series(is_valid)).then(pl.Series((first_day + day - 1) * _DAY + time - offset)),
        fraction=pl.col("fraction").fill_null("").str.strip_chars_end("0"),
        has_zone=pl.col("zone").is_not_null(),
    )


def in_utc(texts: pl.Series) -> pl.Series:
    """The canonical form of each date-time, in UTC if it has a zone. Null if it is invalid."""
    found = moments(texts)
    whole = np.datetime_as_string(found["seconds"].fill_null(0).to_numpy().astype("datetime64[s]"))
    # NumPy counts the sign among a year's four digits.
    padded = pl.lit(pl.Series(whole, dtype=pl.String)).str.replace(r"^-([0-9]{3})-", "-0$1-")
    fraction = ("." + pl.col("fraction")).str.strip_suffix(".")
    zone = pl.when("has_zone").then(pl.lit("Z")).otherwise(pl.lit(""))
    return found.select(pl.when(pl.col("seconds").is_not_null()).then(padded + fraction + zone)).to_series()


def duration_seconds(texts: pl.Series) -> pl.Series:
    """The length of each duration, such as `P1DT12H`. Null if it is invalid."""
    parts = texts.str.extract_groups(_DURATION).struct.unnest()
    length = pl.sum_horizontal(pl.col(unit).cast(pl.Float64) * size for unit, size in _SECONDS.items())
    signed = pl.when(pl.col("sign").is_null()).then(length).otherwise(-length)
    return parts.select(pl.when(pl.any_horizontal(pl.col(*_SECONDS).is_not_null())).then(signed)).to_series()
