"""Small hash tables from int32 to int32, packed into one array, for use inside kernels.

A table is a power of two of 64-bit words, and is named by the position of its first word. That word holds
`count << 8 | log2(size)`. Each other word is 0, or `value << 32 | key + 1`. Position 0 is "no table".
"""

from typing import NamedTuple

from hornbeam.runtime.arrays import Longs
from hornbeam.runtime.intrinsics import fetch_add
from hornbeam.runtime.kernels import inline, subroutine

SMALLEST_BITS = 2
"""Tables start at multiples of 4 words, so that an int32 can point anywhere in 64 GB."""

_LOW = 0xFFFFFFFF


class Arena(NamedTuple):
    words: Longs
    """The tables. Word 0 is the number of words handed out."""
    spare: Longs
    """For each shard and size, a linked list of outgrown tables."""
    recycling: Longs
    """0 while a suspended match may still be reading an outgrown table."""


@inline
def table_count(words: Longs, table: int) -> int:
    return int(words[table] >> 8)


@inline
def table_end(words: Longs, table: int) -> int:
    return int(table + (1 << (words[table] & 0xFF)))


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
def slot_of(words: Longs, table: int, key: int) -> int:
    """The position of the word that holds `key`, or of the empty one where it belongs."""
    end = table_end(words, table)
    # Each table hashes differently: copying one into another in a shared order would take quadratic time.
    mixed = (key + (table << 24)) * 0x2545F4914F6CDD1D
    mixed = ((mixed ^ (mixed >> 32)) * 0x1E3779B97F4A7C15 >> 32) & _LOW
    slot = table + 1 + (mixed * (end - table - 1) >> 32)
    while words[slot] != 0 and key_in(words[slot]) != key:
        slot = slot + 1 if slot + 1 < end else table + 1
    return slot


@inline
def is_full(words: Longs, table: int) -> bool:
    return 4 * (table_count(words, table) + 1) >= 3 * (table_end(words, table) - table)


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
        table = fetch_add(words, size)
        if table + size > len(words):
            return 0
    for slot in range(table + 1, table + size):
        words[slot] = 0
    words[table] = bits
    return int(table)


@subroutine
def doubled(arena: Arena, shard: int, table: int) -> int:
    """A copy of a table with twice the room, or 0 if the arena has none."""
    words = arena.words
    bits = words[table] & 0xFF
    larger = new_table(arena, shard, bits + 1)
    if larger:
        for slot in range(table + 1, table_end(words, table)):
            if words[slot]:
                words[slot_of(words, larger, key_in(words[slot]))] = words[slot]
        words[larger] = words[table] + 1
        if arena.recycling[0]:
            words[table] = arena.spare[shard, bits]
            arena.spare[shard, bits] = table
    return larger
