"""Results in a notebook's cell, without scripts."""

from collections.abc import Mapping, Sequence

import polars as pl

from hornbeam.reporting.page import templates
from hornbeam.runtime.messages import counted

_ROWS_SHOWN = 10


def tables_html(tables: Mapping[str, pl.DataFrame], remarks: Sequence[str] = ()) -> str:
    """The first rows of each table that has any, and then some remarks. A key says what a row is."""
    shown = {
        counted(len(table), noun) + f"; the first {_ROWS_SHOWN}" * (len(table) > _ROWS_SHOWN): table.head(
            _ROWS_SHOWN
        )
        for noun, table in tables.items()
        if len(table)
    }
    return templates().get_template("tables.html").render(tables=shown, remarks=remarks)
