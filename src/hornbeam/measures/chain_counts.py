"""Counting the distinct pairs of a body that is a plain path, without listing them.

A first end's pairs are the union of what its *middles*, its neighbours along the first hop, lead to. Hubs
would make that quadratic. So ends with heavy (high-degree) middles are set aside and sorted by those
middles, and consecutive ends reuse the union over the middles that they share.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hornbeam.graph.adjacency import BEGIN, END, Adjacency
from hornbeam.graph.lookup import has_neighbours, neighbours
from hornbeam.measures.pair_counts import FIRSTS, OLD_FIRSTS, OLD_SECONDS, PAIRS, SECONDS, CountingJob
from hornbeam.runtime.arrays import Bytes, Ints, Ints2D, Longs, Longs2D
from hornbeam.runtime.intrinsics import stopped
from hornbeam.runtime.kernels import inline, kernel, subroutine

_HEAVY = 32
_SHARED_MIDDLES = 4
_LIGHT_WORK = 192
_IN_UNION, _EVER_REACHED = 1, 2


class Union(NamedTuple):
    """The nodes reached from some middles, at each later hop. It grows and shrinks as a stack."""

    arcs: Longs
    """The whole path. Row `hop` of the arrays below holds the nodes at the end of that hop."""
    marks: Annotated[Bytes, 2]
    reached: Ints2D
    sizes: Longs2D
    """Row 0 is how much of `reached` is in use. Row `n + 1` is what it was before the nth shared middle."""
    seconds: Ints
    """Every second end so far; `sizes[0, 0]` says how many."""
    alone: Longs
    """For each middle, `rule number << 32 | size` of the union of it alone."""
    waiting: Longs2D
    """Two rows for sorting the first ends that were set aside."""
    heavy: Longs2D
    """The heavy middles of this first end and of the last, heaviest first; then a radix sort's counts."""


def new_union(nodes: int, hops: int) -> Union:
    return Union(
        np.zeros(hops, np.int64),
        np.zeros((hops, nodes), np.uint8),
        np.empty((hops, nodes + 1), np.int32),
        np.zeros((_SHARED_MIDDLES + 2, hops), np.int64),
        np.empty(nodes + 1, np.int32),
        np.zeros(nodes + 1, np.int64),
        np.empty((2, nodes), np.int64),
        np.empty((3, 256), np.int64),
    )


@inline
def _spread(adjacency: Adjacency, union: Union, hop: int, node: int) -> None:
    marks, reached, size = union.marks[hop], union.reached[hop], union.sizes[0, hop]
    low, high = neighbours(adjacency, union.arcs[hop], node)
    for position in range(low, high):
        target = adjacency.targets[position]
        reached[size] = target
        size += ~marks[target] & _IN_UNION
        marks[target] |= _IN_UNION
    union.sizes[0, hop] = size


@inline
def _grow(adjacency: Adjacency, union: Union, middle: int) -> None:
    begin = union.sizes[0, 1]
    _spread(adjacency, union, 1, middle)
    for hop in range(2, len(union.arcs)):
        fresh, begin = begin, union.sizes[0, hop]
        for position in range(fresh, union.sizes[0, hop - 1]):
            _spread(adjacency, union, hop, union.reached[hop - 1, position])


@inline
def _checkpoint(union: Union, depth: int) -> None:
    for hop in range(1, len(union.arcs)):
        union.sizes[depth + 1, hop] = union.sizes[0, hop]


@inline
def _shrink(union: Union, depth: int) -> None:
    """Go back to a checkpoint, and note the second ends that leave."""
    last = len(union.arcs) - 1
    for hop in range(1, last + 1):
        marks, seconds = union.marks[hop], union.sizes[0, 0]
        for position in range(union.sizes[depth + 1, hop], union.sizes[0, hop]):
            node = union.reached[hop, position]
            if hop == last:
                union.seconds[seconds] = node
                seconds += marks[node] == _IN_UNION
            marks[node] = _EVER_REACHED if hop == last else 0
        union.sizes[0, 0], union.sizes[0, hop] = seconds, union.sizes[depth + 1, hop]


@subroutine
def _size_with(adjacency: Adjacency, union: Union, depth: int, low: int, high: int) -> int:
    """The size of the union after adding the middles in a range, other than the `depth` shared ones."""
    _checkpoint(union, depth)
    for position in range(low, high):
        is_shared = False
        for shared in range(depth):
            is_shared |= union.heavy[0, shared] & 0xFFFFFFFF == adjacency.targets[position]
        if not is_shared:
            _grow(adjacency, union, adjacency.targets[position])
    size = union.sizes[0, -1]
    _shrink(union, depth)
    return int(size)


@inline
def _weigh(adjacency: Adjacency, union: Union, low: int, high: int) -> tuple[int, int, int]:
    """List the heavy middles in a range. Return their number, and the total and largest degree of all."""
    heavy, count, total, largest = union.heavy[0], 0, 0, 0
    for position in range(low, high):
        begin, end = neighbours(adjacency, union.arcs[1], adjacency.targets[position])
        total, largest = total + end - begin, max(largest, end - begin)
        # On a longer path, any middle may lead to a hub.
        if end - begin >= (_HEAVY if len(union.arcs) == 2 else 1):
            key, place = (end - begin) << 32 | adjacency.targets[position], count
            while place and heavy[place - 1] < key:
                heavy[place] = heavy[place - 1]
                place -= 1
            heavy[place], count = key, min(count + 1, _SHARED_MIDDLES)
    return count, total, largest


