"""The conditions that a body may gain: on one node, and between two attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.vocabulary import ATTRIBUTE, Predicate
from hornbeam.matching.program import Program
from hornbeam.matching.search import query, search
from hornbeam.matching.translate import Translation
from hornbeam.mining.associations.ladders import Ladders, index_ladders
from hornbeam.mining.associations.scales import AttributePair, find_attribute_pairs, find_scales
from hornbeam.rules.syntax import Attribute, Comparison, Label, Operator, Rule, Variable
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.sorted_keys import keys_among, pair_keys
from hornbeam.storage.fact_base import FactBase

X, Y = Variable("x"), Variable("y")

_MOST_CONSTANTS = 1000
"""For each attribute, and for labels."""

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


def about(variable: Variable, condition: Condition) -> Condition:
    """A condition on `X`, moved to another variable."""
    if isinstance(condition, Label):
        return replace(condition, node=variable)
    return replace(condition, left=Attribute(variable, condition.left.name))


class Conditions:
    """It adds every threshold to the fact base at once, so that threads need not change it later."""

    def __init__(self, base: FactBase) -> None:
        self.base, self.graph = base, base.graph
        self._scales = find_scales(self.graph)
        self.pairs = find_attribute_pairs(self.graph, self._scales)
        self.on_nodes = _indexed(len(self.graph.nodes), [*self._constants(), *self._thresholds()])
        for scale in self._scales.values():
            for cut in scale.cuts.values():
                base.vocabulary.values.add(cut)
        base.compares_values = bool(self.graph.value_count)
        self._programs = cache(self._plan)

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

    def between(self, columns: dict[Variable, Ints]) -> ConditionIndex:
        """The comparisons of two attributes, with these matches as the items."""
        names = dict.fromkeys(name for pair in self.pairs for name in (pair.left, pair.right))
        nodes = {variable: np.unique(column) for variable, column in columns.items()} if names else {}
        present = {Attribute(v, name) for v in nodes for name in names if self._has(name, nodes[v])}
        ladders: list[_Ladder] = []
        for first, second in product(nodes, repeat=2):
            sides = [
                (pair, left, right)
                for pair in self.pairs
                if pair.left != pair.right or first.name < second.name
                if {left := Attribute(first, pair.left), right := Attribute(second, pair.right)} <= present
            ]
            if not sides:
                continue
            # Many matches share two nodes, so each distinct pair is tested once.
            keys, back = np.unique(pair_keys(columns[first], columns[second]), return_inverse=True)
            seeds = rows_of(0, np.arange(len(keys)), keys >> 32, keys & 0xFFFFFFFF)
            for rungs, heights in chain.from_iterable(self._comparisons(*side, seeds) for side in sides):
                matches = np.flatnonzero(heights[back] >= 0).astype(np.int32)
                ladders.append((rungs, matches, heights[back[matches]]))
        return _indexed(len(next(iter(columns.values()))), ladders)

    def _has(self, name: str, nodes: Ints) -> bool:
        arc = self.base.arc(Predicate(ATTRIBUTE, name))
        return bool(keys_among(self.graph.adjacency.pairs(arc)[0], nodes).any())

    def _comparisons(
        self, pair: AttributePair, left: Attribute, right: Attribute, seeds: Ints
    ) -> Iterator[tuple[list[Condition | None], Ints]]:
        """Ladders, each with the height of every seed, which is -1 if the seed is not on it."""

        def holds(operator: Operator) -> Flags:
            found = np.zeros(len(seeds), np.bool_)
            for batch in search(self.base, self._programs(left.name, operator, right.name), seeds):
                found[batch[:, 0]] = True
            return found

        def ladder(exist: Flags, *rungs: tuple[Operator, Flags]) -> tuple[list[Condition | None], Ints]:
            heights = sum((reached for _, reached in rungs), exist.astype(np.int32) - 1)
            return [None, *(Comparison(left, operator, right) for operator, _ in rungs)], heights

        equal = holds("=")
        if pair.can_equal:
            yield [Comparison(left, "=", right)], equal.astype(np.int32) - 1
        if pair.can_order:
            less, greater = holds("<"), holds(">")
            yield ladder(less | equal | greater, ("<=", less | equal), ("<", less))
            yield ladder(less | equal | greater, (">=", greater | equal), (">", greater))
        elif pair.left == pair.right:
            yield ladder(equal | (unequal := holds("!=")), ("!=", unequal))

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
