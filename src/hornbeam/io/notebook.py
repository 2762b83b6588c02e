"""Results in a notebook's cell, without scripts."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import polars as pl

from hornbeam.runtime.messages import counted

_ROWS_SHOWN = 10


def _cell_html(cell: object, tag: str) -> str:
    text = "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
    return f'<{tag} style="text-align:left">{escape(text)}</{tag}>'


def table_html(table: pl.DataFrame, caption: str, rows: int) -> str:
    """The top of a table that has `rows` rows in all."""

    def row(cells: Iterable[object], tag: str) -> str:
        return f"<tr>{''.join(_cell_html(cell, tag) for cell in cells)}</tr>"

    caption += f"; the first {_ROWS_SHOWN}" if rows > _ROWS_SHOWN else ""
    lines = [row(table.columns, "th"), *(row(cells, "td") for cells in table.head(_ROWS_SHOWN).rows())]
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>"


def tables_html(tables: Mapping[str, pl.DataFrame], remarks: Sequence[str] = ()) -> str:
    """Each table that has rows, and then some remarks. A table's key is the noun for one of its rows."""
    shown = [table_html(t, counted(len(t), noun), len(t)) for noun, t in tables.items() if len(t)]
    return "".join([*shown, *(f"<p>{escape(remark)}</p>" for remark in remarks)])
