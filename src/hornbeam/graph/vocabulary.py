"""The ids of everything that a graph and its rules name."""

from collections.abc import Iterable
from typing import NamedTuple

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.graph import Graph

ATTRIBUTE = "attribute"
ANY_EDGE_KIND, ANY_NODE_KIND, PREDICTED = "any edge", "any node", "predicted"


class Predicate(NamedTuple):
    """What a forward arc stands for. Every predicate is a set of pairs of ids."""

    kind: str
    name: str = ""
    predictor: str = ""


TYPES = Predicate(LABEL)
"""(node, label)."""
ANY_EDGE = Predicate(ANY_EDGE_KIND)
"""(node, node) for an edge of any relation."""
ANY_NODE = Predicate(ANY_NODE_KIND)
"""(node, 0) for every node."""


def predicates_of(relations: Iterable[str], attributes: Iterable[str]) -> list[Predicate]:
    """A graph's own predicates, in the order of their arcs."""
    edges = (Predicate(EDGE, name) for name in relations)
    return [*edges, TYPES, *(Predicate(ATTRIBUTE, name) for name in attributes)]


class Vocabulary:
    """A graph's names, to which rules and updates append their own. The graph itself is left as it is."""

    def __init__(self, graph: Graph) -> None:
        self.nodes = graph.nodes.copy()
        self.labels = graph.labels.copy()
        self.values = graph.values.copy()
        self.predicates = predicates_of(graph.relations, graph.attributes)
        self._arcs = {predicate: 2 * number for number, predicate in enumerate(self.predicates)}

    def __contains__(self, predicate: Predicate) -> bool:
        return predicate in self._arcs

    def arc(self, predicate: Predicate) -> int:
        """The forward arc of a predicate, which is appended if it is new."""
        if predicate not in self._arcs:
            self._arcs[predicate] = 2 * len(self.predicates)
            self.predicates.append(predicate)
        return self._arcs[predicate]

    def predicate(self, arc: int) -> Predicate:
        return self.predicates[arc >> 1]

    def sizes(self) -> list[int]:
        return [len(self.predicates), len(self.nodes), len(self.labels), len(self.values)]

    def arcs_of(self, *kinds: str) -> list[int]:
        return [arc for predicate, arc in self._arcs.items() if predicate.kind in kinds]