@inline
def _grouping_key(heavy: Longs, count: int) -> int:
    """32 bits, hashed from the three heaviest middles, that sort ends with the same ones together."""
    key = 0
    for place in range(3):
        bits = 14 if place == 0 else 9
        mixed = ((heavy[place] & 0xFFFFFFFF) + 1) * 0x9E3779B1 & 0xFFFFFFFF if place < count else 0
        key = key << bits | mixed >> (32 - bits)
    return key


@subroutine
def _sort_waiting(waiting: Longs, size: int, starts: Longs) -> None:
    """LSD radix sort of the first row by its high 32 bits."""
    for digit in range(4):
        source, target, shift = waiting[digit & 1], waiting[1 - (digit & 1)], 32 + 8 * digit
        for byte in range(256):
            starts[byte] = 0
        for position in range(size):
            starts[source[position] >> shift & 255] += 1
        total = 0
        for byte in range(256):
            total, starts[byte] = total + starts[byte], total
        for position in range(size):
            byte = source[position] >> shift & 255
            target[starts[byte]] = source[position]
            starts[byte] += 1


@subroutine
def _count_waiting(
    adjacency: Adjacency, union: Union, waiting: int, job: CountingJob, rule: int, head: int
) -> None:
    counts, shared, depth = job.counts[rule], union.heavy[1], 0
    if waiting > 2:
        _sort_waiting(union.waiting, waiting, union.heavy[2])
    for position in range(waiting):
        first = union.waiting[0, position] & 0xFFFFFFFF
        low, high = neighbours(adjacency, union.arcs[0], first)
        count, common = _weigh(adjacency, union, low, high)[0], 0
        while common < min(count, depth) and shared[common] == union.heavy[0, common]:
            common += 1
        if common < depth:
            _shrink(union, common)
        for place in range(common, count):
            shared[place] = union.heavy[0, place]
            _checkpoint(union, place)
            _grow(adjacency, union, shared[place] & 0xFFFFFFFF)
        depth = count
        _add_pairs(adjacency, counts, head, first, _size_with(adjacency, union, depth, low, high))
        if counts[PAIRS] > job.limits[rule] or stopped(job.stop):
            break
    if depth:
        _shrink(union, 0)


@inline
def _add_pairs(adjacency: Adjacency, counts: Longs, head: int, first: int, pairs: int) -> None:
    if pairs:
        counts[PAIRS] += pairs
        counts[FIRSTS] += 1
        counts[OLD_FIRSTS] += has_neighbours(adjacency, head, first)


@inline
def _end_of_run(sources: Ints, position: int, end: int) -> int:
    following = position + 1
    while following < end and sources[following] == sources[position]:
        following += 1
    return following


@inline
def _count_chain(
    adjacency: Adjacency, union: Union, job: CountingJob, rule: int, head: int, only_old: bool
) -> None:
    counts, spans, opening = job.counts[rule], adjacency.spans, union.arcs[0]
    is_short, waiting, pending_at_least = len(union.arcs) == 2, 0, 0
    is_rarer = spans[head, END] - spans[head, BEGIN] < spans[opening, END] - spans[opening, BEGIN]
    scanned = head if only_old and is_rarer else opening
    position = spans[scanned, BEGIN]
    while position < spans[scanned, END]:
        first, low = adjacency.sources[position], position
        position = high = _end_of_run(adjacency.sources, position, spans[scanned, END])
        if scanned != opening:
            low, high = neighbours(adjacency, opening, first)
        if low == high or (only_old and scanned != head and not has_neighbours(adjacency, head, first)):
            continue
        if high - low == 1:
            middle = adjacency.targets[low]
            if union.alone[middle] >> 32 != union.alone[-1]:
                if is_short and only_old:  # The second ends are not wanted, so the degree is enough.
                    begin, end = neighbours(adjacency, union.arcs[1], middle)
                else:
                    begin, end = 0, _size_with(adjacency, union, 0, low, high)
                union.alone[middle] = union.alone[-1] << 32 | end - begin
            _add_pairs(adjacency, counts, head, first, union.alone[middle] & 0xFFFFFFFF)
        else:
            heavy, work, largest = _weigh(adjacency, union, low, high)
            if heavy and (work > _LIGHT_WORK or not is_short):
                union.waiting[0, waiting] = _grouping_key(union.heavy[0], heavy) << 32 | first
                waiting += 1
                pending_at_least += largest if is_short else 0
            elif work:
                _add_pairs(adjacency, counts, head, first, _size_with(adjacency, union, 0, low, high))
        if counts[PAIRS] + pending_at_least > job.limits[rule] or stopped(job.stop):
            counts[PAIRS] += pending_at_least
            return
    _count_waiting(adjacency, union, waiting, job, rule, head)


@kernel
def count_chains(adjacency: Adjacency, hops: Ints2D, job: CountingJob, union: Union, only_old: bool) -> None:
    """Count for paths of two hops or more. With `only_old`, count just the pairs whose first end is old."""
    for rule in range(len(job.seeds)):
        head = job.seeds[rule, 1] ^ job.backwards
        for hop in range(len(hops)):
            union.arcs[hop] = job.seeds[rule, 1 + hops[hop, 0]] ^ hops[hop, 1]
        union.alone[-1] += 1
        _count_chain(adjacency, union, job, rule, head, only_old)
        job.counts[rule, SECONDS] = union.sizes[0, 0]
        for position in range(union.sizes[0, 0]):
            union.marks[len(hops) - 1, union.seconds[position]] = 0
            if not only_old:
                job.counts[rule, OLD_SECONDS] += has_neighbours(adjacency, head ^ 1, union.seconds[position])
        union.sizes[0, 0] = 0
