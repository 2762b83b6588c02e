"""One step of a plan, for use inside kernels: the ids that satisfy all its links and tests.

As in Generic Join, the shortest link supplies the candidates. Each other link filters a batch of them in a
loop with no branch on the outcome, since mispredicted branches would otherwise cost more than the lookups.
The candidates that are left are the bits of `alive`, since moving them up would make the lookups wait.
"""

from hornbeam.graph.adjacency import BEGIN, END
from hornbeam.graph.lookup import buckets_of, lower_bound, neighbours, neighbours_in
from hornbeam.graph.ordering import INSTANT, PLACE, SCALE
from hornbeam.matching.cursor import (
    BATCH,
    CALL,
    DRIVER,
    END_FOUND,
    END_SLOT,
    FOUND,
    HIGH,
    LIMIT,
    LOOKED_UP,
    LOW,
    NEXT,
    POSITION,
    RUN_ARC,
    RUN_SIZE,
    RUN_SOURCE,
    SHARD,
    SLOT,
    TABLE,
    Cursor,
    value_of,
)
from hornbeam.matching.pattern import (
    BELOW,
    DIFFERENT,
    HELD,
    IS_SOURCE,
    LESS,
    NEGATED,
    NOT_HELD,
    OR_UNDECIDED,
    POSITIVE,
    SAME,
    UNEQUAL,
)
from hornbeam.matching.program import (
    BACK,
    BINDS,
    END_LINK,
    END_TEST,
    FIRST_LINK,
    FIRST_TEST,
    LINK_ARC,
    LINK_INVERSE,
    LINK_LIMIT,
    LINK_SENSE,
    LINK_SOURCE,
    NOWHERE,
    OPERAND,
    Program,
)
from hornbeam.runtime.arrays import Bytes, Ints, Longs
from hornbeam.runtime.intrinsics import VECTOR_BITS, equal_lanes, lowest_bit, prefetch
from hornbeam.runtime.kernels import inline, subroutine
from hornbeam.storage.facts import FactArrays, appended_rank, in_base, is_removed, stored_lanes, table_of
from hornbeam.storage.hash_tables import filled_end, key_in, table_count, table_end, value_in

_LANES = VECTOR_BITS // 32
_LONG_RUN = 32
_SPENT, _KNOWN_ID = -1, -2
"""As a driver: there are no more candidates; the one candidate is the step's operand."""


@inline
def _look_up(facts: FactArrays, sense: int, arc: int, source: int, run: Longs) -> None:
    spans, words = facts.adjacency.spans, facts.arena.words
    if sense == IS_SOURCE:
        low, high = (spans[arc, BEGIN], spans[arc, END]) if arc < len(spans) else (0, 0)
        table, size = 0, high - low
        for directory in facts.directories[arc]:
            size += table_count(words, directory) if directory else 0
    else:
        low, high = neighbours(facts.adjacency, arc, source)
        prefetch(facts.adjacency.targets, low)
        table = table_of(facts, arc, source)
        size = high - low + (table_count(words, table) if table else 0)
    run[RUN_ARC], run[RUN_SOURCE] = arc, source
    run[LOW], run[HIGH], run[TABLE], run[RUN_SIZE] = low, high, table, size


@inline
def open_step(facts: FactArrays, program: Program, cursor: Cursor, step: Ints, walk: Longs) -> bool:
    """Look up a step's links, and pick the shortest to walk. False if one is empty."""
    registers, words, call = cursor.registers, facts.arena.words, cursor.place[CALL]
    driver, fewest = _KNOWN_ID, 1 << 62
    for number in range(step[FIRST_LINK], step[END_LINK]):
        link, run = program.links[number], cursor.runs[number]
        arc = value_of(registers, link[LINK_ARC]) ^ link[LINK_INVERSE]
        source = value_of(registers, link[LINK_SOURCE])
        # The last lookup is reused if its source, arc and call are the same, as is usual in a deep step.
        is_stale = (run[RUN_SOURCE] ^ source) | (run[RUN_ARC] ^ arc) | (run[LOOKED_UP] ^ call)
        if step[BACK] == NOWHERE or is_stale:
            _look_up(facts, link[LINK_SENSE], arc, source, run)
            run[LOOKED_UP] = call
        if link[LINK_SENSE] != NEGATED:
            if run[RUN_SIZE] == 0:
                return False
            driver, fewest = number if run[RUN_SIZE] < fewest else driver, min(run[RUN_SIZE], fewest)
        run[LIMIT] = value_of(registers, link[LINK_LIMIT])
    walk[DRIVER], walk[NEXT], walk[END_FOUND] = driver if step[BINDS] else _KNOWN_ID, FOUND, FOUND
    if step[BINDS]:
        table = cursor.runs[driver, TABLE]
        walk[POSITION], walk[SHARD] = cursor.runs[driver, LOW], 0
        walk[SLOT], walk[END_SLOT] = table + 1, filled_end(words, table) if table else 0
    return True


