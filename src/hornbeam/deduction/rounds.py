"""The kernels that add what a round's matches call for."""

from typing import NamedTuple

from hornbeam.deduction.classes import FIRST_EFFECT, Classes, News, apply_effect, record
from hornbeam.matching.cursor import FINISHED, Cursor, rewind
from hornbeam.matching.facts import EVERY_SHARD, Facts, expect_fact, shard_of
from hornbeam.matching.matcher import find_matches
from hornbeam.matching.program import EARLIER_REGISTER, SO_FAR_REGISTER, Program
from hornbeam.runtime.arrays import Ints, Longs
from hornbeam.runtime.intrinsics import lowest_bit
from hornbeam.runtime.kernels import inline, kernel, subroutine

EFFECTS_ONLY = -2
"""As a shard. Classes span the shards, so effects are applied by one thread, after the facts."""

SMALL_ROUND = 256
_BLOCK = 60


class Lane(NamedTuple):
    """What one thread needs to run whole rounds."""

    cursor: Cursor
    out: Ints
    news: News
    window: Longs
    """The round to run next, and the range of `news.rows` that seeds it."""


@inline
def _concerning(facts: Facts, news: News, rows: Ints, shard: int) -> int:
    """A bit for each row that a shard has a part in. Shards alternate too fast for a branch on each."""
    chosen = 0
    for row in range(len(rows)):
        if rows[row, 0] >= FIRST_EFFECT:
            concerns = shard < 0
        else:
            concerns = (shard == EVERY_SHARD) | (shard == shard_of(facts, rows[row, 1]))
            concerns |= facts.mirrored[rows[row, 0]] & (shard == shard_of(facts, rows[row, 2]))
        chosen |= (concerns & (news.credit[rows[row, 3]] >= 0)) << row
    return chosen


@inline
def _expect_rows(facts: Facts, rows: Ints, shard: int, chosen: int) -> None:
    while chosen:
        row, chosen = lowest_bit(chosen), chosen & (chosen - 1)
        label, source, target = rows[row, 0], rows[row, 1], rows[row, 2]
        if label < FIRST_EFFECT:  # Another shard's tables may be moving, so they are not even read.
            if shard == EVERY_SHARD or shard == shard_of(facts, source):
                expect_fact(facts, label, source, target)
            if facts.mirrored[label] and (shard == EVERY_SHARD or shard == shard_of(facts, target)):
                expect_fact(facts, label ^ 1, target, source)


@subroutine
def _absorb(facts: Facts, classes: Classes, news: News, rows: Ints, shard: int, rank: int) -> int:
    for first in range(0, len(rows), _BLOCK):
        chosen = _concerning(facts, news, rows[first : first + _BLOCK], shard)
        _expect_rows(facts, rows[first : first + _BLOCK], shard, chosen)
        while chosen:
            row, chosen = first + lowest_bit(chosen), chosen & (chosen - 1)
            fact = 0 + rows[row, 0], 0 + rows[row, 1], 0 + rows[row, 2]
            if fact[0] >= FIRST_EFFECT:
                if not apply_effect(facts, classes, news, rows[row], rank):
                    return row
            elif not record(facts, news, shard, fact, rank, rows[row, 3]):
                return row
    return len(rows)


@kernel
def absorb(facts: Facts, classes: Classes, news: News, rows: Ints, shard: int, rank: int) -> int:
    """Do a shard's part of the rows (label or effect, source, target, rule); return how many found room."""
    return _absorb(facts, classes, news, rows, shard, rank)


@kernel
def run_small_rounds(facts: Facts, program: Program, classes: Classes, lane: Lane) -> None:
    """Run rounds for as long as they are small, since a trip through Python costs more than they do.

    A round that outgrows anything is left for the caller to run again. What it did add lies after the window.
    """
    cursor, news, window = lane.cursor, lane.news, lane.window
    while 0 < window[2] - window[1] <= SMALL_ROUND:
        rewind(cursor)
        cursor.registers[EARLIER_REGISTER], cursor.registers[SO_FAR_REGISTER] = (
            max(window[0] - 1, 1),
            window[0],
        )
        found = find_matches(facts, program, news.rows[window[1] : window[2]], cursor, lane.out)
        if not cursor.place[FINISHED]:
            return
        if _absorb(facts, classes, news, lane.out[:found], EVERY_SHARD, window[0]) < found:
            return
        window[0], window[1], window[2] = window[0] + 1, window[2], news.filled[0]
