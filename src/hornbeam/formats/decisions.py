"""Suggestions that came back from review, with `accept` or `reject` in the column `decision`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from hornbeam.formats.bad_rows import shown
from hornbeam.formats.cleaning import clean_names
from hornbeam.formats.files import PathLike, ending_of
from hornbeam.formats.grid import Grid, Row
from hornbeam.formats.headers import ROLES
from hornbeam.formats.sources import grid_of
from hornbeam.formats.tables import columns_under, write_table
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

TRIPLE = list(ROLES)
DECISION = "decision"

_NEEDED = [*TRIPLE, DECISION]
_WRITTEN = [*TRIPLE, "score", "reason", "rule", DECISION]
_MEANINGS = {
    **dict.fromkeys(["accept", "accepted", "yes", "y", "true", "1", "1.0"], True),
    **dict.fromkeys(["reject", "rejected", "no", "n", "false", "0", "0.0"], False),
}
_LINE = " line"
"""No header cell starts with a space."""


class Decisions(NamedTuple):
    rows: pl.DataFrame
    """`line subject relation object accepted`, for the rows with a decision."""
    source: str
    unit: str

    def describe(self, rows: pl.DataFrame, what: str, most: int = 10) -> str:
        """A message that names some of the rows."""
        listed = rows.sort("line").select("line", *TRIPLE)[:most].rows()
        lines = [
            f"  {self.unit} {line}: {relation}({subject}, {target})"
            for line, subject, relation, target in listed
        ]
        more = [f"  and {len(rows) - most:,} more"] * (len(rows) > most)
        return "\n".join([f"{self.source}: {counted(len(rows), 'decision')} {what}", *lines, *more])


def read_decisions(source: Any) -> Decisions:
    """Read a file or a frame. A row that cannot be understood is an error, since it may hold a decision."""
    grid = _open(source)
    header = _header(grid)
    if header is None:
        raise HornbeamError(
            f"{grid.source} has no header with the columns {', '.join(_NEEDED)}. "
            "Keep the header that `complete` wrote, in any order."
        )
    rows = _cells(grid, header).select(*_NEEDED, line=_LINE)
    written = [name for name in header.cells if name in _WRITTEN]
    if written != sorted(written, key=_WRITTEN.index):
        notice(f"{grid.place(header.line)}: the columns are in another order, and were read by their names.")
    word = pl.col(DECISION).str.strip_chars().str.to_lowercase()
    rows = rows.filter(word != "").with_columns(
        accepted=word.replace_strict(_MEANINGS, default=None, return_dtype=pl.Boolean)
    )
    unknown = pl.format("the decision {} is neither accept nor reject", shown(pl.col(DECISION)))
    rows = grid.bad.remove(rows, pl.col("accepted").is_null(), unknown)
    rows = clean_names(rows, TRIPLE, grid.bad).cast(dict.fromkeys(TRIPLE, pl.String))
    disputed = pl.col("accepted").n_unique().over(TRIPLE) > 1
    rows = grid.bad.remove(rows, disputed, "this fact is both accepted and rejected")
    grid.bad.settle(
        skip=False, remedy="Nothing was changed. Write accept or reject, or leave a decision empty for later."
    )
    rows = rows.unique(TRIPLE, keep="first", maintain_order=True).select("line", *TRIPLE, "accepted")
    if rows.is_empty():
        notice(f"{grid.source} has nothing in its column {DECISION} yet.")
    return Decisions(rows, grid.source, grid.bad.unit)


def _open(source: Any) -> Grid:
    """Suggestions are written in UTF-8 whatever the encoding of the graph, so `--encoding` is no remedy."""
    try:
        return grid_of(source, "utf-8")
    except HornbeamError as error:
        if "--encoding" not in str(error):
            raise
        raise HornbeamError(f"{source} is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None


def _header(grid: Grid) -> Row | None:
    """The header, with Hornbeam's own columns in lower case. Title rows may stand above it."""
    for line, cells in _rows_on_top(grid):
        names = [cell.strip().lower() if cell.strip().lower() in _WRITTEN else cell.strip() for cell in cells]
        if set(_NEEDED) <= set(names):
            return Row(line, names)
    return None


