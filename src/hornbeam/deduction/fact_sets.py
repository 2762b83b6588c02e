"""Sets of facts, as rows (label, source, target, rank)."""

import numpy as np

from hornbeam.runtime.arrays import Flags, Ints, Longs, run_starts
from hornbeam.runtime.sorted_keys import groups_of, pair_keys

NO_ROWS = np.empty((0, 4), np.int32)


def where(rows: Ints, chosen: Flags) -> Ints:
    """`rows[chosen]`, several times faster."""
    return np.compress(chosen, rows, axis=0)


def _by_label(rows: Ints) -> dict[int, Longs | slice]:
    """The positions of each label's rows."""
    if not len(rows):
        return {}
    labels = np.ascontiguousarray(rows[:, 0])
    if (highest := int(labels.max())) == labels.min():
        return {highest: slice(None)}
    groups = groups_of(labels.astype(np.min_scalar_type(highest)))  # Short keys sort by radix.
    return {int(labels[group[0]]): group for group in groups}


def _keys(rows: Ints) -> Longs:
    return pair_keys(rows[:, 1], rows[:, 2])


def distinct_facts(*parts: Ints) -> Ints:
    """Each (label, source, target) once, sorted, with a rank of 0."""
    rows = np.concatenate([NO_ROWS, *parts])
    every_key, filled = _keys(rows), 0
    for label, group in _by_label(rows).items():
        keys = np.sort(every_key[group])
        keys = keys[run_starts(keys)]
        part, filled = rows[filled : filled + len(keys)], filled + len(keys)
        part[:, 0], part[:, 1], part[:, 2], part[:, 3] = label, keys >> 32, keys, 0
    return rows[:filled]


def are_among(rows: Ints, distinct: Ints) -> Flags:
    """Whether each fact is one of some `distinct_facts`."""
    found, others = np.zeros(len(rows), np.bool_), _by_label(distinct)
    every_key, other_keys = _keys(rows), _keys(distinct)
    for label, group in _by_label(rows).items():
        if label in others:
            keys, known = every_key[group], other_keys[others[label]]
            found[group] = known[np.minimum(np.searchsorted(known, keys), len(known) - 1)] == keys
    return found
