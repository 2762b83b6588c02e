"""Results in a notebook's cell, without scripts."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import polars as pl

from hornbeam.runtime.messages import counted

_ROWS_SHOWN = 10


def table_html(table: pl.DataFrame, caption: str, rows: int) -> str:
    """The first of so many rows."""

    def row(cells: Iterable[object], tag: str) -> str:
        texts = (
            "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells
        )
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(t)}</{tag}>' for t in texts) + "</tr>"
        )

    caption += f"; the first {_ROWS_SHOWN}" if rows > _ROWS_SHOWN else ""
    lines = [row(table.columns, "th"), *(row(cells, "td") for cells in table.head(_ROWS_SHOWN).rows())]
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>"


def tables_html(tables: Mapping[str, pl.DataFrame], remarks: Sequence[str] = ()) -> str:
    """Each table that has rows, and then some remarks. A key says what a row is."""
    shown = [
        table_html(table, counted(len(table), noun), len(table))
        for noun, table in tables.items()
        if len(table)
    ]
    return "".join([*shown, *(f"<p>{escape(remark)}</p>" for remark in remarks)])
