"""The stored facts behind conflicts, feedback or one fact, for a single machine to explain."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.program.predicates import NEEDED
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import NO_ROWS
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, TYPES, Predicate
from hornbeam.matching.search import find_targets
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, terms_of
from hornbeam.runtime.arrays import Ints, rows_of


def behind_conflicts(fragment: Fragment) -> Exchanges[pl.DataFrame | None]:
    """This member's part, or `None` if there is surely no conflict."""
    placement, marking = fragment.placement, fragment.marking
    _mark(fragment, list(_clashing_cells(fragment)))
    flow = fragment.new_flow(fragment.denying)
    flow.open()
    yield from flow.settle()
    marked = any(len(fragment.base.rows(arc)) for arc in placement.marks(NEEDED).values())
    if not any((yield from fragment.seat.gather(marked or marking.denies_outright))):
        return None
    return (yield from _traced(fragment))


def behind_feedback(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    yield from fragment.run_once(fragment.marking.feedback())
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
            rows += [
                (Predicate(ATTRIBUTE, s.name), ids[str(s.node)], 0) for s in sides if isinstance(s, Attribute)
            ]
    known = [(vocabulary.arc(key), *ends) for key, *ends in rows if key in vocabulary and min(ends) >= 0]
    _mark(fragment, [rows_of(*fragment.marking.mark(*row), 0) for row in known])
    return (yield from _traced(fragment))


def _clashing_cells(fragment: Fragment) -> Iterator[Ints]:
    for attribute, touched in fragment.merges.touched.items():
        marks, values = fragment.placement.own_rows(touched), fragment.placement.own_rows(attribute)
        nodes, counts = np.unique(values[values[:, 2] < fragment.loaded.first_unknown, 1], return_counts=True)
        clashing = np.intersect1d(nodes[counts > 1], marks[marks[:, 2] == 1, 1])
        yield rows_of(fragment.placement.mark(NEEDED, attribute), clashing, 0, 0)


def _mark(fragment: Fragment, parts: list[Ints]) -> None:
    for marks in parts:
        fragment.base.add(marks[fragment.placement.holds(marks)])


def _traced(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    """Follow the marks back to stored facts, and take them off again."""
    placement, base = fragment.placement, fragment.base
    clauses = list(fragment.marking.backward())
    marks = placement.marks(NEEDED)
    flow = fragment.new_flow(fragment.planner.plan(clauses, set(marks.values()), None))
    marked = [placement.own_rows(mark) for mark in marks.values()]
    flow.wake(np.concatenate([NO_ROWS, *marked]))
    yield from flow.settle()
    parts = [NO_ROWS]
    for arc, mark in marks.items():
        parts += _stored(fragment, arc, placement.own_rows(mark))
    placement.clear_marks(NEEDED)
    rows = np.concatenate(parts)
    return (yield from fragment.decode(rows[base.ranks(rows) == 0]))


def _stored(fragment: Fragment, arc: int, marks: Ints) -> Iterator[Ints]:
    """Rows that include the stored facts under these marks."""
    base = fragment.base
    predicate = base.vocabulary.predicate(arc)
    if predicate.kind == ATTRIBUTE and len(marks):
        values = find_targets(base, arc, marks[:, 1])
        yield rows_of(arc, marks[values[:, 0], 1], values[:, 1], 0)
    elif predicate == ANY_EDGE:
        yield from (rows_of(edge, marks[:, 1], marks[:, 2], 0) for edge in base.vocabulary.arcs_of(EDGE))
    elif predicate.kind in (EDGE, LABEL) or predicate == ANY_NODE:
        yield rows_of(arc, marks[:, 1], marks[:, 2], 0)
