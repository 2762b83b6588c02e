"""Errors of many kinds, planted in a copy of a graph so that calibration can see what errors look like."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET, positions_in
from hornbeam.judging.judge import Draw, Judge
from hornbeam.runtime.arrays import Flags, Ints, run_starts

_SHARE_AT_ONCE = 0.04


class Mistake(IntEnum):
    """How an error comes from a true fact. Those that end in `INSTEAD` take its place."""

    ANY_END = 0
    ANY_END_INSTEAD = 1
    POPULAR_END = 2
    """The same end of another fact of the relation."""
    POPULAR_END_INSTEAD = 3
    SEEN_END_INSTEAD = 4
    """One of the relation's distinct ends."""
    ANY_RELATION = 5
    POPULAR_RELATION_INSTEAD = 6
    ANY_TRIPLE = 7
    REVERSED_INSTEAD = 8
    LONE_ANY_END = 9
    """Without its twins, in a relation that has them."""
    LONE_POPULAR_END = 10


class Planted(NamedTuple):
    graph: Graph
    errors: Ints
    kinds: Ints
    is_lone: Flags


def plant_errors(judge: Judge, facts: Ints, wanted: int, most_copies: int) -> Iterator[Planted]:
    """About so many errors, made of some sorted facts. A small graph gets a few in each of many copies."""
    random, size = judge.random(Draw.PLANTED), int(np.clip(_SHARE_AT_ONCE * len(facts), 20, wanted))
    for _ in range(min(round(wanted / size), most_copies)):
        originals, kinds = (
            facts[random.integers(len(facts), size=size)],
            random.integers(len(Mistake), size=size),
        )
        errors = judge.leading_forms(_spoiled(judge, facts, originals, kinds, random))
        is_lone = kinds >= Mistake.LONE_ANY_END
        has_twins = np.bincount(judge.leading)[errors[:, ARC]] > 1
        kept = (
            ~judge.walked.has(errors) & (has_twins | ~is_lone) & (positions_in(errors, errors) == range(size))
        )
        replaces = np.isin(kinds, [kind for kind in Mistake if kind.name.endswith("INSTEAD")])
        graph = judge.edited(errors[kept], originals[kept & replaces])
        yield Planted(graph, errors[kept], kinds[kept].astype(np.int32), is_lone[kept])


def _spoiled(
    judge: Judge, facts: Ints, originals: Ints, kinds: np.ndarray, random: np.random.Generator
) -> Ints:
    """A label or a value is only ever another of its own relation. What cannot be spoiled stays as it is."""
    size, nodes, own_arcs = len(originals), len(judge.graph.nodes), judge.graph.type_arc
    errors, ends = originals.copy(), random.integers(SOURCE, TARGET + 1, size)
    is_edge = originals[:, ARC] < own_arcs

    def drawn(rows: Ints) -> Ints:
        """For each original, one of these sorted rows that has its arc."""
        low, high = (np.searchsorted(rows[:, ARC], originals[:, ARC], side) for side in ("left", "right"))
        return rows[random.integers(low, high)]

    def distinct_by(end: int) -> Ints:
        rows = facts[np.lexsort((facts[:, end], facts[:, ARC]))]
        return rows[run_starts(rows[:, ARC]) | run_starts(rows[:, end])]

    def of(*chosen: Mistake) -> Flags:
        return np.isin(kinds, chosen)

    seen = np.where(ends == SOURCE, *(drawn(distinct_by(end))[:, end] for end in (SOURCE, TARGET)))
    anywhere = np.where(is_edge | (ends == SOURCE), random.integers(nodes, size=size), seen)
    popular = drawn(facts)[np.arange(size), ends]
    for chosen, new in (
        (of(Mistake.ANY_END, Mistake.ANY_END_INSTEAD, Mistake.LONE_ANY_END), anywhere),
        (of(Mistake.POPULAR_END, Mistake.POPULAR_END_INSTEAD, Mistake.LONE_POPULAR_END), popular),
        (of(Mistake.SEEN_END_INSTEAD), seen),
    ):
        errors[chosen, ends[chosen]] = new[chosen]
    arcs = facts[facts[:, ARC] < own_arcs, ARC]
    for chosen, pool in (
        (is_edge & of(Mistake.ANY_RELATION, Mistake.ANY_TRIPLE), arcs[run_starts(arcs)]),
        (is_edge & of(Mistake.POPULAR_RELATION_INSTEAD), arcs),
    ):
        errors[chosen, ARC] = random.choice(pool, chosen.sum())
    chosen = is_edge & of(Mistake.ANY_TRIPLE)
    errors[chosen, SOURCE:] = random.integers(nodes, size=(chosen.sum(), 2))
    chosen = is_edge & of(Mistake.REVERSED_INSTEAD)
    errors[chosen, SOURCE:] = originals[chosen][:, [TARGET, SOURCE]]
    return errors
