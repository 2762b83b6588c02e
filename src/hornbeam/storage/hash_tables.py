"""Small hash tables from int32 to int32, packed into one array, for use inside kernels.

A table is a power of two of 64-bit words, and is named by the position of its first word. That word holds
`count << 8 | log2(size)`, and two bits that are free for the owner.
Each other word is 0, or `value << 32 | key + 1`. Position 0 is "no table".
"""

from typing import NamedTuple

from hornbeam.runtime.arrays import Longs, Longs2D
from hornbeam.runtime.hashing import mix
from hornbeam.runtime.intrinsics import VECTOR_BITS, equal_lanes, fetch_add, lowest_bit
from hornbeam.runtime.kernels import inline, subroutine

SMALLEST_BITS = 3
"""Tables start at multiples of 8 words, a cache line, so that an int32 can point anywhere in 128 GB."""

LANES = VECTOR_BITS // 64
"""Slots are read this many at a time, so the arena's last words are never handed out."""

_LIST_WORDS = 32
"""A table of up to this size is filled from the front, without hashing."""
_SLAB_WORDS = 512
_SIZE_BITS = 0x3F
_LOW = 0xFFFFFFFF


class Arena(NamedTuple):
    words: Longs
    """The tables. Word 0 is the number of words handed out."""
    spare: Longs2D
    """For each shard and size, a linked list of unused tables."""
    recycling: Longs
    """0 while a suspended match may still be reading an outgrown table."""
    run_bits: int
    """Shards take turns in runs of 2^run_bits ids."""


@inline
def table_count(words: Longs, table: int) -> int:
    return int(words[table] >> 8)


@inline
def table_end(words: Longs, table: int) -> int:
    return int(table + (1 << (words[table] & _SIZE_BITS)))


@inline
def key_in(word: int) -> int:
    """The key of a slot, or -1 for an empty one."""
    return (word & _LOW) - 1


@inline
def value_in(word: int) -> int:
    return word >> 32


@inline
def entry(key: int, value: int) -> int:
    return (value << 32) | (key + 1)


@inline
def home_slot(words: Longs, table: int, key: int) -> int:
    """Where the search for a key starts in a table that is hashed, and somewhere in one that is not."""
    # Each table hashes in its own way: copying between two that agreed would take quadratic time.
    mixed = mix(key + (table << 24)) >> 32 & _LOW
    return table + 1 + (mixed * (table_end(words, table) - table - 1) >> 32)


@inline
def slot_of(words: Longs, table: int, key: int) -> int:
    """The position of the word that holds `key`, or of the empty one where it belongs."""
    end = table_end(words, table)
    if end - table <= _LIST_WORDS:
        count = table_count(words, table)
        equal = 2 << count | equal_lanes(words, table, key + 1) & ~1
        for offset in range(LANES, count + 1, LANES):
            equal |= equal_lanes(words, table + offset, key + 1) << offset
        return table + lowest_bit(equal)
    slot = home_slot(words, table, key)
    while True:
        found = slot + lowest_bit(
            equal_lanes(words, slot, key + 1) | equal_lanes(words, slot, 0) | 1 << LANES
        )
        if found < min(slot + LANES, end):
            return found
        slot = slot + LANES if slot + LANES < end else table + 1


@inline
def next_filled(words: Longs, slot: int, end: int) -> int:
    """The first slot from `slot` on that is not empty, or something from `end` on."""
    while slot < end:
        skipped = lowest_bit(~equal_lanes(words, slot, 0))
        slot += skipped
        if skipped < LANES:
            break
    return slot


@inline
def filled_end(words: Longs, table: int) -> int:
    """A position past all of a table's entries."""
    end = table_end(words, table)
    return table + 1 + table_count(words, table) if end - table <= _LIST_WORDS else end


@inline
def is_full(words: Longs, table: int) -> bool:
    size = table_end(words, table) - table
    return table_count(words, table) >= (size - 2 if size <= _LIST_WORDS else size - (size >> 3) - 2)


@inline
def fill_slot(words: Longs, table: int, slot: int, key: int, value: int) -> None:
    words[slot] = entry(key, value)
    words[table] += 1 << 8


@subroutine
def new_table(arena: Arena, shard: int, bits: int) -> int:
    """An empty table, or 0 if the arena has no room."""
    words, spare = arena.words, arena.spare
    size, table = 1 << bits, spare[shard, bits]
    if table:
        spare[shard, bits] = words[table]
    else:
        # Small tables are claimed many at a time, since threads would queue for the one counter.
        claimed = max(size, _SLAB_WORDS)
        table = fetch_add(words, claimed)
        if table + claimed + LANES > len(words):
            return 0
        for other in range(table + claimed - size, table, -size):
            words[other], spare[shard, bits] = spare[shard, bits], other
    for slot in range(table + 1, table + size):
        words[slot] = 0
    words[table] = bits
    return int(table)


@inline
def release(arena: Arena, shard: int, table: int) -> None:
    if arena.recycling[0]:
        bits = arena.words[table] & _SIZE_BITS
        arena.words[table], arena.spare[shard, bits] = arena.spare[shard, bits], table


@subroutine
def doubled(arena: Arena, shard: int, table: int) -> int:
    """A copy of a table with twice the room, or 0 if the arena has none."""
    words, end = arena.words, table_end(arena.words, table)
    larger = new_table(arena, shard, (words[table] & _SIZE_BITS) + 1)
    if not larger:
        return 0
    if 2 * (end - table) <= _LIST_WORDS:
        for slot in range(1, end - table):
            words[larger + slot] = words[table + slot]
    else:
        slot = next_filled(words, table + 1, end)
        while slot < end:
            words[slot_of(words, larger, key_in(words[slot]))] = words[slot]
            slot = next_filled(words, slot + 1, end)
    words[larger] = words[table] + 1
    release(arena, shard, table)
    return larger
