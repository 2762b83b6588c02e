"""Files as bytes and as text, through gzip where the name says so."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from hornbeam.io.files import PathLike, atomic_output, is_gzip
from hornbeam.runtime.errors import HornbeamError, require

_BLOCK = 1 << 22
MAX_LINE = 1 << 25


@contextmanager
def input_stream(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise HornbeamError(f"{path} is cut short, or is not gzip ({error}). Get a whole copy.") from None
    except OSError as error:
        raise HornbeamError(f"{path} could not be read: {error.strerror or error}.") from None


@contextmanager
def output_stream(path: PathLike) -> Iterator[IO[bytes]]:
    """An atomic output. Gzip gets no name or time, so that equal results are equal files."""
    with atomic_output(path) as temporary, temporary.open("wb") as stream:
        if is_gzip(Path(path)):
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                yield cast(IO[bytes], packed)
        else:
            yield stream


def checked_encoding(encoding: str) -> str:
    try:
        "x".encode(encoding)
    except (LookupError, UnicodeError):
        raise HornbeamError(f'`encoding="{encoding}"` is unknown. Try cp1252, latin-1 or utf-16.') from None
    return encoding


def text_blocks(path: Path, encoding: str) -> Iterator[str]:
    """The file's text without a BOM, in pieces. Line ends stay as they are, unless they are all bare CRs."""
    decoder = codecs.getincrementaldecoder(checked_encoding(encoding))()
    advice = 'If it is text, name its encoding, as in `encoding="cp1252"` or `encoding="utf-16"`.'
    bare_returns, blank, offset = False, True, 0
    with input_stream(path) as stream:
        while True:
            data = stream.read(_BLOCK)
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                line = _line_at(path, offset + getattr(error, "start", 0))
                cause = "is binary, or is not" if data else "is cut short, or is not"
                raise EncodingError(
                    f"{path}, line {line}: the file {cause} {encoding} text. {advice}"
                ) from None
            if not data:
                break
            if not offset:
                text = text.removeprefix("\ufeff")
                binary = "\0" in text[:4096].partition("\n")[0]
                if binary:
                    raise EncodingError(
                        f"{path}, line 1: the file is binary, or is not {encoding} text. {advice}"
                    )
                bare_returns = "\n" not in text and not text.endswith("\r", _BLOCK - 1)
            offset += len(data)
            blank = blank and not text.strip()
            yield text.replace("\r", "\n") if bare_returns else text
    require(not blank, f"{path} is empty. Check that it was saved or copied in full.")


def _line_at(path: Path, offset: int) -> int:
    """Counted only after an error, which spares every good file a pass."""
    if not path.is_file():
        return 1
    with input_stream(path) as stream:
        return 1 + sum(stream.read(min(_BLOCK, left)).count(b"\n") for left in range(offset, 0, -_BLOCK))


def bounded(blocks: Iterator[str], path: Path, marks: str = "\n", piece: str = "line") -> Iterator[str]:
    """The same text, with an error as soon as the stretch between two marks is past the limit."""
    waiting: list[str] = []
    length = 0
    for block in blocks:
        waiting.append(block)
        found = [mark for mark in marks if mark in block]
        length += min(map(block.find, found), default=len(block))
        require(
            length <= MAX_LINE,
            f"{path} has a {piece} of over {MAX_LINE:,} characters, which is the limit. "
            "Check that the file is what its ending says.",
        )
        if found:
            yield "".join(waiting)
            waiting, length = [], len(block) - max(map(block.rfind, found)) - 1
    if waiting:
        yield "".join(waiting)


def read_text(path: Path, encoding: str) -> str:
    return "".join(bounded(text_blocks(path, encoding), path))


def read_lines(path: Path, encoding: str) -> pl.Series:
    """The text between line feeds. The CR of a CRLF stays, since inside quotes it is data."""
    parts, unfinished = [], ""
    for block in bounded(text_blocks(path, encoding), path):
        lines = pl.Series([unfinished + block]).str.split("\n")[0]
        unfinished = lines[-1]
        parts.append(lines.head(-1))
    return pl.concat([*parts, pl.Series([unfinished] if unfinished else [], dtype=pl.String)]).rename("text")


class EncodingError(HornbeamError):
    """A file is not text in the encoding that it was read with."""