def _cells(grid: Grid, header: Row) -> pl.DataFrame:
    """A column without a heading may hold misplaced decisions, so it gets one unless it is empty."""
    names = [name or f"column {number}" for number, name in enumerate(header.cells, 1)]
    table = columns_under(grid, header, names).rename(lambda key: _LINE if key == "line" else names[int(key)])
    unnamed = (name for name in names if name not in header.cells)
    return table.drop(name for name in unnamed if (table[name] == "").all())


def is_among(path: PathLike | None, files: Sequence[PathLike]) -> bool:
    resolved = [Path(file).expanduser().resolve() for file in files]
    return path is not None and Path(path).expanduser().resolve() in resolved


def check_replaceable(path: PathLike | None, in_place: bool) -> None:
    """Refuse an output that holds decisions, understood or not, unless `write_for_review` will keep them."""
    if path is None or not (file := Path(path).expanduser()).exists() or not file.stat().st_size:
        return
    try:
        # Every byte is a character of Latin-1, so this looks into text of any usual encoding.
        grid = grid_of(file, "latin-1")
        headers = _rows_on_top(grid)
    except HornbeamError:
        unreadable = f"{path} cannot be read, and may hold decisions. Remove it, or write to another file."
        require(ending_of(file) not in (".tsv", ".csv"), unreadable)
        return
    if ending_of(file) == ".xlsx":
        import fastexcel

        book = fastexcel.read_excel(file)
        sheets = sum(book.load_sheet(name, header_row=None).width > 0 for name in book.sheet_names)
        require(sheets < 2, f"{path} has {sheets} sheets, and writing would keep one. Write to another file.")
    for line, cells in [] if in_place else headers:
        if places := [at for at, cell in enumerate(cells) if re.fullmatch(f"(?ai)\\W*{DECISION}\\W*", cell)]:
            words = grid.body({DECISION: places[0]}, line, 2**20)[DECISION]
            filled = int((words.str.strip_chars() != "").sum())
            require(
                not filled,
                f"{path} holds {counted(filled, 'decision')}, which writing would destroy. "
                f"Add --decisions {path} to use and keep them, or write to another file.",
            )
            return


def _rows_on_top(grid: Grid) -> list[Row]:
    return grid.top if grid.names is None else [Row(0, grid.names)]


def write_for_review(suggestions: pl.DataFrame, path: PathLike) -> int:
    """Replace a reviewed file with new suggestions, and below them its own decided rows; count those.

    Columns that the reviewer added stay too, as do the rows that have something in them.
    """
    grid = _open(path)
    header = _header(grid)
    if header is None:
        raise HornbeamError(f"{path} changed during the run, and has lost its header. It was left as it is.")
    old = _cells(grid, header).drop(_LINE)
    grid.bad.settle(skip=False, remedy="The file was left as it is. Correct it.")
    added = [name for name in old.columns if name not in _WRITTEN]
    is_decided = pl.col(DECISION).str.strip_chars() != ""
    old = old.filter(
        pl.any_horizontal(is_decided, *(pl.nth(old.columns.index(name)) != "" for name in added))
    )
    if "score" in old.columns:
        old = old.with_columns(pl.col("score").str.replace(",", ".").cast(pl.Float64, strict=False))
    decided, noted = old.filter(is_decided), old.filter(~is_decided)
    fresh = suggestions.join(decided, TRIPLE, "anti", maintain_order="left")
    fresh = fresh.join(noted[[*TRIPLE, *added]], TRIPLE, "left", maintain_order="left")
    table = pl.concat(
        [fresh, noted.join(fresh, TRIPLE, "anti", maintain_order="left"), decided], how="diagonal"
    )
    write_table(table.with_columns(pl.col(pl.String).replace("", None)), path)
    return len(decided)
