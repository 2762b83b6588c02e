"""TSV and CSV: the separator, quoting and escapes."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from hornbeam.graph.values import NUMERAL
from hornbeam.io.files import ending_of
from hornbeam.io.streams import MAX_LINE, checked_encoding, input_stream, read_lines
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.formulas import unguarded
from hornbeam.io.tables.grid import TOP_ROWS, Grid
from hornbeam.io.tables.result_headers import has_guarded_formulas, is_facts_header, is_result_header
from hornbeam.runtime.arrays import Flags
from hornbeam.runtime.errors import HornbeamError, require

_SEPARATORS = "\t,;|"
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_QUOTED = r'"(?:[^"]|"")*"'
FENCE = r"^\s*(?:`{3,}|~{3,})\s*[A-Za-z]*[\s,;|]*$"
MAX_SEPARATORS = 1_000_000
_ROWS_PER_WRITE = 200_000
_PLAIN_FROM_BYTES, _PLAIN_BLOCK, _PLAIN_COLUMNS = 1 << 20, 1 << 20, 32
_REGULAR_COLUMNS = 200
_TEXT = pl.col("text")


def write_tsv(frame: pl.DataFrame, stream: IO[bytes], header: bool = True) -> None:
    """Write a table. A result table escapes tabs, line ends and backslashes."""
    escaped = is_result_header(frame.columns)
    texts = pl.col(pl.String)
    frame = frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String})
    plain = escaped or not any(
        frame.select(texts.str.contains_any(["\t", "\n", "\r"]).any()).max_horizontal()
    )
    for offset in range(0, len(frame) or 1, _ROWS_PER_WRITE):
        part, headed = frame.slice(offset, _ROWS_PER_WRITE), header and not offset
        text = _tsv_bytes(part, headed, quoted=not plain)
        # Escapes are rare, and counting the control bytes is far quicker than searching each cell.
        controls = np.count_nonzero(np.frombuffer(text, np.uint8) <= ord("\r"))
        if escaped and (b"\\" in text or controls != (len(part) + headed) * part.width):
            text = _tsv_bytes(part.with_columns(texts.str.replace_many(_ESCAPES)), headed, quoted=False)
        stream.write(text)


def _tsv_bytes(frame: pl.DataFrame, header: bool, quoted: bool) -> bytes:
    """Written to memory first, so that a closed pipe or a full disk raises Python's own error."""
    buffer = BytesIO()
    frame.write_csv(
        buffer, separator="\t", include_header=header, quote_style="always" if quoted else "never"
    )
    return buffer.getvalue()


def read_delimited(path: Path, encoding: str, triples: bool, chosen: str | None = None) -> Grid:
    """`triples` allows the dot that AMIE's graph files have after a row's final `>`.

    `chosen` is the user's separator. It is for all the tables of a graph, so one without it keeps its own.
    """
    chosen = None if chosen is None else _checked_separator(chosen)
    is_utf8 = codecs.lookup(checked_encoding(encoding)).name == "utf-8"
    if triples and is_utf8 and chosen is None and (grid := _plain_grid(path)):
        return grid
    lines = _unfenced(read_lines(path, encoding).to_frame().with_row_index("line", 1))
    if declared := re.fullmatch(
        rf'"?sep=([{_SEPARATORS}])"?[{_SEPARATORS}\s]*', lines["text"][0], re.IGNORECASE
    ):
        lines = lines.slice(1)
    _refuse_wide(path, lines)
    top = _top_lines(lines["text"])
    is_chosen = chosen is not None and any(chosen in line for line in (top if triples else top[:1]))
    if is_chosen and chosen == " ":
        return _words_grid(path, lines)
    separator = chosen if chosen and is_chosen else declared[1] if declared else _separator(path, top)
    split_top = [line.split(separator) for line in top]
    bad = BadRows(str(path))
    quoted = lines["text"].str.contains('"', literal=True).any()
    if quoted and separator == "\t":
        quoted = not any(map(is_facts_header, split_top)) and _saved_with_quotes(lines, top)
    if quoted:
        rows = _quoted_cells(lines, separator, bad)
        split_top = [[cell.strip('"') for cell in cells] for cells in split_top]
    else:
        text = _TEXT.str.strip_suffix("\r")
        ours = any(map(is_result_header, split_top))
        if triples and not ours and lines["text"].str.contains(r">\s*\.\s*$").any():
            text = text.str.replace(r">\s*\.\s*$", ">")
        rows = lines.lazy().select("line", cells=text.str.split(separator))
    if separator != "\t" and top and all(_is_spaced(line, separator) for line in top):
        rows = rows.with_columns(pl.col("cells").list.eval(pl.element().str.strip_prefix(" ")))
    escaped = separator == "\t" and any(map(is_result_header, split_top))
    if escaped and lines["text"].str.contains("\\", literal=True).any():
        unescaped = pl.element().str.replace_many(list(_ESCAPES.values()), list(_ESCAPES))
        rows = rows.with_columns(pl.col("cells").list.eval(unescaped))
    if any(map(has_guarded_formulas, split_top)):
        rows = rows.with_columns(pl.col("cells").list.eval(unguarded(pl.element())))
    return Grid(rows, bad)


