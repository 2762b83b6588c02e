"""The terms, paths and constants behind one answer. A question is a batch of one."""

import numpy as np
from numpy.typing import ArrayLike

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.answers import describe_family, gather_evidence
from hornbeam.models.walks.layout import WalkPlan, WalkScratch
from hornbeam.runtime.arrays import Ints, Singles, rows_of


def evidence_for(
    index: WalkIndex, plan: WalkPlan, scratch: WalkScratch, question: Ints, answers: ArrayLike
) -> tuple[Ints, Ints, Singles]:
    """For each term that applies to one of some distinct answers: its position, the term and the values."""
    gather_evidence(index, plan, scratch, question, np.array(answers, np.int32))
    found, rows = scratch.evidence, slice(scratch.evidence.size[0])
    return found.nodes[rows].copy(), found.terms[rows].copy(), found.values[rows].copy()


def paths_to(
    index: WalkIndex, plan: WalkPlan, scratch: WalkScratch, question: Ints, arcs: list[int], answer: int
) -> Ints:
    """The nodes of each path that follows these arcs to an answer, the most direct first."""
    trie = np.array([(-1, arc, depth, len(arcs)) for depth, arc in enumerate(arcs, 1)], np.int32)
    alone = plan._replace(trie=trie, analogies=plan.analogies[:0], counts_only=True)
    trail = scratch.trail
    trail.sizes[len(arcs)] = 0
    gather_evidence(index, alone, scratch, question, np.zeros(0, np.int32))
    paths = np.flatnonzero(trail.nodes[len(arcs), : trail.sizes[len(arcs)]] == answer)
    paths = paths[np.argsort(-trail.forward[len(arcs), paths], kind="stable")]
    columns = []
    for depth in range(len(arcs), -1, -1):
        columns.append(trail.nodes[depth, paths])
        paths = trail.parents[depth, paths]
    return rows_of(*columns[::-1])


def constants_for(
    index: WalkIndex, family: tuple[int, int, int], scratch: WalkScratch, question: Ints, answer: int
) -> list[tuple[int, float, int]]:
    """The constant, confidence and support of each rule of a family that gives an answer, best first."""
    describe_family(index, family, scratch, question, int(answer))
    found, size = scratch.evidence, scratch.evidence.size[0]
    rows = zip(found.nodes[:size].tolist(), found.values[:size].tolist(), strict=True)
    return sorted(((node, values[0], int(values[1])) for node, values in rows), key=lambda row: -row[1])
