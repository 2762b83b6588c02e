"""The kernels that add a round's output rows to the fact base."""

from typing import NamedTuple

from hornbeam.deduction.chase.classes import Classes, Delta, add_to_delta, apply_effect
from hornbeam.deduction.program.predicates import FIRST_EFFECT, RULE
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.matching.cursor import FINISHED, Cursor, rewind
from hornbeam.matching.matcher import find_matches
from hornbeam.matching.program import EARLIER_REGISTER, SO_FAR_REGISTER, Program
from hornbeam.runtime.arrays import Ints, Ints2D, Longs
from hornbeam.runtime.intrinsics import lowest_bit
from hornbeam.runtime.kernels import inline, kernel, subroutine
from hornbeam.storage.facts import EVERY_SHARD, FactArrays, prefetch_fact, shard_of

EFFECTS_ONLY = -2
"""A pseudo-shard. Classes span the shards, so one thread applies the effects, after the facts."""

SMALL_ROUND = 256
_BLOCK = 60


class Lane(NamedTuple):
    """What one thread needs to run whole rounds."""

    cursor: Cursor
    out: Ints2D
    delta: Delta
    window: Longs
    """The round to run next, and the range of `delta.rows` that seeds it."""


@inline
def _concerning(facts: FactArrays, delta: Delta, rows: Ints, shard: int) -> int:
    """A bit for each row that this shard must add. A branch on each row would be mispredicted."""
    chosen = 0
    for row in range(len(rows)):
        if rows[row, ARC] >= FIRST_EFFECT:
            concerns = shard < 0
        else:
            concerns = (shard == EVERY_SHARD) | (shard == shard_of(facts, rows[row, SOURCE]))
            concerns |= facts.mirrored[rows[row, ARC]] & (shard == shard_of(facts, rows[row, TARGET]))
        chosen |= (concerns & (delta.facts_by_rule[rows[row, RULE]] >= 0)) << row
    return chosen


@inline
def _prefetch_rows(facts: FactArrays, rows: Ints, shard: int, chosen: int) -> None:
    while chosen:
        row, chosen = lowest_bit(chosen), chosen & (chosen - 1)
        arc, source, target = rows[row, ARC], rows[row, SOURCE], rows[row, TARGET]
        if arc < FIRST_EFFECT:  # Another shard's tables may be moving, so they are not even read.
            if shard == EVERY_SHARD or shard == shard_of(facts, source):
                prefetch_fact(facts, arc, source, target)
            if facts.mirrored[arc] and (shard == EVERY_SHARD or shard == shard_of(facts, target)):
                prefetch_fact(facts, arc ^ 1, target, source)


@subroutine
def _absorb(facts: FactArrays, classes: Classes, delta: Delta, rows: Ints, shard: int, rank: int) -> int:
    for first in range(0, len(rows), _BLOCK):
        chosen = _concerning(facts, delta, rows[first : first + _BLOCK], shard)
        _prefetch_rows(facts, rows[first : first + _BLOCK], shard, chosen)
        while chosen:
            row, chosen = first + lowest_bit(chosen), chosen & (chosen - 1)
            fact = 0 + rows[row, ARC], 0 + rows[row, SOURCE], 0 + rows[row, TARGET]
            if fact[0] >= FIRST_EFFECT:
                if not apply_effect(facts, classes, delta, rows[row], rank):
                    return row
            elif not add_to_delta(facts, delta, shard, fact, rank, rows[row, RULE]):
                return row
    return len(rows)


@kernel
def absorb(facts: FactArrays, classes: Classes, delta: Delta, rows: Ints2D, shard: int, rank: int) -> int:
    """Add a shard's part of the output rows. Return how many were done before room ran out."""
    return _absorb(facts, classes, delta, rows, shard, rank)


@kernel
def run_small_rounds(facts: FactArrays, program: Program, classes: Classes, lane: Lane) -> None:
    """Run rounds for as long as they are small, since a trip through Python costs more than they do.

    If a buffer fills, the caller must run that round again. The facts that it added lie after the window.
    """
    cursor, delta, window = lane.cursor, lane.delta, lane.window
    while 0 < window[2] - window[1] <= SMALL_ROUND:
        rewind(cursor)
        cursor.registers[EARLIER_REGISTER] = max(window[0] - 1, 1)
        cursor.registers[SO_FAR_REGISTER] = window[0]
        found = find_matches(facts, program, delta.rows[window[1] : window[2]], cursor, lane.out)
        if not cursor.place[FINISHED]:
            return
        if _absorb(facts, classes, delta, lane.out[:found], EVERY_SHARD, window[0]) < found:
            return
        window[0], window[1], window[2] = window[0] + 1, window[2], delta.filled[0]
