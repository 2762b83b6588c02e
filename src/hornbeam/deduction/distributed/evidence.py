"""The stored facts behind conflicts, feedback or one fact, for a single machine to explain."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.distributed.loading import are_known_values
from hornbeam.deduction.distributed.stages import Stages
from hornbeam.deduction.program.predicates import NEEDED
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import NO_ROWS, SOURCE, TARGET
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, TYPES, Predicate
from hornbeam.matching.search import find_targets
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, terms_of
from hornbeam.runtime.arrays import Ints, rows_of


def behind_conflicts(fragment: Fragment) -> Exchanges[pl.DataFrame | None]:
    """This member's part, or `None` if there is surely no conflict."""
    placement, marking = fragment.placement, fragment.marking
    _mark(fragment, list(_clashing_cells(fragment)))
    yield from _run(fragment, fragment.denying)
    marked = any(len(fragment.base.rows(arc)) for arc in placement.marks(NEEDED).values())
    if not any((yield from fragment.seat.gather(marked or marking.denies_outright))):
        return None
    return (yield from _traced(fragment))


def may_have_conflict(fragment: Fragment) -> Exchanges[bool]:
    """For rules with operations, whose conflicts no marks can trace."""
    found = any(map(len, _clashing_cells(fragment)))
    for clause, *_ in fragment.logic.denials:
        found |= len((yield from fragment.own_matches(clause.body, []))) > 0
    return any((yield from fragment.seat.gather(found)))


def behind_feedback(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    yield from _run(fragment, fragment.planner.plan(fragment.marking.feedback()))
    return (yield from _traced(fragment))


def behind_fact(fragment: Fragment, fact: Literal) -> Exchanges[pl.DataFrame]:
    vocabulary, terms = fragment.base.vocabulary, list(map(str, terms_of(fact)))
    ids = dict(zip(terms, (yield from fragment.loaded.nodes.encode(pl.Series(terms))).tolist(), strict=True))
    rows: list[tuple[Predicate, int, int]] = []
    match fact:
        case Edge(relation, subject, target):
            relations = [vocabulary.predicate(arc).name for arc in vocabulary.arcs_of(EDGE)]
            for name in relations if relation is None else [relation]:
                rows.append((Predicate(EDGE, name), ids[str(subject)], ids[str(target)]))
        case Label(str(name), node):
            rows.append((TYPES, ids[str(node)], vocabulary.labels.find(name)))
        case Attribute() | Comparison():
            sides = [fact] if isinstance(fact, Attribute) else [fact.left, fact.right]
            cells = [side for side in sides if isinstance(side, Attribute)]
            rows += [(Predicate(ATTRIBUTE, cell.name), ids[str(cell.node)], 0) for cell in cells]
    known = [(vocabulary.arc(key), *ends) for key, *ends in rows if key in vocabulary and min(ends) >= 0]
    _mark(fragment, [rows_of(*fragment.marking.mark(*row), 0) for row in known])
    return (yield from _traced(fragment))


def _run(fragment: Fragment, stages: Stages) -> Exchanges[None]:
    flow = fragment.new_flow(stages)
    flow.open()
    return flow.settle()


def _clashing_cells(fragment: Fragment) -> Iterator[Ints]:
    for attribute, touched in fragment.merges.touched.items():
        marks, values = fragment.placement.own_rows(touched), fragment.placement.own_rows(attribute)
        is_known = are_known_values(fragment.loaded, values[:, TARGET])
        nodes, counts = np.unique(values[is_known, SOURCE], return_counts=True)
        clashing = np.intersect1d(nodes[counts > 1], marks[marks[:, TARGET] == 1, SOURCE])
        yield rows_of(fragment.placement.mark(NEEDED, attribute), clashing, 0, 0)


def _mark(fragment: Fragment, parts: list[Ints]) -> None:
    for marks in parts:
        fragment.base.add(marks[fragment.placement.holds(marks)])


def _traced(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    """Propagate the marks backwards, clear them, and return the stored facts that they reached."""
    placement, base = fragment.placement, fragment.base
    clauses = list(fragment.marking.backward())
    marks = placement.marks(NEEDED)
    flow = fragment.new_flow(fragment.planner.plan(clauses, set(marks.values()), None))
    flow.wake(np.concatenate([NO_ROWS, *map(placement.own_rows, marks.values())]))
    yield from flow.settle()
    parts = [NO_ROWS]
    for arc, mark in marks.items():
        parts += _stored(fragment, arc, placement.own_rows(mark))
    placement.clear_marks(NEEDED)
    rows = np.concatenate(parts)
    return (yield from fragment.decode(rows[base.ranks(rows) == 0]))


def _stored(fragment: Fragment, arc: int, marks: Ints) -> Iterator[Ints]:
    """Candidates for the stored facts under these marks."""
    base, sources, targets = fragment.base, marks[:, SOURCE], marks[:, TARGET]
    predicate = base.vocabulary.predicate(arc)
    if predicate.kind == ATTRIBUTE and len(marks):
        positions, values = find_targets(base, arc, sources).T
        yield rows_of(arc, sources[positions], values, 0)
    elif predicate == ANY_EDGE:
        yield from (rows_of(edge, sources, targets, 0) for edge in base.vocabulary.arcs_of(EDGE))
    elif predicate.kind in (EDGE, LABEL) or predicate == ANY_NODE:
        yield rows_of(arc, sources, targets, 0)
