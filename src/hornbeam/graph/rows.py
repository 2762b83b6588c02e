"""Sets of facts, as rows (arc, source, target, rank)."""

import numpy as np

from hornbeam.runtime.arrays import Flags, Ints, Longs, run_starts
from hornbeam.runtime.sorted_keys import groups_of, pair_keys

NO_ROWS = np.empty((0, 4), np.int32)


def where(rows: Ints, chosen: Flags) -> Ints:
    """`rows[chosen]`, several times faster."""
    return np.compress(chosen, rows, axis=0)


def _by_arc(rows: Ints) -> dict[int, Longs | slice]:
    """The positions of each arc's rows."""
    if not len(rows):
        return {}
    arcs = np.ascontiguousarray(rows[:, 0])
    if (highest := int(arcs.max())) == arcs.min():
        return {highest: slice(None)}
    groups = groups_of(arcs.astype(np.min_scalar_type(highest)))  # Short keys sort by radix.
    return {int(arcs[group[0]]): group for group in groups}


def _keys(rows: Ints) -> Longs:
    return pair_keys(rows[:, 1], rows[:, 2])


def distinct_facts(*parts: Ints) -> Ints:
    """Each (arc, source, target) once, sorted, with a rank of 0."""
    rows = np.concatenate([NO_ROWS, *parts])
    every_key, filled = _keys(rows), 0
    for arc, group in _by_arc(rows).items():
        keys = np.sort(every_key[group])
        keys = keys[run_starts(keys)]
        part, filled = rows[filled : filled + len(keys)], filled + len(keys)
        part[:, 0], part[:, 1], part[:, 2], part[:, 3] = arc, keys >> 32, keys, 0
    return rows[:filled]


def facts_among(rows: Ints, distinct: Ints) -> Flags:
    """Whether each fact is one of some `distinct_facts`."""
    found, others = np.zeros(len(rows), np.bool_), _by_arc(distinct)
    every_key, other_keys = _keys(rows), _keys(distinct)
    for arc, group in _by_arc(rows).items():
        if arc in others:
            keys, known = every_key[group], other_keys[others[arc]]
            found[group] = known[np.minimum(np.searchsorted(known, keys), len(known) - 1)] == keys
    return found
