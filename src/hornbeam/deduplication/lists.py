"""A sorted list of numbers for each owner: the words of each node, or the nodes of each word."""

from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Ints, Longs, Singles, offsets_of, run_starts
from hornbeam.runtime.kernels import inline, subroutine
from hornbeam.runtime.sorted_keys import Ids, pair_keys, spread

NO_ITEM = -1
_SAMPLE = 24


class Lists(NamedTuple):
    starts: Longs
    items: Ints
    repeats: Ints
    """How often the owner was given each item."""

    @property
    def sizes(self) -> Longs:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), self.sizes)

    def of(self, owners: Ids) -> tuple[Longs, Ints]:
        """The items of some owners, each with the position of its owner among them."""
        positions, places = spread(self.starts[owners], self.starts[owners + 1] - self.starts[owners])
        return positions, self.items[places]


def lists_of(owners: Ids, items: Ids, count: int) -> Lists:
    keys = np.sort(pair_keys(owners, items))
    firsts = np.flatnonzero(run_starts(keys))
    repeats, keys = np.diff(firsts, append=len(keys)).astype(np.int32), keys[firsts]
    return Lists(offsets_of(np.bincount(keys >> 32, minlength=count)), keys.astype(np.int32), repeats)


class Bags(NamedTuple):
    """The items of each node, and the nodes of each item. Items are numbered from the rarest up."""

    by_node: Lists
    by_item: Lists
    weights: Singles
    """The inverse document frequency of each item."""


def bags_of(nodes: Ids, items: Ids, node_count: int, item_count: int = 0) -> tuple[Bags, Ints]:
    """The bags, and the new number of each item. The items given are numbered densely."""
    held = lists_of(nodes, items, node_count)
    counts = np.bincount(held.items, minlength=item_count)
    order, numbers = np.argsort(counts, kind="stable"), np.empty(len(counts), np.int32)
    numbers[order] = np.arange(len(counts))
    owners, items = held.owners, numbers[held.items]
    weights = np.log1p(np.count_nonzero(held.sizes) / counts[order].clip(1)).astype(np.float32)
    return Bags(lists_of(owners, items, node_count), lists_of(items, owners, len(counts)), weights), numbers


@inline
def place_in(lists: Lists, owner: int, item: int) -> int:
    """The first place in an owner's list that holds this item or a later one."""
    low, high = lists.starts[owner], lists.starts[owner + 1]
    while low < high:
        middle = (low + high) >> 1
        if lists.items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low  # type: ignore[no-any-return]


@inline
def holds(lists: Lists, owner: int, item: int) -> bool:
    place = place_in(lists, owner, item)
    return item == NO_ITEM or (place < lists.starts[owner + 1] and lists.items[place] == item)


@inline
def with_item(rarest: tuple[int, int, int], item: int) -> tuple[int, int, int]:
    """The three rarest of some items and one more."""
    first, second, third = rarest
    if first == NO_ITEM or item < first:
        return item, first, second
    if second == NO_ITEM or item < second:
        return first, item, second
    return (first, second, item) if third == NO_ITEM or item < third else rarest


@subroutine
def other_holders(bags: Bags, rarest: tuple[int, int, int], groups: Ints, own: int, other: int) -> float:
    """How many nodes outside two groups have all of up to three items. A long list is sampled.

    Items are counted together, since they go together: "united" and "states" say no more than one of them.
    """
    first, second, third = rarest
    starts, nodes = bags.by_item.starts, bags.by_item.items
    count = starts[first + 1] - starts[first]
    if second == NO_ITEM and count > 4 * _SAMPLE:
        return count - 2.0  # type: ignore[no-any-return]
    tried, found = min(count, _SAMPLE), 0
    for step in range(tried):
        node = nodes[starts[first] + step * count // tried]
        if groups[node] != own and groups[node] != other:
            found += holds(bags.by_node, node, second) and holds(bags.by_node, node, third)
    by_chance = float(count - tried)
    for item in (second, third):
        if item != NO_ITEM:
            by_chance *= (starts[item + 1] - starts[item]) / len(groups)
    return max(found * count / tried, by_chance)
