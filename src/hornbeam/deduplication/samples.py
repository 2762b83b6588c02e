"""The pairs that a model is fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.deduplication.blocking import distinct_pairs, unordered
from hornbeam.deduplication.fields import Comparisons, Field, compare
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.sorted_keys import keys_among
from hornbeam.runtime.workers import Workers

_CANDIDATES, _RANDOM_PAIRS, _PROBES = 60_000, 20_000, 1500


class Samples(NamedTuple):
    candidates: Comparisons
    scale: float
    """How many candidates each of those stands for."""
    anyone: Comparisons
    """Pairs at random."""
    is_further: Flags
    """Whether each of those is no candidate."""
    probes: list[Comparisons]
    """For each field of texts, pairs that agree in it, whatever their other fields are."""


def draw_samples(fields: Sequence[Field], pairs: Ints, workers: Workers) -> Samples:
    random, count = np.random.default_rng(0), fields[0].node_count
    chosen = np.sort(random.permutation(pairs.shape[1])[:_CANDIDATES])
    draws = random.integers(count, size=min(_RANDOM_PAIRS, count * count), dtype=np.int32)
    partners = (draws + random.integers(1, count, len(draws), np.int32)) % np.int32(count)
    parts = [pairs[:, chosen], np.array([draws, partners])]
    parts += [_probes(field, random) for field in fields if field.texts is not None]
    compared, ends = (
        compare(fields, np.hstack(parts), workers),
        np.cumsum([0, *(part.shape[1] for part in parts)]),
    )
    candidates, anyone, *probes = map(compared.take, map(np.arange, ends, ends[1:]))
    return Samples(
        candidates,
        pairs.shape[1] / len(chosen),
        anyone,
        ~keys_among(unordered(*pairs), unordered(draws, partners)),
        probes,
    )


def _probes(field: Field, random: np.random.Generator) -> Ints:
    """Some nodes, each with another that has the rarest word that it shares."""
    bag, lists = field.bags.by_node, field.bags.by_item
    nodes = np.flatnonzero(bag.sizes)
    nodes = random.choice(nodes, min(len(nodes), 4 * _PROBES), replace=False)
    positions, items = bag.of(nodes)
    sizes = lists.starts[items + 1] - lists.starts[items]
    is_shared = sizes > 1
    _, rarest = np.unique(positions[is_shared], return_index=True)
    chosen = np.flatnonzero(is_shared)[rarest][:_PROBES]
    firsts, begins, sizes = nodes[positions[chosen]], lists.starts[items[chosen]], sizes[chosen]
    seconds = lists.items[begins + random.integers(sizes - 1)]
    return distinct_pairs(
        unordered(firsts, np.where(seconds == firsts, lists.items[begins + sizes - 1], seconds))
    )
