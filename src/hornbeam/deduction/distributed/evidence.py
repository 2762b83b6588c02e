"""The stored facts behind conflicts, feedback or one fact, for a single machine to explain."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.cells import targets_of
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.distributed.naming import named
from hornbeam.deduction.distributed.needs import NEEDED
from hornbeam.deduction.fact_sets import NO_ROWS
from hornbeam.graph import EDGE, LABEL
from hornbeam.matching.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, TYPES, Predicate
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, terms_of
from hornbeam.runtime.arrays import Ints, rows_of


def behind_conflicts(fragment: Fragment) -> Exchanges[pl.DataFrame | None]:
    """This member's part, or `None` if there is surely no conflict."""
    placement, needs = fragment.placement, fragment.needs
    _mark(fragment, list(_clashing_cells(fragment)))
    flow = fragment.new_flow(fragment.denying)
    flow.open()
    yield from flow.settle()
    marked = any(len(fragment.store.rows(label)) for label in placement.marks(NEEDED).values())
    if not any((yield from fragment.seat.gather(marked or needs.denies_outright))):
        return None
    return (yield from _traced(fragment))


def behind_feedback(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    yield from fragment.run_once(fragment.needs.feedback())
    return (yield from _traced(fragment))


def behind_fact(fragment: Fragment, fact: Literal) -> Exchanges[pl.DataFrame]:
    vocabulary, terms = fragment.store.vocabulary, list(map(str, terms_of(fact)))
    ids = dict(zip(terms, (yield from fragment.loaded.nodes.encode(pl.Series(terms))).tolist(), strict=True))
    rows: list[tuple[Predicate, int, int]] = []
    match fact:
        case Edge(relation, subject, target):
            relations = [vocabulary.predicate(label).name for label in vocabulary.labels_of(EDGE)]
            for name in relations if relation is None else [relation]:
                rows.append((Predicate(EDGE, name), ids[str(subject)], ids[str(target)]))
        case Label(str(name), node):
            rows.append((TYPES, ids[str(node)], vocabulary.labels.find(name)))
        case Attribute() | Comparison():
            sides = [fact] if isinstance(fact, Attribute) else [fact.left, fact.right]
            rows += [
                (Predicate(ATTRIBUTE, s.name), ids[str(s.node)], 0) for s in sides if isinstance(s, Attribute)
            ]
    known = [(vocabulary.label(key), *ends) for key, *ends in rows if key in vocabulary and min(ends) >= 0]
    _mark(fragment, [rows_of(*fragment.needs.mark(*row), 0) for row in known])
    return (yield from _traced(fragment))


def _clashing_cells(fragment: Fragment) -> Iterator[Ints]:
    for attribute, touched in fragment.merges.touched.items():
        marks, values = fragment.placement.own_rows(touched), fragment.placement.own_rows(attribute)
        nodes, counts = np.unique(values[values[:, 2] < fragment.loaded.first_unknown, 1], return_counts=True)
        clashing = np.intersect1d(nodes[counts > 1], marks[marks[:, 2] == 1, 1])
        yield rows_of(fragment.placement.mark(NEEDED, attribute), clashing, 0, 0)


def _mark(fragment: Fragment, parts: list[Ints]) -> None:
    for marks in parts:
        fragment.store.add(marks[fragment.placement.holds(marks)])


def _traced(fragment: Fragment) -> Exchanges[pl.DataFrame]:
    """Follow the marks back to stored facts, and take them off again."""
    placement, store = fragment.placement, fragment.store
    clauses = list(fragment.needs.backward())
    marks = placement.marks(NEEDED)
    flow = fragment.new_flow(fragment.planner.plan(clauses, set(marks.values()), None))
    marked = [placement.own_rows(mark) for mark in marks.values()]
    flow.wake(np.concatenate([NO_ROWS, *marked]))
    yield from flow.settle()
    parts = [NO_ROWS]
    for label, mark in marks.items():
        parts += _stored(fragment, label, placement.own_rows(mark))
    placement.clear_marks(NEEDED)
    rows = np.concatenate(parts)
    return (yield from named(fragment, rows[store.ranks(rows) == 0]))


def _stored(fragment: Fragment, label: int, marks: Ints) -> Iterator[Ints]:
    """Rows that include the stored facts under these marks."""
    store = fragment.store
    predicate = store.vocabulary.predicate(label)
    if predicate.kind == ATTRIBUTE and len(marks):
        values = targets_of(store, label, marks[:, 1])
        yield rows_of(label, marks[values[:, 0], 1], values[:, 1], 0)
    elif predicate == ANY_EDGE:
        yield from (rows_of(edge, marks[:, 1], marks[:, 2], 0) for edge in store.vocabulary.labels_of(EDGE))
    elif predicate.kind in (EDGE, LABEL) or predicate == ANY_NODE:
        yield rows_of(label, marks[:, 1], marks[:, 2], 0)
