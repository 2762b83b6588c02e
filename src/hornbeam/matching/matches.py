"""Listing the distinct matches of a pattern, within a limit."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar, cast

import numpy as np

from hornbeam.cluster.team import Exchanges
from hornbeam.matching.evaluation import SEED_ROW, Bindings, Evaluator
from hornbeam.matching.local_source import LocalSource, TooManyRows
from hornbeam.matching.operations import for_seed
from hornbeam.matching.pattern import Pattern
from hornbeam.matching.search import query, search
from hornbeam.rules.syntax import Rule, place_of
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of
from hornbeam.runtime.errors import require
from hornbeam.runtime.sorted_keys import dense_codes
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

T = TypeVar("T")
_EVALUATED_AT_ONCE = 1 << 22
_PARTS = 8
"""Into how many parts a batch is cut, if its searches find too much to hold."""


def _result(steps: Exchanges[T]) -> T:
    try:
        next(steps)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("A local source never waits.")


def evaluated(
    base: FactBase,
    pattern: Pattern,
    inputs: Sequence[int],
    batches: Iterable[Ints],
    terms: Sequence[int],
    workers: Workers | None = None,
) -> Iterator[Ints]:
    """Run a pattern's operations on batches of its `inputs`, and yield rows of `terms`.

    It may add values and indexes to the fact base, so no other thread may be searching.
    """
    for batch in batched(batches, _EVALUATED_AT_ONCE, _EVALUATED_AT_ONCE):
        if len(inputs) == 1 < len(pattern.variables):  # The matcher gave an id for each of its matches.
            batch = batch[dense_codes([batch[:, 0]], len(batch))[1]]
        pending = [batch]
        while pending:
            rows = pending.pop()
            evaluator = Evaluator(LocalSource(base, workers, may_refuse=len(rows) > 1))
            try:
                found = _result(evaluator.finish(pattern, Bindings.of(inputs, rows)))
            except TooManyRows:
                pending += np.array_split(rows, min(len(rows), _PARTS))[::-1]
            else:
                yield _result(evaluator.id_rows(found, terms))


def batched(parts: Iterable[Ints], size: int, large: int) -> Iterator[Ints]:
    """Join small arrays into some of about this size. A `large` one is passed on as it is."""
    waiting: list[Ints] = []
    for part in parts:
        if len(part) >= large:
            yield part
        elif len(part):
            waiting.append(part)
            if sum(map(len, waiting)) >= size:
                yield np.concatenate(waiting)
                waiting = []
    if waiting:
        yield np.concatenate(waiting) if len(waiting) > 1 else waiting[0]


def matches_from(
    base: FactBase,
    pattern: Pattern,
    seed: Sequence[int],
    rows: Ints,
    terms: Sequence[int],
    workers: Workers | None = None,
) -> Iterator[Ints]:
    """Batches of rows (position in `rows`, *terms), in order, for rows of ids for the terms `seed`."""
    seeds = rows_of(0, np.arange(len(rows)), *rows.T)
    if not pattern.operations:
        return search(base, query(base, pattern, [SEED_ROW, *seed], [SEED_ROW, *terms]), seeds)
    pattern, given = for_seed(pattern, seed)
    inputs = [SEED_ROW, *pattern.inputs(terms)]
    batches = search(base, query(base, pattern.bare, [SEED_ROW, *given], inputs), seeds)
    return evaluated(base, pattern, inputs, map(np.copy, batches), [SEED_ROW, *terms], workers)


def all_matches(
    base: FactBase, pattern: Pattern, terms: Sequence[int], workers: Workers | None = None
) -> Iterator[Ints]:
    """Batches of rows (0, *terms). The 0 lets them serve as seeds."""
    return matches_from(base, pattern, [], np.empty((1, 0), np.int32), terms, workers)


def has_match(base: FactBase, pattern: Pattern) -> bool:
    return any(len(batch) for batch in all_matches(base, pattern, []))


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