@inline
def _gather_targets(facts: FactArrays, run: Longs, walk: Longs) -> int:
    words, size, alive = facts.arena.words, 0, 0
    stop = min(walk[POSITION] + BATCH, run[HIGH])
    for position in range(walk[POSITION], stop):
        walk[FOUND + size] = facts.adjacency.targets[position]
        size, alive = size + 1, alive | (not is_removed(facts, position)) << size
    walk[POSITION], slot, limit = stop, walk[SLOT], run[LIMIT]
    last_slot = min(slot + BATCH - size, walk[END_SLOT])
    while slot < last_slot:
        word = words[slot]
        walk[FOUND + size] = key_in(word)
        slot, size, alive = slot + 1, size + 1, alive | ((word != 0) & (value_in(word) < limit)) << size
    walk[SLOT] = slot
    if stop == run[HIGH] and slot >= walk[END_SLOT]:
        walk[DRIVER] = _SPENT
    return alive


@inline
def _gather_sources(facts: FactArrays, run: Longs, walk: Longs) -> int:
    """Gather the nodes that have, or once had, a target. A later step drops the latter."""
    words, arc, end = facts.arena.words, run[RUN_ARC], FOUND
    while end < FOUND + BATCH:
        if walk[POSITION] < run[HIGH]:
            walk[end] = facts.adjacency.sources[walk[POSITION]]
            walk[POSITION] = neighbours(facts.adjacency, arc, walk[end])[1]
            end += 1
        elif walk[SLOT] < walk[END_SLOT]:
            walk[end] = key_in(words[walk[SLOT]])
            walk[SLOT] += 1
            if walk[end] >= 0:
                low, high = neighbours(facts.adjacency, arc, walk[end])
                end += low == high
        elif walk[SHARD] < facts.directories.shape[1]:
            directory = facts.directories[arc, walk[SHARD]]
            walk[SHARD] += 1
            walk[SLOT], walk[END_SLOT] = directory + 1, table_end(words, directory) if directory else 0
        else:
            walk[DRIVER] = _SPENT
            break
    return (1 << end - FOUND) - 1


@inline
def _passes(ordering: Ints, holdings: Bytes, operator: int, left: int, right: int) -> bool:
    if operator in (SAME, DIFFERENT):
        return (left == right) == (operator == SAME)
    if operator == BELOW:
        return left < right
    if operator in (HELD, NOT_HELD):
        return (left < len(holdings) and holdings[left] >= right) == (operator == HELD)
    if max(left, right) >= len(ordering):
        return False
    passes_undecided, operator = operator >= OR_UNDECIDED, operator % OR_UNDECIDED
    on_one_scale = ordering[left, SCALE] >= 0 and ordering[left, SCALE] == ordering[right, SCALE]
    are_placed = on_one_scale and min(ordering[left, PLACE], ordering[right, PLACE]) >= 0
    are_dated = min(ordering[left, INSTANT], ordering[right, INSTANT]) >= 0
    if not (are_placed or are_dated):
        if operator == UNEQUAL and on_one_scale:
            return left != right
        return passes_undecided
    if operator == UNEQUAL:  # Two texts differ even if they are spellings of one date.
        column = PLACE if are_placed else INSTANT
        return bool(ordering[left, column] != ordering[right, column])
    column = INSTANT if are_dated else PLACE
    return bool(ordering[left, column] + (operator == LESS) <= ordering[right, column])


@inline
def _sift_by_test(
    facts: FactArrays, program: Program, registers: Longs, test: Ints, operand: int, walk: Longs, alive: int
) -> int:
    operator, left, right, kept = test[0], value_of(registers, test[1]), value_of(registers, test[2]), 0
    is_left, is_right = test[1] == operand, test[2] == operand
    while alive:
        place, alive = lowest_bit(alive), alive & (alive - 1)
        candidate = walk[FOUND + place]
        ours, theirs = candidate if is_left else left, candidate if is_right else right
        kept |= _passes(facts.ordering, program.holdings, operator, ours, theirs) << place
    return kept


