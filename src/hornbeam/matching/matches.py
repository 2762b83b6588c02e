"""Listing the distinct matches of a pattern, within a limit."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hornbeam.matching.pattern import Pattern
from hornbeam.matching.search import query, search
from hornbeam.rules.syntax import Rule, place_of
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of
from hornbeam.runtime.errors import require
from hornbeam.storage.fact_base import FactBase


def all_matches(base: FactBase, pattern: Pattern, terms: Sequence[int]) -> Iterator[Ints]:
    """Batches of rows (0, *terms). The 0 lets them serve as seeds."""
    return search(base, query(base, pattern, [], [0, *terms]), rows_of(0))


def distinct_matches(batches: Iterable[Ints], width: int, rule: Rule, limit: int) -> Ints:
    """The distinct rows of `all_matches`, sorted, without their first column."""
    parts, size, next_merge = [np.empty((0, 1 + width), np.int32)], 0, min(1 << 20, limit)
    for batch in batches:
        parts.append(batch.copy())
        size += len(batch)
        if size > next_merge:
            parts = [distinct_rows(np.concatenate(parts))]
            size = len(parts[0])
            next_merge = max(next_merge, min(2 * size, limit + limit // 4))
            _refuse_past(limit, size, rule)
    rows = distinct_rows(np.concatenate(parts))
    _refuse_past(limit, len(rows), rule)
    return rows[:, 1:]


def _refuse_past(limit: int, size: int, rule: Rule) -> None:
    require(
        size <= limit,
        f"{place_of(rule)}\nOver {limit:,} matches of this rule would be listed. "
        "Narrow the rule, or raise `max_facts=`.",
    )
