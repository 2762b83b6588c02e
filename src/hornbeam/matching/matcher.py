"""The one kernel that runs join plans. It can stop at any point, and go on later from its cursor."""

from typing import NamedTuple

from hornbeam.graph.adjacency import BEGIN, END
from hornbeam.graph.lookup import neighbours
from hornbeam.matching.facts import Facts, appended_rank, in_base, is_removed, table_of
from hornbeam.matching.pattern import ABSENT, DIFFERENT, IS_SOURCE, LESS, PRESENT, SAME, UNEQUAL
from hornbeam.matching.program import (
    BACK,
    BINDS,
    END_LINK,
    END_OUTPUT,
    END_STEP,
    END_TEST,
    FIRST_LINK,
    FIRST_OUTPUT,
    FIRST_STEP,
    FIRST_TEST,
    LINK_INVERSE,
    LINK_LABEL,
    LINK_LIMIT,
    LINK_SENSE,
    LINK_SOURCE,
    NOWHERE,
    OPERAND,
    RESUME,
    SEED_REGISTER,
    Program,
)
from hornbeam.matching.tables import key_in, table_count, table_end, value_in
from hornbeam.runtime.arrays import Ints, Longs
from hornbeam.runtime.intrinsics import fetch_add
from hornbeam.runtime.kernels import inline, kernel, subroutine

# Cells of `Cursor.place`, and columns of `Cursor.walks` and `Cursor.runs`.
SEED, END_SEED, PLAN, END_PLAN, STEP, FINISHED = range(6)
DRIVER, POSITION, SLOT, END_SLOT, SHARD = range(5)
LABEL, SOURCE, LIMIT, LOW, HIGH, TABLE = range(6)

_EXHAUSTED = -1
_LONG_RUN = 64
_STEPS_PER_CALL = 1 << 22


class Cursor(NamedTuple):
    """One thread's place in a search."""

    place: Longs
    registers: Longs
    walks: Longs
    """For each step, the link that supplies its candidates and how far that has got."""
    runs: Longs
    """For each link, where its source's targets lie."""
    claims: Longs
    """The next unclaimed seed, and how many to claim at once. Cursors that share this share the seeds."""


@inline
def rewind(cursor: Cursor) -> None:
    """Start again from the first seed."""
    for cell in range(len(cursor.place)):
        cursor.place[cell] = 0
    cursor.place[STEP] = NOWHERE
    cursor.claims[0] = 0


@inline
def _value(registers: Longs, operand: int) -> int:
    return operand if operand >= 0 else registers[~operand]


@inline
def _passes(ordering: Ints, operator: int, left: int, right: int) -> bool:
    if operator == SAME:
        return left == right
    if operator == DIFFERENT:
        return left != right
    if max(left, right) >= len(ordering) or ordering[left, 0] < 0 or ordering[left, 0] != ordering[right, 0]:
        return False
    if operator == UNEQUAL:
        return left != right
    return bool(ordering[left, 1] + (operator == LESS) <= ordering[right, 1])


@inline
def _open(facts: Facts, program: Program, cursor: Cursor, step: int) -> bool:
    """Look up a step's links, and pick the shortest to walk. False if one is empty."""
    links, runs, registers, spans = program.links, cursor.runs, cursor.registers, facts.base.spans
    words = facts.arena.words
    driver, fewest = -1, 1 << 62
    for link in range(program.steps[step, FIRST_LINK], program.steps[step, END_LINK]):
        label = _value(registers, links[link, LINK_LABEL]) ^ links[link, LINK_INVERSE]
        source = _value(registers, links[link, LINK_SOURCE])
        if links[link, LINK_SENSE] == IS_SOURCE:
            low, high = (spans[label, BEGIN], spans[label, END]) if label < len(spans) else (0, 0)
            table, size = 0, high - low
            for directory in facts.directories[label]:
                size += table_count(words, directory) if directory else 0
        else:
            low, high = neighbours(facts.base, label, source)
            table = table_of(facts, label, source)
            size = high - low + (table_count(words, table) if table else 0)
        runs[link, LABEL], runs[link, SOURCE] = label, source
        runs[link, LOW], runs[link, HIGH], runs[link, TABLE] = low, high, table
        runs[link, LIMIT] = _value(registers, links[link, LINK_LIMIT])
        if links[link, LINK_SENSE] != ABSENT and size < fewest:
            if size == 0:
                return False
            driver, fewest = link, size
    walks = cursor.walks
    walks[step, DRIVER] = driver if program.steps[step, BINDS] else -1
    if driver >= 0:
        table = runs[driver, TABLE]
        walks[step, POSITION], walks[step, SHARD] = runs[driver, LOW], 0
        walks[step, SLOT], walks[step, END_SLOT] = table + 1, table_end(words, table) if table else 0
    return True


@inline
def _next_target(facts: Facts, cursor: Cursor, step: int, link: int) -> int:
    walks, words = cursor.walks, facts.arena.words
    position = walks[step, POSITION]
    while position < cursor.runs[link, HIGH]:
        position += 1
        walks[step, POSITION] = position
        if not is_removed(facts, position - 1):
            return int(facts.base.targets[position - 1])
    for slot in range(walks[step, SLOT], walks[step, END_SLOT]):
        if words[slot] and value_in(words[slot]) < cursor.runs[link, LIMIT]:
            walks[step, SLOT] = slot + 1
            return key_in(words[slot])
    return _EXHAUSTED


