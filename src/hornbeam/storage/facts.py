"""The facts that kernels see: a graph's sorted adjacency, its removal marks, and appended facts.

Every fact has a rank: 0 if it is stored, and otherwise above the ranks of the premises of some proof.
Appended facts lie in hash tables, so adding one never rebuilds an index. Each (arc, shard) has a
directory from a source to that source's table, which maps a target to its rank. A source belongs to one
shard, so threads can append to different shards at once.
"""

from typing import NamedTuple

from hornbeam.graph.adjacency import Adjacency
from hornbeam.graph.lookup import neighbours, position_of
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.runtime.arrays import Bytes, Flags, Ints, Ints2D, Longs, Longs2D
from hornbeam.runtime.intrinsics import equal_lanes, lowest_bit, prefetch
from hornbeam.runtime.kernels import inline, kernel, subroutine
from hornbeam.storage.hash_tables import (
    LANES,
    SMALLEST_BITS,
    Arena,
    doubled,
    entry,
    fill_slot,
    filled_end,
    home_slot,
    is_full,
    key_in,
    new_table,
    release,
    slot_of,
    table_count,
    table_end,
    value_in,
)

ABSENT_RANK = 2**31 - 1
"""The rank of a fact that does not hold. As a limit, it admits every fact that does."""

NO_ROOM, KNOWN, NEW = -1, 0, 1
EVERY_SHARD = -1
# Columns of `list_tables`, after `ARC` and `SOURCE`.
TABLE, ENTRIES = 2, 3

_DIRECT = 0x80
"""The flag of a directory that has a slot for each id, and so needs no hashing."""
_DIRECT_WASTE = 32
_ALWAYS_EMPTY = 1
_CACHED_WORDS = 1 << 22
_AHEAD = 8


class FactArrays(NamedTuple):
    adjacency: Adjacency
    removed: Bytes
    """A mark for each position of `adjacency`, and a vector of padding; empty until something is removed."""
    arena: Arena
    directories: Longs2D
    """By arc and shard."""
    mirrored: Flags
    """Whether the appended facts of a forward arc are also kept under its inverse."""
    ordering: Ints2D
    """`ValueTable.ordering`, once some rule compares values."""


@inline
def shard_of(facts: FactArrays, source: int) -> int:
    return (source >> facts.arena.run_bits) & (len(facts.arena.spare) - 1)


@inline
def _own_place(arena: Arena, source: int) -> int:
    """A source's number among the ids of its shard."""
    bits = arena.run_bits
    return (source >> (bits + lowest_bit(len(arena.spare)))) << bits | source & ((1 << bits) - 1)


@inline
def _directory_slot(arena: Arena, directory: int, source: int) -> int:
    words = arena.words
    if not words[directory] & _DIRECT:
        return slot_of(words, directory, source)
    slot = directory + 1 + _own_place(arena, source)
    return slot if slot < table_end(words, directory) else _ALWAYS_EMPTY


@inline
def table_of(facts: FactArrays, arc: int, source: int) -> int:
    """The table of a source's appended targets, or 0."""
    directory = facts.directories[arc, shard_of(facts, source)]
    if not directory:
        return 0
    return value_in(facts.arena.words[_directory_slot(facts.arena, directory, source)]) << SMALLEST_BITS


@inline
def prefetch_source(facts: FactArrays, arc: int, source: int) -> int:
    """Prefetch a source's targets, and return its table."""
    table = table_of(facts, arc, source)
    prefetch(facts.arena.words, table)
    prefetch(facts.adjacency.targets, neighbours(facts.adjacency, arc, source)[0])
    return table


@inline
def prefetch_fact(facts: FactArrays, arc: int, source: int, target: int) -> None:
    words, table = facts.arena.words, prefetch_source(facts, arc, source)
    if table and len(words) > _CACHED_WORDS:  # Reading the table's size stalls, so small arenas skip it.
        slot = home_slot(words, table, target)
        prefetch(words, slot)
        prefetch(words, min(slot + LANES, table_end(words, table)) - 1)


@inline
def is_removed(facts: FactArrays, position: int) -> bool:
    return len(facts.removed) > 0 and facts.removed[position] != 0


@inline
def stored_lanes(facts: FactArrays, low: int, high: int) -> int:
    """A bit mask of the positions in a short range that are not removed."""
    lanes = (1 << (high - low)) - 1
    return lanes & equal_lanes(facts.removed, low, 0) if len(facts.removed) else lanes