def _unfenced(lines: pl.DataFrame) -> pl.DataFrame:
    """A table that was copied from Markdown may have a fence on its first line and on its last."""
    ends = (part.filter(_TEXT.str.contains(r"\S")) for part in (lines.head(TOP_ROWS), lines.tail(TOP_ROWS)))
    fences = pl.concat([next(ends).head(1), next(ends).tail(1)]).filter(_TEXT.str.contains(FENCE))["line"]
    blanked = pl.when(pl.col("line").is_in(fences.implode())).then(pl.lit("")).otherwise(_TEXT)
    return lines.with_columns(text=blanked) if len(fences) else lines


def _checked_separator(given: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given.lower(), given)
    is_valid = re.fullmatch(r"[\x01-\x7f]", separator) and separator not in '"\r\n'
    require(bool(is_valid), f'`separator=` is one ASCII character, "tab" or "space", and not {given!r}.')
    return separator


def _words_grid(path: Path, lines: pl.DataFrame) -> Grid:
    """Any run of spaces and tabs separates two cells, except inside quotes."""
    word = pl.element()
    unquoted = word.str.extract(r'(?s)^"(.*)"$').str.replace_all('""', '"', literal=True).fill_null(word)
    cells = _TEXT.str.extract_all(rf"{_QUOTED}[^ \t\r]*|[^ \t\r]+").list.eval(unquoted)
    return Grid(lines.lazy().select("line", cells=cells), BadRows(str(path)))


def _refuse_wide(path: Path, lines: pl.DataFrame) -> None:
    """Each cell of a header becomes a column, and an empty cell costs far more memory than its one byte."""
    long = lines.filter(_TEXT.str.len_bytes() > MAX_SEPARATORS)
    for separator in _SEPARATORS:
        wide = long.filter(_TEXT.str.count_matches(separator, literal=True) > MAX_SEPARATORS)["line"]
        if len(wide):
            raise HornbeamError(
                f"{path}, line {wide[0]} has over {MAX_SEPARATORS:,} separators, which is the limit. "
                "Check that the file is a table."
            )


def _plain_grid(path: Path) -> Grid | None:
    """The same cells as categories, if the file is large and has no quotes, escapes or overlong rows."""
    if not path.is_file() or path.stat().st_size < _PLAIN_FROM_BYTES:
        return None
    with input_stream(path) as stream:
        blocks = _whole_lines(stream)
        first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        sample = first[: 1 << 16].decode(errors="replace").split("\n")[:-1]
        top = _top_lines(sample)
        if b'"' in first or b"\0" in first or not top or top[0] != sample[0].removesuffix("\r"):
            return None
        separator = _separator(path, top)
        width = top[0].count(separator) + 1
        if not 3 <= width <= _PLAIN_COLUMNS or top[0].lower().startswith("sep="):
            return None
        if separator != "\t" and all(_is_spaced(line, separator) for line in top):
            return None
        from hornbeam.io.tables.plain_cells import plain_cells

        if (found := plain_cells(chain([first], blocks), separator, width)) is None:
            return None
    names, columns = found
    is_ours = any(is_result_header(line.split(separator)) for line in top)
    is_guarded = "'" in names and any(has_guarded_formulas(line.split(separator)) for line in top)
    if is_guarded or any(special in names for special in '"\0\r' + "\\" * is_ours):
        return None
    if not is_ours and pl.Series([names]).str.contains(r"(?m)(?:^|>)\s*\.\s*$")[0]:
        return None
    cells = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    return Grid(cells.with_row_index("line", 1).lazy(), BadRows(str(path)))


def _whole_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """A line that may be past the limit ends the blocks with a NUL, which leaves the file to `read_lines`."""
    while block := stream.read(_PLAIN_BLOCK):
        block += (rest := stream.readline(_PLAIN_BLOCK))
        if len(rest) == _PLAIN_BLOCK:
            yield b"\0\n"
            return
        yield block if block.endswith(b"\n") else block + b"\n"


def _is_spaced(line: str, separator: str) -> bool:
    """Whether a space follows every separator before unquoted text, and so is not part of a value."""
    bare, mark = re.sub(_QUOTED, '"', line), re.escape(separator)
    return f"{separator} " in bare and not re.search(f'{mark}[^ "{mark}]', bare)