@inline
def _next_source(facts: Facts, cursor: Cursor, step: int, link: int) -> int:
    """The next node that has, or once had, a target. A later step finds out which."""
    walks, words, label = cursor.walks, facts.arena.words, cursor.runs[link, LABEL]
    if walks[step, POSITION] < cursor.runs[link, HIGH]:
        source = facts.base.sources[walks[step, POSITION]]
        walks[step, POSITION] = neighbours(facts.base, label, source)[1]
        return int(source)
    while True:
        for slot in range(walks[step, SLOT], walks[step, END_SLOT]):
            if words[slot]:
                low, high = neighbours(facts.base, label, key_in(words[slot]))
                if low == high:
                    walks[step, SLOT] = slot + 1
                    return key_in(words[slot])
        if walks[step, SHARD] == facts.directories.shape[1]:
            return _EXHAUSTED
        directory = facts.directories[label, walks[step, SHARD]]
        walks[step, SHARD] += 1
        walks[step, SLOT], walks[step, END_SLOT] = (
            directory + 1,
            table_end(words, directory) if directory else 0,
        )


@inline
def _holds(facts: Facts, runs: Longs, link: int, sense: int, candidate: int) -> bool:
    label, low, high = runs[link, LABEL], runs[link, LOW], runs[link, HIGH]
    if sense == IS_SOURCE:
        low, high = neighbours(facts.base, label, candidate)
        return low < high or table_of(facts, label, candidate) != 0
    sought = candidate
    if high - low > _LONG_RUN:  # The base holds both directions, and the other end is seldom a hub too.
        low, high = neighbours(facts.base, label ^ 1, candidate)
        sought = runs[link, SOURCE]
    found = in_base(facts, low, high, sought)
    found = found or appended_rank(facts.arena.words, runs[link, TABLE], candidate) < runs[link, LIMIT]
    return found == (sense == PRESENT)


@inline
def _accepts(facts: Facts, program: Program, cursor: Cursor, step: int, candidate: int) -> bool:
    steps, tests, registers = program.steps, program.tests, cursor.registers
    for test in range(steps[step, FIRST_TEST], steps[step, END_TEST]):
        left, right = _value(registers, tests[test, 1]), _value(registers, tests[test, 2])
        if not _passes(facts.ordering, tests[test, 0], left, right):
            return False
    for link in range(steps[step, FIRST_LINK], steps[step, END_LINK]):
        sense = program.links[link, LINK_SENSE]
        if link != cursor.walks[step, DRIVER] and not _holds(facts, cursor.runs, link, sense, candidate):
            return False
    return True


@inline
def _advance(facts: Facts, program: Program, cursor: Cursor, step: int) -> bool:
    """Bind a step's register to its next id, or check the id that it has. False if there is none."""
    operand, driver = program.steps[step, OPERAND], cursor.walks[step, DRIVER]
    while True:
        if driver < 0:
            candidate = _value(cursor.registers, operand)
        else:
            if program.links[driver, LINK_SENSE] == IS_SOURCE:
                candidate = _next_source(facts, cursor, step, driver)
            else:
                candidate = _next_target(facts, cursor, step, driver)
            if candidate == _EXHAUSTED:
                return False
            cursor.registers[~operand] = candidate
        accepted = _accepts(facts, program, cursor, step, candidate)
        if accepted or driver < 0:
            return accepted


@inline
def _next_plan(program: Program, seeds: Ints, cursor: Cursor) -> bool:
    """Move to the seed's next plan, or to the next seed that has one. False when the seeds are used up."""
    place = cursor.place
    place[PLAN] += 1
    while place[PLAN] >= place[END_PLAN]:
        place[SEED] += 1
        if place[SEED] >= place[END_SEED]:
            place[SEED] = fetch_add(cursor.claims, cursor.claims[1])
            place[END_SEED] = min(place[SEED] + cursor.claims[1], len(seeds))
            if place[SEED] >= len(seeds):
                place[FINISHED] = 1
                return False
        group = seeds[place[SEED], 0]
        if group + 1 < len(program.groups):
            place[PLAN], place[END_PLAN] = program.groups[group], program.groups[group + 1]
            for column in range(min(seeds.shape[1], len(cursor.registers) - SEED_REGISTER)):
                cursor.registers[SEED_REGISTER + column] = seeds[place[SEED], column]
    return True


@subroutine
def find_matches(facts: Facts, program: Program, seeds: Ints, cursor: Cursor, out: Ints) -> int:
    """Write output rows until the seeds, the room or a call's share of work is used up; return how many.

    The search stops between plans if it can, where the cursor points into no table.
    """
    plans, place = program.plans, cursor.place
    step, filled = place[STEP], 0
    for work in range(2 * _STEPS_PER_CALL):
        if step == NOWHERE:
            if 2 * filled > len(out) or work > _STEPS_PER_CALL or not _next_plan(program, seeds, cursor):
                break
            following = plans[place[PLAN], FIRST_STEP]
        elif _advance(facts, program, cursor, step):
            following = step + 1
        else:
            step = program.steps[step, BACK]
            continue
        plan = place[PLAN]
        if following < plans[plan, END_STEP]:
            step = following if _open(facts, program, cursor, following) else program.steps[following, BACK]
            continue
        for output in range(plans[plan, FIRST_OUTPUT], plans[plan, END_OUTPUT]):
            for column in range(program.outputs.shape[1]):
                out[filled, column] = _value(cursor.registers, program.outputs[output, column])
            filled += 1
        step = plans[plan, RESUME]
        if filled + plans[plan, END_OUTPUT] - plans[plan, FIRST_OUTPUT] > len(out):
            break
    place[STEP] = step
    return filled


@kernel
def match(facts: Facts, program: Program, seeds: Ints, cursor: Cursor, out: Ints) -> int:
    return find_matches(facts, program, seeds, cursor, out)
