"""Reading a graph's facts for many nodes at once, with NumPy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam.graph import Graph
from hornbeam.runtime.arrays import Flags, Ints, Longs, offsets_of, run_starts

Ids = NDArray[np.integer[Any]]


def pair_keys(firsts: Ids, seconds: Ids) -> Longs:
    """One number for each pair, which sorts as the pair does."""
    return firsts.astype(np.int64) << 32 | seconds


def spread(begins: Ids, sizes: Ids) -> tuple[Longs, Longs]:
    """Every place in some ranges, as (the number of its range, the place)."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (begins - offsets_of(sizes)[:-1])[owners]


def occurrences(ordered: Ids, wanted: Ids) -> tuple[Longs, Longs]:
    """Each (position in `wanted`, position in a sorted array) at which the two are equal."""
    begins = np.searchsorted(ordered, wanted)
    return spread(begins, np.searchsorted(ordered, wanted, "right") - begins)


def counts_in(ordered: Ids, wanted: Ids) -> Longs:
    """How often each wanted number occurs in a sorted array."""
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def are_among(ordered: Ids, wanted: Ids) -> Flags:
    """`np.isin` for a sorted array, several times quicker on wide keys."""
    return counts_in(ordered, wanted) > 0


def groups_of(keys: Ids) -> list[Longs]:
    """The positions of each distinct key, by rising key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(run_starts(keys[order])))[1:]


def targets_of(graph: Graph, label: int, nodes: Ids) -> tuple[Longs, Ints]:
    """Each (position in `nodes`, target) that a directed label leads to."""
    sources, targets = graph.adjacency.pairs(label)
    owners, places = occurrences(sources, nodes.astype(np.int32))
    return owners, targets[places]


def flags_at(positions: Ids, length: int) -> Flags:
    return np.bincount(positions, minlength=length) > 0


def have_label(graph: Graph, label: int, nodes: Ids) -> Flags:
    owners, labels = targets_of(graph, graph.type_label, nodes)
    return flags_at(owners[labels == label], len(nodes))


def shared_values(graph: Graph, labels: tuple[int, int], firsts: Ids, seconds: Ids) -> tuple[Longs, Ints]:
    """Each (position, value) where one attribute of `firsts` and another of `seconds` agree."""
    owners, values = targets_of(graph, labels[0], firsts)
    shared = are_among(pair_keys(*targets_of(graph, labels[1], seconds)), pair_keys(owners, values))
    return owners[shared], values[shared]
