"""Connected components, by hooking and pointer jumping."""

import numpy as np

from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.sorted_keys import Ids


def lowest_joined(count: int, firsts: Ids, seconds: Ids) -> Ints:
    """For each of `count` things, the lowest one that some chain of these pairs joins it to."""
    lowest = np.arange(count, dtype=np.int32)
    while (is_open := lowest[firsts] != lowest[seconds]).any():
        firsts, seconds = firsts[is_open], seconds[is_open]
        ends = lowest[firsts], lowest[seconds]
        np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest


def components(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """`lowest_joined` for sparse ids: the sorted ends of some pairs, and the lowest joined to each."""
    vertices, ends = np.unique(np.concatenate([left, right]), return_inverse=True)
    return vertices, vertices[lowest_joined(len(vertices), ends[: len(left)], ends[len(left) :])]
