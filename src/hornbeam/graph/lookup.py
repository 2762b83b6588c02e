"""Searches of an `Adjacency`, for use inside kernels."""

from hornbeam.graph.adjacency import BUCKETS, DIRECTORY, LOWEST, SHIFT, Adjacency
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.runtime.arrays import Flags, Ints, Ints2D
from hornbeam.runtime.intrinsics import VECTOR_BITS, equal_lanes, lowest_bit
from hornbeam.runtime.kernels import inline, kernel

_LANES = VECTOR_BITS // 32


@inline
def lower_bound(ordered: Ints, low: int, high: int, value: int) -> int:
    """The first position from `low` whose entry is at least `value`, or `high`."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half & ((ordered[low + half - 1] - value) >> 63)  # Branchless binary search.
        size -= half
    return low + 1 if size == 1 and ordered[low] < value else low


@inline
def position_of(ordered: Ints, low: int, high: int, value: int) -> int:
    """Where `value` first lies between `low` and `high`, or -1."""
    while high - low > _LANES:
        half = (high - low) >> 1
        is_later = (ordered[low + half - 1] - value) >> 63
        low, high = low + (half & is_later), high - ((high - low - half) & ~is_later)
    if low + _LANES > len(ordered):
        at = lower_bound(ordered, low, high, value)
        return at if at < high and ordered[at] == value else -1
    equal = equal_lanes(ordered, low, value) & ((1 << (high - low)) - 1)
    return low + lowest_bit(equal) if equal else -1


@inline
def buckets_of(adjacency: Adjacency, arc: int) -> tuple[int, int, int, int]:
    """An arc's part of the directory, to hoist out of a loop. An unknown arc has no buckets."""
    spans = adjacency.spans
    if arc >= len(spans):
        return 0, 0, 0, 0
    return spans[arc, DIRECTORY], spans[arc, BUCKETS], spans[arc, LOWEST], spans[arc, SHIFT]


@inline
def neighbours(adjacency: Adjacency, arc: int, source: int) -> tuple[int, int]:
    """The range of `adjacency.targets` that holds a source's targets. Unknown arcs and ids have none."""
    return neighbours_in(adjacency, buckets_of(adjacency, arc), source)


@inline
def neighbours_in(adjacency: Adjacency, buckets: tuple[int, int, int, int], source: int) -> tuple[int, int]:
    start, count, lowest, shift = buckets
    bucket = (source - lowest) >> shift
    if bucket < 0 or bucket >= count:
        return 0, 0
    entry = start + bucket
    low, high = 0 + adjacency.directory[entry], 0 + adjacency.directory[entry + 1]
    if shift and high - low <= _LANES and low + _LANES <= len(adjacency.sources):
        equal = equal_lanes(adjacency.sources, low, source) & ((1 << (high - low)) - 1)
        first = lowest_bit(equal | 1 << _LANES)
        low, high = low + first, low + first + lowest_bit(~(equal >> first))
    elif shift:
        low = lower_bound(adjacency.sources, low, high, source)
        high = lower_bound(adjacency.sources, low, high, source + 1)
    return low, high


@inline
def has_neighbours(adjacency: Adjacency, arc: int, source: int) -> bool:
    low, high = neighbours(adjacency, arc, source)
    return low < high


@inline
def has_fact(adjacency: Adjacency, arc: int, source: int, target: int) -> bool:
    low, high = neighbours(adjacency, arc, source)
    return position_of(adjacency.targets, low, high, target) >= 0


@kernel
def find_facts(adjacency: Adjacency, rows: Ints2D, found: Flags) -> None:
    for row in range(len(rows)):
        arc, source, target = rows[row, ARC], rows[row, SOURCE], rows[row, TARGET]
        found[row] = arc >= 0 and has_fact(adjacency, arc, source, target)