@inline
def in_base(facts: FactArrays, low: int, high: int, target: int) -> bool:
    position = position_of(facts.adjacency.targets, low, high, target) if low < high else -1
    if len(facts.removed) and position >= 0:
        return not facts.removed[position]
    return position >= 0


@inline
def appended_rank(words: Longs, table: int, target: int) -> int:
    word = words[slot_of(words, table, target)] if table else 0
    return value_in(word) if word else ABSENT_RANK


@inline
def rank_of(facts: FactArrays, arc: int, source: int, target: int) -> int:
    low, high = neighbours(facts.adjacency, arc, source)
    if in_base(facts, low, high, target):
        return 0
    return appended_rank(facts.arena.words, table_of(facts, arc, source), target)


@inline
def append(facts: FactArrays, arc: int, source: int, target: int, rank: int) -> int:
    """Append a fact under one arc, and return `NEW`, `KNOWN` or `NO_ROOM`."""
    words = facts.arena.words
    table = table_of(facts, arc, source)
    if table:
        slot = slot_of(words, table, target)
        if words[slot]:
            if value_in(words[slot]) != ABSENT_RANK:
                return KNOWN
            words[slot] = entry(target, rank)
            return NEW
        if not is_full(words, table):
            fill_slot(words, table, slot, target, rank)
            return NEW
    table = _make_room(facts.arena, facts.directories[arc], shard_of(facts, source), source)
    if not table:
        return NO_ROOM
    fill_slot(words, table, slot_of(words, table, target), target, rank)
    return NEW


@subroutine
def _make_room(arena: Arena, directories: Longs, shard: int, source: int) -> int:
    """Give a source its first table or a larger one, and return it; 0 if the arena has no room."""
    words, directory = arena.words, directories[shard]
    slot = _directory_slot(arena, directory, source) if directory else _ALWAYS_EMPTY
    if words[slot]:
        table = doubled(arena, shard, value_in(words[slot]) << SMALLEST_BITS)
        if table:
            words[slot] = entry(source, table >> SMALLEST_BITS)
        return table
    if slot == _ALWAYS_EMPTY or (not words[directory] & _DIRECT and is_full(words, directory)):
        directory = _larger_directory(arena, shard, directory, source)
        if not directory:
            return 0
        directories[shard], slot = directory, _directory_slot(arena, directory, source)
    table = new_table(arena, shard, SMALLEST_BITS)
    if table:
        fill_slot(words, directory, slot, source, table >> SMALLEST_BITS)
    return table


@subroutine
def _larger_directory(arena: Arena, shard: int, directory: int, source: int) -> int:
    """A directory with room for one more source. It is direct-addressed once it is dense enough."""
    if not directory:
        return new_table(arena, shard, SMALLEST_BITS)
    words, end, highest = arena.words, table_end(arena.words, directory), source
    for slot in range(directory + 1, end):
        highest = max(highest, key_in(words[slot]))
    bits = SMALLEST_BITS
    while 1 << bits < _own_place(arena, highest) + 2:
        bits += 1
    is_direct = 1 << bits <= _DIRECT_WASTE * table_count(words, directory)
    if not is_direct:
        bits = SMALLEST_BITS
        while 1 << bits < 2 * table_count(words, directory) + 4:
            bits += 1
    larger = new_table(arena, shard, bits)
    if larger:
        if is_direct:
            words[larger] |= _DIRECT
        for slot in range(directory + 1, end):
            if words[slot]:
                key = key_in(words[slot])
                fill_slot(words, larger, _directory_slot(arena, larger, key), key, value_in(words[slot]))
        release(arena, shard, directory)
    return larger


@inline
def add_fact(facts: FactArrays, shard: int, arc: int, source: int, target: int, rank: int) -> int:
    """Do a shard's part of adding a fact under a forward arc. Only the source's shard reports `NEW`.

    After `NO_ROOM`, the same call can be made again.
    """
    owns_source = shard == EVERY_SHARD or shard == shard_of(facts, source)
    owns_target = facts.mirrored[arc] and (shard == EVERY_SHARD or shard == shard_of(facts, target))
    if not (owns_source or owns_target):
        return KNOWN
    low, high = neighbours(facts.adjacency, arc, source)
    if in_base(facts, low, high, target):
        return KNOWN
    if owns_target and append(facts, arc ^ 1, target, source, rank) == NO_ROOM:
        return NO_ROOM
    return append(facts, arc, source, target, rank) if owns_source else KNOWN


