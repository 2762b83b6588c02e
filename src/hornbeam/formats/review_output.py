"""Writing suggestions over a file that may have been reviewed, without losing a decision."""

import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from hornbeam.formats.decisions import (
    DECISION,
    LINE,
    MISPLACED,
    WRITTEN,
    open_review,
    review_cells,
    review_header,
)
from hornbeam.formats.files import PathLike, ending_of
from hornbeam.formats.grid import Grid, Row
from hornbeam.formats.sources import grid_of
from hornbeam.formats.tables import write_table
from hornbeam.graph import TRIPLE
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted

_COLUMNS_BESIDE = 3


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
        headers = grid.possible_headers
    except HornbeamError:
        unreadable = f"{path} cannot be read, and may hold decisions. Remove it, or write to another file."
        require(ending_of(file) not in (".tsv", ".csv"), unreadable)
        return
    if ending_of(file) == ".xlsx":
        import fastexcel

        book = fastexcel.read_excel(file)
        sheets = sum(book.load_sheet(name, header_row=None).width > 0 for name in book.sheet_names)
        require(sheets < 2, f"{path} has {sheets} sheets, and writing would keep one. Write to another file.")
    if not in_place and (held := _decisions_under(grid, headers)):
        raise HornbeamError(
            f"{path} holds {counted(held, 'decision')}, which writing would destroy. "
            f"Add --decisions {path} to use and keep them, or write to another file."
        )


def _decisions_under(grid: Grid, headers: list[Row]) -> int:
    """The rows with anything under `decision`, or with a decision beside it or under a changed heading."""
    for line, cells in headers:
        words = [re.sub(r"[^a-z]", "", cell.lower()) for cell in cells]
        if DECISION in words or {*TRIPLE, "score"} <= set(words):
            words += [""] * _COLUMNS_BESIDE
            columns = {str(at): at for at, word in enumerate(words) if word not in TRIPLE}
            is_decided = pl.any_horizontal(
                pl.col(key).cast(pl.String).str.contains(r"\S" if words[at] == DECISION else MISPLACED)
                for key, at in columns.items()
                if not grid.holds_lists(at)
            )
            return len(grid.body(columns, line, 2**20).filter(is_decided))
    return 0


def write_for_review(suggestions: pl.DataFrame, path: PathLike) -> int:
    """Replace a reviewed file with new suggestions, and below them its own decided rows; count those.

    Columns that the reviewer added stay too, as do the rows that have something in them.
    """
    grid = open_review(path)
    header = review_header(grid)
    if header is None:
        raise HornbeamError(f"{path} changed during the run, and has lost its header. It was left as it is.")
    old = review_cells(grid, header).drop(LINE)
    grid.bad.settle(skip=False, remedy="The file was left as it is. Correct it.")
    added = [name for name in old.columns if name not in WRITTEN]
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
