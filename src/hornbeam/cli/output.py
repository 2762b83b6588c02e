"""Results on standard output, and remarks on standard error."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from hornbeam.graph.graph import Graph
    from hornbeam.io.tables.formats import Table

ANSWER_IS_NO, BAD_INPUT, ANSWER_UNKNOWN, FAILED, INTERRUPTED = 1, 2, 3, 4, 130
_ROWS_ON_SCREEN = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def say(message: str) -> None:
    with suppress(OSError):  # A closed standard error must not fail the command.
        print(printable(message), file=sys.stderr, flush=True)


def deliver(
    table: "Table",
    output: Path | None,
    on_screen: Sequence[str] = (),
    for_all: str = "-o FILE writes them all.",
) -> int:
    """Write a result to its file. Without one, a terminal gets the first rows and a pipe gets the whole TSV.

    `on_screen` picks the columns for a terminal, where a wide table would be unreadable. Returns the count.
    """
    from hornbeam.io.tables.formats import CountedParts, write_table, write_text_table
    from hornbeam.io.tables.result_headers import SOURCE_ROW

    parts = CountedParts(table)
    if output is not None:
        write_table(parts, output)
    elif sys.stdout.isatty():
        first = next(remaining := iter(parts))
        places = [SOURCE_ROW] if on_screen and SOURCE_ROW in set(first.columns) - set(on_screen) else []
        show(first.select(*on_screen or first.columns, *places), sum(map(len, remaining)), for_all)
    else:
        with suppress(BrokenPipeError):  # A reader such as `head` closed the pipe.
            sys.stdout.flush()
            write_text_table(parts, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    return parts.rows


def presented(findings: "pl.DataFrame", graph: "Graph", output: Path | None) -> "pl.DataFrame":
    """Findings with the names of their nodes and their source rows, as a terminal or a table has them."""
    from hornbeam.reporting.annotations import annotate, for_screen

    is_on_screen = output is None and sys.stdout.isatty()
    return for_screen(findings, graph, _ROWS_ON_SCREEN) if is_on_screen else annotate(findings, graph)


def show(frame: "pl.DataFrame", further_rows: int = 0, for_all: str = "") -> None:
    """Print the first rows as a readable table."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if frame.is_empty():
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, dtype in frame.schema.items():
        heading = Text(printable(name.replace("_", " ")))
        table.add_column(heading, justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in frame.head(_ROWS_ON_SCREEN).iter_rows():
        table.add_row(*(Text(_cell(value)) for value in row))
    if len(frame) + further_rows > _ROWS_ON_SCREEN:
        table.caption = Text(
            f"The first {table.row_count} of {len(frame) + further_rows:,} rows. {printable(for_all)}"
        )
    Console().print(table)


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else printable("" if value is None else str(value))


class Answer(Exception):
    """Ends a command whose answer is no, or unknown. `typer.Exit(1)` would look like a failure in Typer."""

    def __init__(self, status: int) -> None:
        self.status = status


def write_text(text: str) -> None:
    """A pipe gets the exact text in UTF-8, and a terminal gets what it can safely show."""
    shown = sys.stdout.isatty()
    data = printable(text).encode(sys.stdout.encoding, "backslashreplace") if shown else text.encode()
    with suppress(BrokenPipeError):  # A reader such as `head` closed the pipe.
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