@kernel
def add_facts(facts: FactArrays, rows: Ints2D, first: int, is_new: Flags) -> int:
    """Add the rows from `first` on. Return the one that found no room, or `len(rows)`."""
    for row in range(first, len(rows)):
        arc, source, target = rows[row, ARC], rows[row, SOURCE], rows[row, TARGET]
        outcome = add_fact(facts, EVERY_SHARD, arc, source, target, rows[row, RANK])
        if outcome == NO_ROOM:
            return row
        is_new[row] = outcome == NEW
    return len(rows)


@inline
def _rerank(facts: FactArrays, arc: int, source: int, target: int, rank: int) -> None:
    low, high = neighbours(facts.adjacency, arc, source)
    position = position_of(facts.adjacency.targets, low, high, target)
    if position >= 0:
        facts.removed[position] = rank != 0
    words, table = facts.arena.words, table_of(facts, arc, source)
    if table:
        slot = slot_of(words, table, target)
        if words[slot]:
            words[slot] = entry(target, rank if position < 0 else ABSENT_RANK)


@kernel
def rerank(facts: FactArrays, rows: Ints2D, rank: int) -> None:
    for row in range(len(rows)):
        _rerank(facts, rows[row, ARC], rows[row, SOURCE], rows[row, TARGET], rank)
        _rerank(facts, rows[row, ARC] ^ 1, rows[row, TARGET], rows[row, SOURCE], rank)


@kernel
def ranks_of(facts: FactArrays, rows: Ints2D, ranks: Ints) -> None:
    for row in range(len(rows)):
        if row + _AHEAD < len(rows):
            prefetch_source(facts, rows[row + _AHEAD, ARC], rows[row + _AHEAD, SOURCE])
        ranks[row] = rank_of(facts, rows[row, ARC], rows[row, SOURCE], rows[row, TARGET])


@kernel
def list_tables(facts: FactArrays, arc: int, tables: Longs2D) -> None:
    """Fill a row (arc, source, table, number of entries) for each source with appended facts."""
    words, filled = facts.arena.words, 0
    for directory in facts.directories[arc]:
        for slot in range(directory + 1, table_end(words, directory) if directory else 0):
            if words[slot]:
                table = value_in(words[slot]) << SMALLEST_BITS
                tables[filled, ARC], tables[filled, SOURCE] = arc, key_in(words[slot])
                tables[filled, TABLE], tables[filled, ENTRIES] = table, table_count(words, table)
                filled += 1


@kernel
def list_lacking(words: Longs, tables: Longs2D, other: FactArrays, rows: Ints2D) -> int:
    """As `list_facts`, for the facts of a rank above 0 that have no such rank in `other`."""
    filled = 0
    for listed in range(len(tables)):
        if listed + _AHEAD < len(tables):
            ahead = listed + _AHEAD
            prefetch(words, tables[ahead, TABLE])
            prefetch(other.arena.words, table_of(other, tables[ahead, ARC], tables[ahead, SOURCE]))
        arc, source, table = tables[listed, ARC], tables[listed, SOURCE], tables[listed, TABLE]
        counterpart = table_of(other, arc, source)
        for slot in range(table + 1, filled_end(words, table)):
            if 0 < value_in(words[slot]) < ABSENT_RANK:
                rank = appended_rank(other.arena.words, counterpart, key_in(words[slot]))
                rows[filled, ARC], rows[filled, SOURCE] = arc, source
                rows[filled, TARGET], rows[filled, RANK] = key_in(words[slot]), value_in(words[slot])
                filled += (rank == 0) | (rank == ABSENT_RANK)
    return filled


@kernel
def list_facts(words: Longs, tables: Longs2D, limit: int, rows: Ints2D) -> int:
    """Fill a row for each fact below a rank, and return their number."""
    filled = 0
    for listed in range(len(tables)):
        prefetch(words, tables[min(listed + _AHEAD, len(tables) - 1), TABLE])
        table = tables[listed, TABLE]
        for slot in range(table + 1, filled_end(words, table)):
            if words[slot] and value_in(words[slot]) < limit:
                rows[filled, ARC], rows[filled, SOURCE] = tables[listed, ARC], tables[listed, SOURCE]
                rows[filled, TARGET], rows[filled, RANK] = key_in(words[slot]), value_in(words[slot])
                filled += 1
    return filled
