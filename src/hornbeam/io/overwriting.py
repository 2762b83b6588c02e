"""Refusing to write over what a person added to an earlier result."""

import hashlib
import json
import re
import zipfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import polars as pl

from hornbeam.io.checksums import SIGNATURE, is_edited_table, is_edited_text
from hornbeam.io.files import FACT_ENDINGS, TABLE_ENDINGS, PathLike, ending_of
from hornbeam.io.streams import input_stream, read_text
from hornbeam.io.tables.formats import columns_under, open_grid
from hornbeam.io.tables.grid import TOP_ROWS, Grid, Row
from hornbeam.io.tables.result_headers import added_columns, holds_data, is_facts_header
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import counted, notices_muted

MISPLACED = r"(?i)^\s*(?:accept|reject)(?:ed)?\s*$"
"""Matches a cell that can only be a decision, whichever column it is in."""

_PEEKED_BYTES = 1 << 16
# LibreOffice saves a typed TRUE or FALSE as a formula.
_FORMULA_OR_LINK = re.compile(rb"<(?:\w+:)?(?:hyperlink |f(?: [^>]*)?>(?!TRUE\(\)|FALSE\(\)))")


def check_replaceable(path: PathLike | None, force: bool, keeps_cells: bool = False) -> None:
    """`keeps_cells` says that the new table will carry over the decisions and the added columns."""
    if force or path is None or not (file := Path(path).expanduser()).is_file() or not file.stat().st_size:
        return
    with notices_muted():
        work = _beside_the_table(file) or ("" if keeps_cells else _added_work(file))
    if work:
        held, advice = work, "Write"
        if isinstance(work, int):
            held = counted(work, "decision")
            advice = f'Add `decisions="{path}"` to use and keep them, write'
        raise HornbeamError(
            f"{path} holds {held}, which writing would destroy. {advice} to another file, "
            "or pass `force=True`."
        )


def _beside_the_table(file: Path) -> str:
    if ending_of(file) != ".xlsx" or not zipfile.is_zipfile(file):
        return ""
    with zipfile.ZipFile(file) as book:
        parts = book.namelist()
        sheets = [name for name in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
        filled, has_formulas = 0, False
        for name in sheets:
            is_filled = False
            with book.open(name) as sheet:
                while block := sheet.read(_PEEKED_BYTES * 64):
                    has_formulas |= bool(_FORMULA_OR_LINK.search(block))
                    is_filled = is_filled or bool(re.search(rb"<(?:\w+:)?(?:v|is)>", block))
            filled += is_filled
    if filled > 1:
        return counted(filled, "sheet")
    if has_formulas:
        return "formulas or links"
    has_comments = any(re.match(r"xl/(threadedC|c)omments", name) for name in parts)
    return "comments on its cells" if has_comments else ""


def _added_work(file: Path) -> str | int:
    """The number of decisions in a file, or else a description of any other edits."""
    try:
        if ending_of(file) not in TABLE_ENDINGS:
            is_proposed = (SIGNATURE if ending_of(file) in FACT_ENDINGS else "# ") in _peek(file)
            is_edited = is_proposed and is_edited_text(read_text(file, _encoding(file)))
            return "rules that were edited" if is_edited else ""
        headers = _possible_headers(file)
    except (HornbeamError, pl.exceptions.PolarsError):
        return ""  # The file is not a result, or is unreadable.
    for cells in headers:
        if (added := added_columns(cells)) is None:
            continue
        # A table of facts may be very large, and nobody reviews it row by row.
        is_plain = is_facts_header(cells) and not {"rule", "decision"} & {cell.lower() for cell in cells}
        work = "" if is_plain else _work_in_rows(file, _checksum(file))
        return work or (f'the added column "{added[0]}"' if added else "")
    return ""


def _peek(file: Path) -> str:
    """The ASCII characters at the start of a file in any usual encoding."""
    with input_stream(file) as stream:
        return stream.read(_PEEKED_BYTES).replace(b"\0", b"").decode("ascii", "ignore")


def _encoding(file: Path) -> str:
    """Excel saves "Unicode Text" as UTF-16, and CSV in a code page, for which Latin-1 can stand."""
    with input_stream(file) as stream:
        if stream.read(2) in (b"\xff\xfe", b"\xfe\xff"):
            return "utf-16"
    with suppress(HornbeamError):
        read_text(file, "utf-8")
        return "utf-8"
    return "latin-1"


def _possible_headers(file: Path) -> list[list[str]]:
    """The rows that may be the header, found without reading all of a large file."""
    if ending_of(file) == ".parquet":
        return [list(pl.read_parquet_schema(file))]
    if ending_of(file) == ".xlsx":
        return [row.cells for row in open_grid(file, "utf-8").possible_headers]
    lines = _peek(file).splitlines()[: 2 * TOP_ROWS]
    if ending_of(file) == ".jsonl":
        with suppress(ValueError, TypeError, IndexError):
            return [list(map(str, json.loads(lines[0])))]
    return [[cell.strip('" ') for cell in re.split(r"[\t,;|]", line)] for line in lines]


def _checksum(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


@lru_cache(maxsize=1)  # A command asks before its work, and again as it writes.
def _work_in_rows(file: Path, checksum: bytes) -> str | int:
    try:
        grid = open_grid(file, _encoding(file) if ending_of(file) in (".tsv", ".csv") else "utf-8")
        header = next(row for row in grid.possible_headers if added_columns(row.cells) is not None)
        added = added_columns(header.cells)
        return _work_under(grid, header) or (f'the added column "{added[0]}"' if added else "")
    except (HornbeamError, StopIteration):
        return "a result that cannot be read, and may have decisions or notes"


def _work_under(grid: Grid, header: Row) -> str | int:
    names = [cell.lower() or f" {position}" for position, cell in enumerate([*header.cells, "", "", ""])]
    cells = columns_under(grid, header._replace(cells=[*header.cells, "", "", ""]), names)
    cells = cells.drop("line").rename(lambda position: names[int(position)]).cast(pl.String)
    grid.bad.settle(skip=False)
    is_decided = pl.any_horizontal(
        pl.col(name).str.contains(r"\S" if name == "decision" else MISPLACED)
        for name in names
        if name != "replacement" and not holds_data(name)
    )
    if decisions := len(cells.filter(is_decided)):
        return decisions
    if any(cells[name].str.contains(r"\S").any() for name in names if name.startswith(" ")):
        return "notes in a column without a heading"
    return "rules that were edited" if is_edited_table(cells) else ""
