"""A result that is text and not a table."""

import sys
from contextlib import suppress

from hornbeam.cli.output import printable


def write_text(text: str) -> None:
    """A pipe gets the exact text in UTF-8, and a terminal gets what it can safely show."""
    shown = sys.stdout.isatty()
    data = printable(text).encode(sys.stdout.encoding, "backslashreplace") if shown else text.encode()
    with suppress(BrokenPipeError):  # The reader, such as `head`, has what it wanted.
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
