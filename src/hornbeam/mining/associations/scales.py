"""Which attributes have an order, where to cut them, and which two are worth comparing."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.graph.ordering import INSTANT
from hornbeam.graph.values import NUMBER, Value
from hornbeam.runtime.arrays import Floats, Ints
from hornbeam.runtime.sorted_keys import counts_in

_MOST_CUTS = 512
_MOST_PAIRS = 64
_LEAST_OVERLAP = 1 / 3
_LEAST_SHARED = 0.1
_FREE_JOIN, _JOIN_PER_FACT = 1 << 22, 16


class Scale(NamedTuple):
    """An attribute's numbers or dates. Floats may round, which can mislead the search but never a count."""

    is_dated: bool
    nodes: Ints
    places: Floats
    cuts: dict[float, Value]
    """The thresholds to try, by rising place."""


class AttributePair(NamedTuple):
    left: str
    right: str
    can_equal: bool
    can_order: bool
    can_join: bool
    """Whether so few pairs of nodes agree on them that the equality may be a whole body."""


def find_scales(graph: Graph) -> dict[str, Scale]:
    """The attributes whose values are mostly numbers, or mostly dates."""
    if not len(graph.values):
        return {}
    values = graph.values.decode(np.arange(len(graph.values)))
    is_number = pl.col("kind") == NUMBER
    numbers = values.select(pl.when(is_number).then("text").cast(pl.Float64)).to_series().to_numpy()
    instants = graph.values.ordering()[:, INSTANT]
    dates, scales = np.where(instants >= 0, instants, np.nan), {}
    for attribute, name in enumerate(graph.attributes):
        nodes, ids = graph.adjacency.pairs(graph.attribute_arc(attribute))
        for is_dated, places in ((False, numbers), (True, dates)):
            if 2 * (placed := np.isfinite(places[ids])).sum() > len(ids):
                own = places[ids[placed]]
                cuts = _date_cuts(graph, own, ids[placed]) if is_dated else _round_cuts(own)
                scales[name] = Scale(is_dated, nodes[placed], own, cuts)
    return scales


def _date_cuts(graph: Graph, places: Floats, ids: Ints) -> dict[float, Value]:
    firsts = np.unique(places, return_index=True)[1]
    return {places[at]: graph.values[int(ids[at])] for at in firsts[:: -(-len(firsts) // _MOST_CUTS)]}


def _round_cuts(numbers: Floats) -> dict[float, Value]:
    """The numbers, with as many significant digits as leave few enough."""
    distinct = np.unique(numbers)
    sample = cuts = distinct[:: 1 + len(distinct) // (8 * _MOST_CUTS)].tolist()
    for digits in range(12, 0, -1):
        if len(cuts) > _MOST_CUTS:
            cuts = sorted({float(f"{number:.{digits}g}") for number in sample})
    return {cut: Value.of(cut) for cut in cuts if np.isfinite(cut)}


def find_attribute_pairs(graph: Graph, scales: dict[str, Scale]) -> list[AttributePair]:
    """Pairs that seem to measure one thing, an attribute and itself among them. The fullest come first."""
    ids = {
        name: graph.adjacency.pairs(graph.attribute_arc(n) ^ 1)[0] for n, name in enumerate(graph.attributes)
    }
    spans = {name: np.quantile(scale.places, [0.1, 0.9], method="nearest") for name, scale in scales.items()}
    pairs = []
    for left, right in combinations_with_replacement([name for name in ids if len(ids[name])], 2):
        can_order = left in scales and right in scales and scales[left].is_dated == scales[right].is_dated
        if can_order and not scales[left].is_dated:
            # Units are unknown, so numbers count as comparable if their usual ranges overlap.
            (low, high), (other_low, other_high) = spans[left].tolist(), spans[right].tolist()
            whole = max(high, other_high) - min(low, other_low)
            can_order = min(high, other_high) - max(low, other_low) >= _LEAST_OVERLAP * whole
            if not can_order:
                continue
        partners = [counts_in(ids[a], ids[b]) - (a == b) for a, b in ((left, right), (right, left))]
        can_equal = bool(max(np.mean(counts > 0) for counts in partners) >= _LEAST_SHARED)
        is_small = bool(partners[0].sum() <= _FREE_JOIN + _JOIN_PER_FACT * len(graph))
        if can_equal or can_order:
            pairs.append(AttributePair(left, right, can_equal, can_order, can_equal and is_small))
    pairs.sort(key=lambda pair: (pair.left != pair.right, -min(len(ids[pair.left]), len(ids[pair.right]))))
    return pairs[:_MOST_PAIRS]
