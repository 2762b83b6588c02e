"""Malformed rows: one error that lists them, or a notice if the user chose to go on."""

import polars as pl

from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, listing, notice

_LISTED_IN_NOTICE = 100


class BadRows:
    """The bad rows of one source, gathered so that the user sees them together."""

    def __init__(self, source: str, unit: str = "line") -> None:
        self.source, self.unit = source, unit
        self._count = 0
        self._first: dict[int, str] = {}

    def add(self, line: int, cause: str) -> None:
        self._count += line not in self._first
        if len(self._first) < 10 * _LISTED_IN_NOTICE:
            self._first.setdefault(line, cause)

    def remove(self, rows: pl.DataFrame, bad: pl.Expr | pl.Series, cause: pl.Expr | str) -> pl.DataFrame:
        """Note the `bad` ones among rows that have a `line` column, and return the others."""
        flags = rows.select(bad).to_series().fill_null(False)
        if not flags.any():
            return rows
        found = rows.filter(flags)
        listed = found.head(_LISTED_IN_NOTICE)
        for line, why in listed.select("line", why=pl.lit(cause) if isinstance(cause, str) else cause).rows():
            self.add(line, why)
        self._count += len(found) - len(listed)
        return rows.filter(~flags)

    def summary(self, verb: str = " has", most: int = 10) -> str:
        """The count and the first causes. Empty if no row is bad."""
        lines = (f"{self.unit} {line}: {cause}" for line, cause in sorted(self._first.items()))
        heading = f"{self.source}{verb} {counted(self._count, 'bad row')}:"
        return listing(heading, lines, self._count, most) if self._count else ""

    def settle(self, skip: bool, remedy: str = "Correct the file, or pass `skip_bad_rows=True`.") -> None:
        if not self._count:
            return
        if not skip:
            raise HornbeamError(f"{self.summary()}\n{remedy}")
        notice(self.summary(": skipped", _LISTED_IN_NOTICE))
        self._count, self._first = 0, {}


def shown(cell: pl.Expr) -> pl.Expr:
    """A cell as a message quotes it."""
    return pl.format('"{}"', cell.cast(pl.String).fill_null("").str.head(60))
