"""Finding the rules that could answer a question, without trying the many that are about other nodes.

A rule's *trigger* is what it demands of the node that is asked about: to be one of its constants, or to have
an edge to one. A rule that demands neither is tried for every node.
"""

from collections.abc import Sequence

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.matching.pattern import POSITIVE
from hornbeam.measures.families import Members
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

# In place of the arc of a trigger's edge.
_ANY_NODE, _ITSELF = -2, -1


class Triggers:
    """Rules are numbered by their positions in the families."""

    def __init__(self, graph: Graph, families: Sequence[Members]) -> None:
        # A row that no question reaches makes "any node" the trigger 0.
        parts = [_demands(members, side, graph.type_arc) for members in families for side in (0, 1)]
        arcs, rules, steps, constants = np.concatenate([rows_of(-1, 0, _ANY_NODE, 0), *parts]).T
        distinct, triggers = np.unique(pair_keys(steps, constants), return_inverse=True)
        self._rules = _Groups(pair_keys(arcs, triggers), rules)
        self._triggers = _Groups(*_holders(graph, distinct >> 32, distinct.astype(np.int32)))

    def rules_for(self, arcs: Ints, nodes: Ints) -> tuple[Ints, Ints]:
        """Pairs of a question's number and a rule worth trying, in order. Arcs are at least 0."""
        questions, triggers = self._triggers.find(nodes)
        questions = np.concatenate([np.arange(len(nodes)), questions])
        found, rules = self._rules.find(pair_keys(arcs[questions], np.pad(triggers, (len(nodes), 0))))
        pairs = np.sort(pair_keys(questions[found], rules))
        return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


class _Groups:
    """Values by key."""

    def __init__(self, keys: Ints | Longs, values: Ints) -> None:
        order = np.argsort(keys, kind="stable")
        self._keys, self._values = keys[order], values[order]

    def find(self, keys: Ints | Longs) -> tuple[Longs, Ints]:
        places, rows = occurrences(self._keys, keys)
        return places, self._values[rows]


def _demands(members: Members, side: int, edge_arcs: int) -> Ints:
    """For each rule, asked from one side: the question's arc, the rule, and its trigger's step and node."""
    family, rows = members.family, members.rows
    asked = family.head.target if side else family.head.source
    demands = rows_of(rows[:, 0] ^ side, members.positions, _ANY_NODE, 0)
    if family.is_parameter(asked):
        demands[:, 2], demands[:, 3] = _ITSELF, rows[:, ~asked]
    for written in family.body.links:
        link = written if written.source == asked else written.turned()
        if link.source == asked and link.sense == POSITIVE and family.is_parameter(link.target):
            is_edge = rows[:, ~link.arc] < edge_arcs
            demands[is_edge, 2:] = rows_of(rows[:, ~link.arc] ^ link.inverse, rows[:, ~link.target])[is_edge]
    return demands


def _holders(graph: Graph, steps: Longs, constants: Ints) -> tuple[Ints, Ints]:
    """Pairs of a node and the number of a trigger that it meets."""
    own = np.flatnonzero(steps == _ITSELF)
    pairs = [rows_of(constants[own], own)]
    for step in np.unique(steps[steps >= 0]).tolist():
        own, (ends, nodes) = np.flatnonzero(steps == step), graph.adjacency.pairs(step ^ 1)
        places, edges = occurrences(ends, constants[own])
        pairs.append(rows_of(nodes[edges], own[places]))
    nodes, triggers = np.concatenate(pairs).T
    return nodes, triggers
