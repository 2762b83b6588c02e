"""Reading off a desk what lies behind one answer. A question is a batch of one."""

import numpy as np

from hornbeam.learning.walks.answers import describe, describe_family
from hornbeam.learning.walks.layout import NOBODY, Desk, Index, Plan, Singles
from hornbeam.runtime.arrays import Ints, rows_of


def evidence_for(index: Index, plan: Plan, desk: Desk, question: Ints, answer: int) -> tuple[Ints, Singles]:
    """The terms that apply to an answer, and their values."""
    describe(index, plan, desk, question, int(answer))
    found = desk.evidence
    rows = np.flatnonzero(found.nodes[: found.size[0]] == answer)
    return found.terms[rows], found.values[rows]


def paths_to(index: Index, plan: Plan, desk: Desk, question: Ints, labels: list[int], answer: int) -> Ints:
    """The nodes of each path that follows these labels to an answer, the most direct first."""
    trie = np.array([(-1, label, depth, len(labels)) for depth, label in enumerate(labels, 1)], np.int32)
    alone = plan._replace(trie=trie, analogies=plan.analogies[:0], counts_only=True)
    trail = desk.trail
    trail.sizes[len(labels)] = 0
    describe(index, alone, desk, question, NOBODY)
    paths = np.flatnonzero(trail.nodes[len(labels), : trail.sizes[len(labels)]] == answer)
    paths = paths[np.argsort(-trail.forward[len(labels), paths], kind="stable")]
    columns = []
    for depth in range(len(labels), -1, -1):
        columns.append(trail.nodes[depth, paths])
        paths = trail.parents[depth, paths]
    return rows_of(*columns[::-1])


def constants_for(
    index: Index, family: tuple[int, int, int], desk: Desk, question: Ints, answer: int
) -> list[tuple[int, float, int]]:
    """The constant, confidence and support of each rule of a family that gives an answer, best first."""
    describe_family(index, family, desk, question, int(answer))
    found, size = desk.evidence, desk.evidence.size[0]
    rows = zip(found.nodes[:size].tolist(), found.values[:size].tolist(), strict=True)
    return sorted(((node, values[0], int(values[1])) for node, values in rows), key=lambda row: -row[1])
