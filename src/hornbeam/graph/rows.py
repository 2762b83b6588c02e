"""Facts by id. Every layer holds them as int32 rows (arc, source, target), and a fact base adds a rank.

An *arc* is a predicate with a direction: predicate `p` has the forward arc `2p` and the inverse `2p + 1`.
The source of a forward arc is a node, and its target is a node, a label or a value.
"""

import numpy as np

from hornbeam.graph.names import ABSENT
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of, run_starts
from hornbeam.runtime.sorted_keys import groups_of, pair_keys

ARC, SOURCE, TARGET, RANK = range(4)
NO_ROWS = np.empty((0, 4), np.int32)


def where(rows: Ints, chosen: Flags) -> Ints:
    """`rows[chosen]`, several times faster."""
    return np.compress(chosen, rows, axis=0)


def forwards(rows: Ints) -> Ints:
    """The same facts, each under its forward arc."""
    arcs, sources, targets = rows.T[:RANK]
    return rows_of(arcs & ~1, np.where(arcs & 1, targets, sources), np.where(arcs & 1, sources, targets))


def distinct_facts(*parts: Ints) -> Ints:
    """Each fact once, sorted, with a rank of 0."""
    rows = np.concatenate([NO_ROWS, *parts])
    every_key, filled = _keys(rows), 0
    for arc, group in _by_arc(rows).items():
        keys = np.sort(every_key[group])
        keys = keys[run_starts(keys)]
        part, filled = rows[filled : filled + len(keys)], filled + len(keys)
        part[:, ARC], part[:, SOURCE], part[:, TARGET], part[:, RANK] = arc, keys >> 32, keys, 0
    return rows[:filled]


def positions_in(rows: Ints, others: Ints) -> Ints:
    """Where each fact is among the others, or `ABSENT`."""
    found, theirs = np.full(len(rows), ABSENT, np.int32), _by_arc(others)
    every_key, other_keys, other_places = _keys(rows), _keys(others), np.arange(len(others), dtype=np.int32)
    for arc, group in _by_arc(rows).items():
        if arc in theirs:
            places = other_places[theirs[arc]][np.argsort(other_keys[theirs[arc]], kind="stable")]
            keys, known = every_key[group], other_keys[places]
            nearest = np.minimum(np.searchsorted(known, keys), len(known) - 1)
            found[group] = np.where(known[nearest] == keys, places[nearest], ABSENT)
    return found


def among(rows: Ints, others: Ints) -> Flags:
    return np.not_equal(positions_in(rows, others), ABSENT)


def _by_arc(rows: Ints) -> dict[int, Longs | slice]:
    """The positions of each arc's rows."""
    if not len(rows):
        return {}
    arcs = np.ascontiguousarray(rows[:, ARC])
    if (highest := int(arcs.max())) == (lowest := int(arcs.min())):
        return {highest: slice(None)}
    keys = (arcs - lowest).astype(np.min_scalar_type(highest - lowest))  # NumPy radix-sorts short keys.
    return {int(arcs[group[0]]): group for group in groups_of(keys)}


def _keys(rows: Ints) -> Longs:
    return pair_keys(rows[:, SOURCE], rows[:, TARGET])
