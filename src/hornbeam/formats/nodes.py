"""Facts from a table of nodes: their labels and attributes."""

import re
from typing import NamedTuple

import polars as pl

from hornbeam.formats.cleaning import clean_facts, clean_names, spell_numbers
from hornbeam.formats.grid import Grid, Row
from hornbeam.formats.totals import without_totals
from hornbeam.graph import LABEL, LABEL_RELATION, NODE
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice
from hornbeam.values import BOOLEAN, NUMBER, TEXT

_MARKED_ID = re.compile(r"~id|.*:id(\(.*\))?")
_TYPED = re.compile(r"(.+):(\w+)(?:\((?:single|set)\)|\{.*\})?(\[\])?")
_KIND_OF_TYPE = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte", "float", "double", "number"], NUMBER),
    **dict.fromkeys(["bool", "boolean"], BOOLEAN),
    **dict.fromkeys(["string", "text", "char", "point", "duration", "date", "time", "datetime"], TEXT),
    **dict.fromkeys(["localtime", "localdatetime"], TEXT),
}
_JSON_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$"
_OBJECT = pl.col("object")


class _Column(NamedTuple):
    name: str
    kind: str | None
    """`None` if the cells decide."""
    split: bool = False


def node_facts(grid: Grid) -> pl.DataFrame:
    """A `node` row for each id, and then the labels and values. Bad rows are left in `grid.bad`."""
    header, id_position = _find_header(grid)
    require(
        not grid.holds_lists(id_position), f"{grid.source}: the id column holds lists. Give a row one id."
    )
    columns = {
        str(position): _column(name, grid.kinds.get(position))
        for position, name in enumerate(header.cells)
        if name and position != id_position and not name.lower().endswith(":ignore")
    }
    positions = {"id": id_position} | {key: int(key) for key in columns}
    rows = grid.below(header, positions)
    rows = without_totals(clean_names(rows, ["id"], grid.bad), grid)
    has_names = any(column.name.lower() == "name" for column in columns.values())
    parts = [_facts(rows.select("line", "id", object=pl.lit("")), "", NODE)]
    for key, column in columns.items():
        cells = _filled_cells(rows.select("line", "id", object=key), column)
        if column.kind == LABEL and not column.split and _are_names(cells, has_names):
            notice(
                f'{grid.source}: nearly every "{column.name}" is different, so the column is read as the '
                "attribute name. To keep it as labels, rename it :LABEL."
            )
            column = _Column("name", TEXT)
        kind = column.kind or _kind_of_cells(grid, column.name, cells)
        parts.append(_facts(cells, LABEL_RELATION if kind == LABEL else column.name, kind))
    return clean_facts(pl.concat(parts), grid.bad)


def _facts(cells: pl.DataFrame, relation: str, kind: str) -> pl.DataFrame:
    return cells.select("line", subject="id", relation=pl.lit(relation), object="object", kind=pl.lit(kind))


def _find_header(grid: Grid) -> tuple[Row, int]:
    if grid.names is None:
        grid.first_row()
    rows = grid.possible_headers
    for row in rows:
        words = [cell.lower() for cell in row.cells]
        ids = [at for at, word in enumerate(words) if _MARKED_ID.fullmatch(word)]
        ids = ids or [at for at, word in enumerate(words) if word.partition(":")[0] == "id"]
        require(len(ids) < 2, f"{grid.place(row.line)}: two columns could be the id. Rename one.")
        if ids:
            return row, ids[0]
    raise HornbeamError(
        f"{grid.place(rows[0].line)}: a table of nodes needs a header with a column named id, ~id or :ID, "
        f"and this has: {', '.join(rows[0].cells)[:200]}. Rename the column of the nodes' names."
    )


def _column(heading: str, stored_kind: str | None) -> _Column:
    word = heading.lower()
    if word in ("label", "~label") or word.endswith(":label"):
        return _Column(heading, LABEL, split=word != "label")
    typed = _TYPED.fullmatch(heading)
    if typed and typed[2].lower() in _KIND_OF_TYPE:
        return _Column(typed[1].strip(), _KIND_OF_TYPE[typed[2].lower()], split=bool(typed[3]))
    return _Column(heading, stored_kind)


def _filled_cells(cells: pl.DataFrame, column: _Column) -> pl.DataFrame:
    if cells["object"].dtype == pl.List:
        cells = cells.explode("object")
    if column.split:
        cells = cells.with_columns(_OBJECT.str.split(";")).explode("object")
    return cells.filter(_OBJECT.str.strip_chars() != "")


def _are_names(cells: pl.DataFrame, has_names: bool) -> bool:
    """Whether a `label` column gives each node a caption, as Gephi's does. A few rows cannot show that."""
    pairs = cells.select("id", "object").unique()
    nodes = pairs["id"].n_unique()
    enough = nodes >= (20 if has_names else 4) and len(pairs) < 1.1 * nodes
    return enough and pairs["object"].n_unique() >= 0.9 * nodes


def _kind_of_cells(grid: Grid, name: str, cells: pl.DataFrame) -> str:
    texts = cells["object"].str.strip_chars()
    numeric = texts.str.contains(_JSON_NUMBER)
    overflows = texts.str.contains(r"^-?[0-9]+$") & texts.cast(pl.Int64, strict=False).is_null()
    numeric = numeric & ~overflows & texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    if numeric.all():
        pointed = texts.str.contains(".", literal=True)
        grouped = texts.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
        if grouped.any() and grouped.equals(pointed) and not pointed.all():
            line, _, cell = cells.filter(grouped).row(0)
            notice(f'{grid.place(line)}: "{cell}" is read as a decimal. For thousands, remove the point.')
        return NUMBER
    # Codes such as 007 are meant as text. A stray word or a decimal comma seldom is.
    strays = spell_numbers(texts).is_null()
    if strays.any() and 2 * texts.str.contains(r"^[+-]?[0-9][0-9.,]*$").sum() > len(texts):
        line, _, cell = cells.filter(strays).row(0)
        notice(
            f'{grid.place(line)}: "{cell[:60]}" is not a number like -1234.5, so all of "{name}" is '
            f"read as text. Correct or empty such cells, or name the column {name}:string."
        )
    return TEXT
