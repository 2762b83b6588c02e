"""A message that lists the first few of many things."""

from collections.abc import Iterable
from itertools import islice


def listing(heading: str, lines: Iterable[str], total: int, most: int = 10) -> str:
    """The heading, the first lines indented below it, and how many more there are."""
    shown = list(islice(lines, most))
    more = [f"and {total - len(shown):,} more"] if total > len(shown) else []
    return "\n  ".join([heading, *shown, *more])