def _top_lines(lines: Iterable[str]) -> list[str]:
    filled = (line.removesuffix("\r") for line in lines if re.search(rf"[^\s{_SEPARATORS}]", line))
    return list(islice(filled, TOP_ROWS))


def _separator(path: Path, top: list[str]) -> str:
    """The one that cuts the most of the first lines into equally many cells."""
    usual = "," if ending_of(path) == ".csv" else "\t"
    one_column = bool(top) and top[0].strip('" ').lower() in ("rule", "id", "~id", ":id")
    if one_column or (usual == "\t" and sum("\t" in line for line in top) * 3 > len(top)):
        return usual
    starts_cell = rf'(?:^|(?<=[{_SEPARATORS}]))[ ]*"(?:[^"]++|"")*+(?:"|\Z)'
    bare = re.sub(starts_cell, "_", "\n".join(top), flags=re.MULTILINE).split("\n")

    def regularity(separator: str) -> tuple[int, bool]:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return max(((lines, cuts > 1) for cuts, lines in counts.items()), default=(0, False))

    best = max(_SEPARATORS, key=regularity)
    if not regularity(best)[0]:
        return usual
    if best == "," and regularity(",") == regularity(";"):
        # As in `Smith, Jo` and `1,5`.
        commas_are_text = not any(re.search(r",(?! )(?!(?<=\d,)\d)", line) for line in bare)
        message = "both commas and semicolons could separate the cells. Add a first line `sep=,` or `sep=;`."
        require(commas_are_text, f"{path}: {message}")
        return ";"
    return best


def _saved_with_quotes(lines: pl.DataFrame, top: list[str]) -> bool:
    """Whether a TSV's quotes are quoting: all its text is in them, or some are doubled and none is stray."""
    text = lines["text"].str.strip_suffix("\r").str.join("\n")

    def all_cells_are(cell: str) -> bool:
        return bool(text.str.contains(rf"^(?:{cell})(?:[\t\n](?:{cell}))*$")[0])

    if not all_cells_are(rf'{_QUOTED}|[^"\t\n]*'):
        return False
    if text.str.contains(r'(?m)(?:^|\t)"(?:[^"\t]*"")+[^"\t]*"(?:\t|$)')[0]:
        return True
    return top[0].endswith('"') and all_cells_are(rf"{_QUOTED}|{NUMERAL}|NA|TRUE|FALSE|")


def _quoted_cells(lines: pl.DataFrame, separator: str, bad: BadRows) -> pl.LazyFrame:
    """Polars splits the lines that are whole rows of the usual width, and the `csv` module the rest.

    Polars is many times faster, but does not say on which line a record starts or goes wrong.
    """
    text, mark = lines["text"], re.escape(separator)
    if text.str.contains(rf'(?:^|[{mark}]) +"|" +(?:[{mark}\r]|$)').any():
        padded = rf"(?m)(^|[{mark}]) *({_QUOTED}) *"
        text = text.str.join("\n").str.replace_all(padded, "$1$2").str.split("\n")[0].alias("text")
    widths = text.head(TOP_ROWS).str.replace_all(_QUOTED, "").str.count_matches(separator, literal=True) + 1
    width, cell = int(np.clip(max(widths.mode()), 2, _REGULAR_COLUMNS)), rf'(?:{_QUOTED}|[^"\r{mark}]*)'
    is_regular = text.str.contains(rf"^{cell}(?:[{mark}]{cell}){{{width - 1}}}\r?$").to_numpy().copy()
    records = list(_irregular_records(text, is_regular, separator, lines["line"][0], bad))
    header = pl.Series([separator.join(map(str, range(width)))])
    joined = header.append(text.filter(is_regular)).str.join("\n")[0] + "\n"
    columns = pl.read_csv(joined.encode(), separator=separator, infer_schema=False).fill_null("")
    rows = columns.select(line=lines["line"].filter(is_regular), cells=pl.concat_list(pl.all()))
    return pl.concat([rows, pl.DataFrame(records, rows.schema, orient="row")]).sort("line").lazy()


def _irregular_records(
    text: pl.Series, is_regular: Flags, separator: str, first_line: int, bad: BadRows
) -> Iterator[tuple[int, list[str]]]:
    """(line, cells) of each record that starts on an irregular line. Its later lines become irregular."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    end = 0
    for start in np.flatnonzero(~is_regular).tolist():
        if start >= end:
            reader = csv.reader(
                (text[k] + "\n" for k in range(start, len(text))), delimiter=separator, strict=True
            )
            try:
                yield first_line + start, next(reader)
            except csv.Error:
                cause = 'a quote is never closed, or text follows it; inside quotes, a quote is written ""'
                bad.add(first_line + start, cause)
            end = start + reader.line_num
            is_regular[start:end] = False
