"""The conditions that a body may gain: on one node, and between two attributes."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.matching.program import Program
from hornbeam.matching.search import query, search
from hornbeam.matching.translate import Translation
from hornbeam.mining.associations.ladders import Ladders, index_ladders
from hornbeam.mining.associations.scales import AttributePair, find_attribute_pairs, find_scales
from hornbeam.rules.syntax import Attribute, Comparison, Label, Operator, Rule, Term, Variable
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.storage.fact_base import FactBase

X, Y = Variable("x"), Variable("y")

_MOST_CONSTANTS = 1000
"""For each attribute, and for labels."""
_CACHED_INDEXES = 32

Condition = Label | Comparison
_Ladder = tuple[Sequence[Condition | None], Ints, Ints]
"""Its conditions, the items that are on it, and the rung of each."""


class ConditionIndex(NamedTuple):
    conditions: list[Condition | None]
    """One for each rung. `None` is a foot which asks only that the attributes exist, and is a baseline."""
    ladders: Ladders


def has_constant(graph: Graph, arc: int, constant: int) -> Condition:
    """That `X` has this label or value."""
    if arc == graph.type_arc:
        return Label(graph.labels[constant], X)
    return Comparison(Attribute(X, graph.vocabulary.predicate(arc).name), "=", graph.values[constant])


def about(variables: Sequence[Variable], condition: Condition) -> Condition:
    """A condition on `X`, or on `X` and `Y`, moved to these variables."""
    moved: dict[Term, Term] = dict(zip((X, Y), variables, strict=False))
    if isinstance(condition, Label):
        return Label(condition.label, moved[condition.node])
    left, right = condition.left, condition.right
    if isinstance(right, Attribute):
        right = Attribute(moved[right.node], right.name)
    return Comparison(Attribute(moved[left.node], left.name), condition.operator, right)


class Conditions:
    """It adds every threshold to the fact base at once, so that threads need not change it later."""

    def __init__(self, base: FactBase) -> None:
        self.base, self.graph = base, base.graph
        self._scales = find_scales(self.graph)
        self.pairs = find_attribute_pairs(self.graph, self._scales)
        for scale in self._scales.values():
            for cut in scale.cuts.values():
                base.vocabulary.values.add(cut)
        base.compares_values = bool(self.graph.value_count)
        self._programs = cache(self._plan)
        # One body serves many heads, and then often gives the same pairs of nodes.
        self._on_pairs = lru_cache(_CACHED_INDEXES)(self._index_pairs)
        ladders = [*self._constants(), *self._thresholds(), *self._within_nodes()]
        self.on_nodes = _indexed(len(self.graph.nodes), ladders)

    def _constants(self) -> Iterator[_Ladder]:
        for arc in range(self.graph.type_arc, len(self.graph.adjacency.spans), 2):
            ids, nodes = self.graph.adjacency.pairs(arc ^ 1)
            constants, starts, sizes = np.unique(ids, return_index=True, return_counts=True)
            is_usable = sizes > 1  # What only one node has would name that node.
            if arc != self.graph.type_arc:
                is_usable &= ~np.isin(constants, self.base.unknown_values)
            by_size = np.argsort(-sizes, kind="stable")
            for at in by_size[is_usable[by_size]][:_MOST_CONSTANTS]:
                holders = nodes[starts[at] :][: sizes[at]]
                yield [has_constant(self.graph, arc, int(constants[at]))], holders, np.zeros_like(holders)

    def _thresholds(self) -> Iterator[_Ladder]:
        directions: tuple[tuple[Operator, int], ...] = ((">=", 1), ("<=", -1))
        for name, scale in self._scales.items():
            for operator, sign in directions:
                cuts = list(scale.cuts)[::sign][1:]
                rungs = [Comparison(Attribute(X, name), operator, scale.cuts[cut]) for cut in cuts]
                heights = np.searchsorted(sign * np.array(cuts), sign * scale.places, "right")
                yield [None, *rungs], scale.nodes, heights.astype(np.int32)

    def _within_nodes(self) -> Iterator[_Ladder]:
        nodes = np.arange(len(self.graph.nodes))
        for pair in self.pairs:
            if pair.left != pair.right:
                seeds = rows_of(0, nodes, nodes, nodes)
                yield from self._comparisons(pair, Attribute(X, pair.left), Attribute(X, pair.right), seeds)

    def between(self, firsts: Ints, seconds: Ints) -> tuple[ConditionIndex, Ints]:
        """The comparisons across the distinct pairs of nodes in two columns, and the pair of each row."""
        keys, items = np.unique(pair_keys(firsts, seconds), return_inverse=True)
        return self._on_pairs(keys.tobytes()), items.astype(np.int32)

    def _index_pairs(self, packed: bytes) -> ConditionIndex:
        keys = np.frombuffer(packed, np.int64)
        nodes, ladders = {X: keys >> 32, Y: keys & 0xFFFFFFFF}, list[_Ladder]()
        for one, other in ((X, Y), (Y, X)):
            seeds = rows_of(0, np.arange(len(keys)), nodes[one], nodes[other])
            for pair in self.pairs:
                if one == X or pair.left != pair.right:
                    left, right = Attribute(one, pair.left), Attribute(other, pair.right)
                    ladders += self._comparisons(pair, left, right, seeds)
        return _indexed(len(keys), ladders)

    def _comparisons(
        self, pair: AttributePair, left: Attribute, right: Attribute, seeds: Ints
    ) -> Iterator[_Ladder]:
        """`seeds` has a row (0, item, left node, right node) for each item."""

        def holds(operator: Operator) -> Flags:
            found = np.zeros(len(seeds), np.bool_)
            for batch in search(self.base, self._programs(left.name, operator, right.name), seeds):
                found[batch[:, 0]] = True
            return found

        def ladder(*rungs: tuple[Operator | None, Flags]) -> Iterator[_Ladder]:
            if len(items := np.flatnonzero(rungs[0][1]).astype(np.int32)):
                heights = np.sum([reached[items] for _, reached in rungs], axis=0) - 1
                own = [None if sign is None else Comparison(left, sign, right) for sign, _ in rungs]
                yield own, items, np.asarray(heights, np.int32)

        equal = holds("=")
        if pair.can_equal:
            yield from ladder(("=", equal))
        if pair.can_order:
            less, greater = holds("<"), holds(">")
            yield from ladder((None, less | equal | greater), ("<=", less | equal), ("<", less))
            yield from ladder((None, less | equal | greater), (">=", greater | equal), (">", greater))
        elif pair.left == pair.right:
            yield from ladder((None, equal | (unequal := holds("!="))), ("!=", unequal))

    def _plan(self, left: str, operator: Operator, right: str) -> Program:
        """For seeds (0, number, x, y), the numbers at which the comparison holds."""
        comparison = Comparison(Attribute(X, left), operator, Attribute(Y, right))
        translation = Translation(self.base, Rule((), (comparison,)))
        number = translation.fresh()
        return query(self.base, translation.body, [number, *map(translation.term, (X, Y))], [number])


def _indexed(item_count: int, ladders: Sequence[_Ladder]) -> ConditionIndex:
    conditions: list[Condition | None] = []
    feet: list[int] = []
    items, rungs = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    for own, members, heights in ladders:
        items.append(members)
        rungs.append(heights + len(conditions))
        feet += [len(conditions)] * len(own)
        conditions += own
    index = index_ladders(item_count, np.concatenate(items), np.concatenate(rungs), np.array(feet, np.int32))
    return ConditionIndex(conditions, index)
