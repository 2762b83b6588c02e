"""Cheaper clauses with the same rounds, for stored facts that have a certain shape. An update may undo it.

- Where a source has one target, two links from it need one variable.
- Where a relation is symmetric and stays so, half of the matches give all its edges (symmetry breaking).
"""

from collections.abc import Container, Sequence
from itertools import combinations

import numpy as np

from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.symmetry import keeps_symmetric
from hornbeam.graph.columns import EDGE
from hornbeam.graph.rows import ARC, RANK, SOURCE
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.pattern import BELOW, DIFFERENT, POSITIVE, Link, Test
from hornbeam.runtime.arrays import Ints, run_starts
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.storage.fact_base import FactBase

_FACTS_PER_CLAUSE = 1000
"""With fewer facts than this, planning the clauses again costs more than it can save."""


def worth_checking(logic: LogicProgram, facts: float) -> tuple[list[int], list[int]]:
    """The arcs that would spare work if they were functional, and those that would if they were symmetric."""
    if facts < _FACTS_PER_CLAUSE * len(logic.deriving):
        return [], []
    vocabulary = logic.base.vocabulary
    shared = {first.arc for clause in logic.deriving for first, _ in _siblings(clause)}
    fixed = shared.intersection(vocabulary.arcs_of(EDGE, ATTRIBUTE)) - logic.derivable()
    halving = {clause.outputs[0][ARC] for clause in logic.deriving if _distinct_ends(clause)}
    halving.intersection_update(vocabulary.arcs_of(EDGE))
    for clause in logic.deriving:
        written = halving.intersection(output[ARC] for output in clause.outputs)
        if written and not (clause.rule < logic.no_rule and keeps_symmetric(logic.rules[clause.rule])):
            halving -= written
    return sorted(fixed), sorted(halving)


def specialised(clause: Clause, functional: Container[int], symmetric: Container[int]) -> Clause:
    """The arcs are among those that are `worth_checking`."""
    if (test := _distinct_ends(clause)) and clause.outputs[0][ARC] in symmetric:
        arc, source, target = clause.outputs[0]
        tests = tuple(Test(BELOW, source, target) if other == test else other for other in clause.body.tests)
        outputs = (arc, target, source), (arc, source, target)
        clause = clause._replace(body=clause.body._replace(tests=tests), outputs=outputs, is_mirrored=True)
    while links := next((pair for pair in _siblings(clause) if pair[0].arc in functional), None):
        clause = _renamed(clause, links[1].target, links[0].target)
    return clause


def specialised_to_facts(logic: LogicProgram) -> Sequence[Clause]:
    """The deriving clauses, for what the fact base holds before a chase."""
    base = logic.base
    fixed, halving = worth_checking(logic, len(base.graph))
    functional = {arc for arc in fixed if run_starts(_pairs(base, arc)[0]).all()}
    symmetric = {arc for arc in halving if all(map(np.array_equal, _pairs(base, arc), _pairs(base, arc + 1)))}
    if not (functional or symmetric):
        return logic.deriving
    return [specialised(clause, functional, symmetric) for clause in logic.deriving]


def _pairs(base: FactBase, arc: int) -> tuple[Ints, Ints]:
    """An arc's sources and targets, sorted."""
    adjacency, facts = base.graph.adjacency, base.facts
    if arc < len(adjacency.spans) and not len(facts.removed) and not facts.directories[arc & ~1].any():
        return adjacency.pairs(arc)
    keys = np.sort(pair_keys(*base.rows(arc & ~1).T[SOURCE:RANK][:: -1 if arc & 1 else 1]))
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def _siblings(clause: Clause) -> list[tuple[Link, Link]]:
    """The pairs of links that differ only in the variables that are their targets."""
    links = [k for k in clause.body.links if k.sense == POSITIVE and k.target < 0]
    pairs = () if clause.body.operations else combinations(links, 2)
    return [(one, other) for one, other in pairs if one != other == one._replace(target=other.target)]


def _distinct_ends(clause: Clause) -> Test | None:
    """The test that keeps apart the two ends of a clause's only output."""
    if len(clause.outputs) != 1 or clause.body.operations:
        return None
    ends = set(clause.outputs[0][SOURCE:])
    return next((k for k in clause.body.tests if k.operator == DIFFERENT and set(k.ends) == ends), None)


def _renamed(clause: Clause, old: int, new: int) -> Clause:
    def rename(term: int) -> int:
        return new if term == old else term

    body = clause.body.renamed(rename)
    body = body._replace(links=tuple(dict.fromkeys(body.links)), tests=tuple(dict.fromkeys(body.tests)))
    return clause._replace(
        body=body, outputs=tuple((arc, rename(s), rename(t)) for arc, s, t in clause.outputs)
    )
