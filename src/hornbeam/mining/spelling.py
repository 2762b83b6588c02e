"""From rows of ids to rules with names."""

from collections.abc import Iterable
from functools import cache
from itertools import zip_longest

from hornbeam.graph.graph import Graph
from hornbeam.mining.shapes import CONSTANT, CONSTANT_SUBJECT, FREE, RuleShape
from hornbeam.rules.syntax import Edge, Rule, Term, Variable
from hornbeam.runtime.arrays import Ints


def spell_rules(graph: Graph, shape: RuleShape, rows: Ints, confidences: Iterable[float] = ()) -> list[Rule]:
    relations = list(graph.relations)
    variables = [Variable(name) for name in ("yxzwv" if shape.head == CONSTANT_SUBJECT else "xyzwv")]

    @cache  # Rules share their atoms, which saves both time and memory.
    def edge(arc: int, start: int, end: int, constant: int) -> Edge:
        other: Term = graph.nodes[constant] if end == CONSTANT else variables[end]
        ends = (other, variables[start]) if arc & 1 else (variables[start], other)
        return Edge(relations[arc >> 1], *ends)

    # Atoms read from the head's subject to its object, so that a path reads as one.
    place = {0: 0, 1: CONSTANT + 1}
    atoms = sorted(
        zip(shape.atoms, shape.columns, strict=False),
        key=lambda atom: sorted(place.get(end, end) for end in atom[0]),
    )
    head_end, head_is_inverse = 1 if shape.head == FREE else CONSTANT, shape.head == CONSTANT_SUBJECT
    rules = []
    for row, confidence in zip_longest(rows.tolist(), confidences):
        head = edge(row[0] ^ head_is_inverse, 0, head_end, 0 if shape.head == FREE else row[1])
        body = [edge(row[at], near, far, row[at + 1] if far == CONSTANT else 0) for (near, far), at in atoms]
        rules.append(Rule((head,), tuple(body), confidence=confidence))
    return rules
