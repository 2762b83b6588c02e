"""Proposing how tables become a graph."""

from collections.abc import Sequence
from typing import Any

from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.relational.proposing import proposed_mapping
from hornbeam.io.mappings import TableMapping
from hornbeam.io.sources import flatten


def map(
    *sources: Any,
    separator: str | None = None,
    null: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
) -> TableMapping:
    """Propose a mapping, with the keys and foreign keys that names and values suggest.

    Args:
        sources: Folders and files of tables, or one SQLite file or database URL.
        separator: The character between cells, or `tab` or `space`. By default it is detected.
        null: Words that stand for no value, beside the usual ones that are found.
        encoding: The encoding of text files.
    """
    options = ReadOptions(separator=separator, null=null, encoding=encoding)
    return proposed_mapping(list(flatten(sources)), options)
