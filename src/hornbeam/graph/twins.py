"""Twins: the forms of an edge that a graph stores twice, both ways or under a second name.

They are one fact. They go missing together and are wrong together, so a model hides them together.
"""

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET, forwards, where
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

_TWINNED_SHARE = 0.95
"""Relations are twins if this share of each one's edges is in the other. A choice, and not a measured one."""
_FEWEST_TWINS = 10


def find_twins(graph: Graph) -> Ints:
    """For each arc of a relation, the lowest arc that holds the same pairs: its *leading* arc.

    That is the arc itself if it has no twin. Both arcs of a symmetric relation have the same one.
    """
    edges = graph.edges()
    edges = where(edges, edges[:, SOURCE] != edges[:, TARGET])
    keys = pair_keys(edges[:, SOURCE:].min(axis=1), edges[:, SOURCE:].max(axis=1))
    order = np.argsort(keys, kind="stable")
    own, other = (order[places] for places in occurrences(keys[order], keys[order]))
    own, other = edges[own[own != other]], edges[other[own != other]]
    is_turned = own[:, SOURCE] != other[:, SOURCE]
    pairs, counts = np.unique(pair_keys(own[:, ARC], other[:, ARC] ^ is_turned), return_counts=True)
    arcs, twins, sizes = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(edges[:, ARC])
    is_twin = counts >= np.maximum(_TWINNED_SHARE * np.maximum(sizes[arcs], sizes[twins & ~1]), _FEWEST_TWINS)
    leading = np.arange(graph.type_arc, dtype=np.int32)
    for arc, twin in zip(arcs[is_twin], twins[is_twin], strict=True):
        for side in (0, 1):
            low, high = sorted(leading[[arc ^ side, twin ^ side]])
            leading[leading == high] = low
    return leading


def leading_forms(facts: Ints, leading: Ints) -> Ints:
    """Each fact in the one form that stands for all its twins. A symmetric one starts at its lower id."""
    facts = forwards(rows_of(leading[facts[:, ARC]], facts[:, SOURCE], facts[:, TARGET]))
    is_symmetric = leading[facts[:, ARC] ^ 1] == facts[:, ARC]
    facts[is_symmetric, SOURCE:] = np.sort(facts[is_symmetric, SOURCE:], axis=1)
    return facts


def all_forms(facts: Ints, leading: Ints) -> tuple[Longs, Ints]:
    """Every form of some facts in leading form, in order, and the position of the fact that each is of."""
    by_leader = np.argsort(leading, kind="stable").astype(np.int32)
    owners, places = occurrences(leading[by_leader], facts[:, ARC])
    arcs, sources, targets = by_leader[places], facts[owners, SOURCE], facts[owners, TARGET]
    is_repeat = (sources == targets) & (arcs & 1 == 1) & (leading[arcs] == leading[arcs ^ 1])
    return owners[~is_repeat], where(forwards(rows_of(arcs, sources, targets)), ~is_repeat)
