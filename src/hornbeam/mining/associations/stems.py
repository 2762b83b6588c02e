"""Stems: the heads and bodies to which conditions are added."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hornbeam.mining.associations.conditions import Conditions, X, Y, has_constant
from hornbeam.mining.candidates import CandidateSearch
from hornbeam.mining.shapes import FREE, shapes
from hornbeam.mining.spelling import spell_rules
from hornbeam.rules.syntax import Attribute, Comparison, Different, Edge, Literal
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.sorted_keys import keys_among, occurrences


class HeadGoal(NamedTuple):
    """A head, and what it takes to predict it well."""

    head: Literal
    chance: float
    """The confidence of a guess that ignores the body."""
    constant: int | None = None
    """The id of its label or value."""


class Stem(NamedTuple):
    """A body, and heads of one arc that can share its matches."""

    arc: int
    body: tuple[Literal, ...]
    goals: list[HeadGoal]
    is_closed_world: bool = False
    """Whether every prediction is judged, and not only those that the PCA judges."""


class Stems:
    def __init__(self, conditions: Conditions, candidates: CandidateSearch) -> None:
        self.graph, self.candidates, self.pairs = conditions.graph, candidates, conditions.pairs
        self._unknown = conditions.base.unknown_values
        self._targets = {target.columns[0]: target for target in candidates.targets(FREE)}
        self._equal = [
            (*names, pair.can_join)
            for pair in self.pairs
            if pair.can_equal
            for names in dict.fromkeys([(pair.left, pair.right), (pair.right, pair.left)])
        ]

    def of(self, arc: int) -> list[Stem]:
        if arc < self.graph.type_arc:
            return list(self._for_edges(arc))
        return [*self._for_constants(arc), *self._for_equalities(arc)]

    def _for_edges(self, arc: int) -> Iterator[Stem]:
        """Each closed rule with enough support, whatever its confidence, and each join on a value."""
        if arc not in self._targets:
            return
        adjacency = self.graph.adjacency
        subjects, objects = (len(adjacency.distinct_sources(arc ^ end)) for end in range(2))
        head = Edge(self.graph.relations[arc >> 1], X, Y)
        # The PCA knows one end, and a guess takes any node for the other.
        goals = [HeadGoal(head, adjacency.sizes[arc] / max(subjects, objects) / len(self.graph.nodes))]
        for atoms in range(1, self.candidates.settings.max_atoms):
            for shape in shapes(atoms, False):
                rows, _ = self.candidates.find(shape, [self._targets[arc]])
                yield from (Stem(arc, rule.body, goals) for rule in spell_rules(self.graph, shape, rows))
        for left, right, can_join in self._equal:
            if can_join:
                yield Stem(arc, (Comparison(Attribute(X, left), "=", Attribute(Y, right)),), goals)

    def _for_constants(self, arc: int) -> Iterator[Stem]:
        """`Label(?x)` or `?x.a = c`, with no edge or with one."""
        adjacency = self.graph.adjacency
        nodes, ids = adjacency.pairs(arc)
        least, holders = self.candidates.least_support(len(nodes)), len(adjacency.distinct_sources(arc))
        goals: dict[bool, dict[int, HeadGoal]] = {False: {}, True: {}}
        constants, sizes = np.unique(ids, return_counts=True)
        for constant, size in zip(constants[sizes >= least].tolist(), sizes[sizes >= least], strict=True):
            if arc == self.graph.type_arc or constant not in self._unknown:
                # The PCA finds no counterexample to what every holder has, such as a graph's only label.
                is_closed_world = bool(size == holders)
                chance = size / (len(self.graph.nodes) if is_closed_world else holders)
                goals[is_closed_world][constant] = HeadGoal(
                    has_constant(self.graph, arc, constant), chance, constant
                )
        if not any(goals.values()):
            return
        reachable: dict[tuple[Literal, ...], Ints] = {(): ids}
        for step, edge in self._edges():
            reachable[edge,] = ids[occurrences(nodes, adjacency.distinct_sources(step))[1]]
        for body, their_ids in reachable.items():
            constants, sizes = np.unique(their_ids, return_counts=True)
            for is_closed_world, known in goals.items():
                if chosen := [known[c] for c in constants[sizes >= least].tolist() if c in known]:
                    yield Stem(arc, body, chosen, is_closed_world)

    def _for_equalities(self, arc: int) -> Iterator[Stem]:
        """`?x.a = ?y.b` on one node, across an edge, or between nodes that agree on another attribute."""
        adjacency, name = self.graph.adjacency, self.graph.vocabulary.predicate(arc).name
        others = [right for left, right, _ in self._equal if left == name]
        if arc == self.graph.type_arc or not others:
            return
        holders = adjacency.distinct_sources(arc)
        commonest = np.unique(adjacency.pairs(arc)[1], return_counts=True)[1].max() / len(holders)
        edges = [
            edge
            for step, edge in self._edges()
            if keys_among(holders, adjacency.distinct_sources(step)).any()
        ]
        for other in others:
            goals = [HeadGoal(Comparison(Attribute(X, name), "=", Attribute(Y, other)), commonest)]
            yield from (Stem(arc, (edge,), goals) for edge in edges)
            if other != name:
                head = Comparison(Attribute(X, name), "=", Attribute(X, other))
                yield Stem(arc, (), [HeadGoal(head, commonest)])
                continue
            for left, right, can_join in self._equal:
                if can_join and left == right != name:
                    join = Comparison(Attribute(X, left), "=", Attribute(Y, left))
                    yield Stem(arc, (join, Different(X, Y)), goals)

    def _edges(self) -> Iterator[tuple[int, Edge]]:
        """Each arc of a relation, and its edge from `X` to `Y`."""
        for number, name in enumerate(self.graph.relations):
            yield 2 * number, Edge(name, X, Y)
            yield 2 * number + 1, Edge(name, Y, X)