@inline
def _sift_by_source(facts: FactArrays, arc: int, walk: Longs, alive: int) -> int:
    kept = 0
    while alive:
        place, alive = lowest_bit(alive), alive & (alive - 1)
        low, high = neighbours(facts.adjacency, arc, walk[FOUND + place])
        kept |= (low < high or table_of(facts, arc, walk[FOUND + place]) != 0) << place
    return kept


@subroutine
def _sift_by_merging(facts: FactArrays, run: Longs, is_wanted: bool, walk: Longs, alive: int) -> int:
    """Walk along a run, beside rising candidates from one of like length."""
    words, targets, high, kept = facts.arena.words, facts.adjacency.targets, run[HIGH], 0
    low = lower_bound(targets, run[LOW], high, walk[FOUND + lowest_bit(alive)])
    while alive:
        place, alive = lowest_bit(alive), alive & (alive - 1)
        candidate = walk[FOUND + place]
        while low + _LANES < high and targets[low + _LANES - 1] < candidate:
            low += _LANES
        found = in_base(facts, low, min(low + _LANES, high), candidate)
        kept |= ((found | (appended_rank(words, run[TABLE], candidate) < run[LIMIT])) == is_wanted) << place
    return kept


@inline
def _sift_by_link(facts: FactArrays, run: Longs, sense: int, walk: Longs, alive: int, rising: int) -> int:
    """`rising` is the length of the candidates' run if that is long and sorted, and otherwise 0."""
    if sense == IS_SOURCE:
        return _sift_by_source(facts, run[RUN_ARC], walk, alive)
    words, targets, is_wanted = facts.arena.words, facts.adjacency.targets, sense == POSITIVE
    arc, source, table, limit, kept = run[RUN_ARC], run[RUN_SOURCE], run[TABLE], run[LIMIT], 0
    own_low, own_high = run[LOW], run[HIGH]
    if own_high - own_low <= _LANES and own_low + _LANES <= len(targets):  # The usual case is one comparison.
        stored = stored_lanes(facts, own_low, own_high)
        while alive:
            place, alive = lowest_bit(alive), alive & (alive - 1)
            candidate = walk[FOUND + place]
            found = equal_lanes(targets, own_low, candidate) & stored != 0
            kept |= ((found | (appended_rank(words, table, candidate) < limit)) == is_wanted) << place
        return kept
    if own_high - own_low <= _LANES * rising:
        return _sift_by_merging(facts, run, is_wanted, walk, alive)
    backwards = buckets_of(facts.adjacency, arc ^ 1)
    while alive:
        place, alive = lowest_bit(alive), alive & (alive - 1)
        candidate = walk[FOUND + place]
        low, high, sought = own_low, own_high, candidate
        if high - low > _LONG_RUN:  # Search from the other end, which is seldom a hub too.
            low, high = neighbours_in(facts.adjacency, backwards, candidate)
            sought = source
        found = in_base(facts, low, high, sought)
        kept |= ((found | (appended_rank(words, table, candidate) < limit)) == is_wanted) << place
    return kept


@inline
def refill(facts: FactArrays, program: Program, cursor: Cursor, step: Ints, walk: Longs) -> bool:
    """Find a step's next batch of ids. False if there is none."""
    while walk[DRIVER] != _SPENT:
        driver, rising = walk[DRIVER], 0
        if driver == _KNOWN_ID:
            walk[FOUND], walk[DRIVER], alive = value_of(cursor.registers, step[OPERAND]), _SPENT, 1
        elif program.links[driver, LINK_SENSE] == IS_SOURCE:
            alive = _gather_sources(facts, cursor.runs[driver], walk)
        else:
            run = cursor.runs[driver]
            alive = _gather_targets(facts, run, walk)
            if run[HIGH] - run[LOW] > _LONG_RUN and (walk[POSITION] < run[HIGH] or not run[TABLE]):
                rising = run[HIGH] - run[LOW]
        for test in range(step[FIRST_TEST], step[END_TEST]):
            alive = _sift_by_test(
                facts, program, cursor.registers, program.tests[test], step[OPERAND], walk, alive
            )
        for link in range(step[FIRST_LINK], step[END_LINK]):
            if link != driver and alive:
                alive = _sift_by_link(
                    facts, cursor.runs[link], program.links[link, LINK_SENSE], walk, alive, rising
                )
        if alive:
            end = FOUND
            while alive:
                walk[end], end, alive = walk[FOUND + lowest_bit(alive)], end + 1, alive & (alive - 1)
            walk[NEXT], walk[END_FOUND] = FOUND, end
            return True
    return False
