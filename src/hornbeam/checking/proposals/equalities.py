"""Constraints that an attribute of an edge's subject equals one of its object."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, spoken
from hornbeam.checking.proposals.relations import commonest_label
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import flags_at, have_label, shared_values, targets_of
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, Variable
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs, Singles, rows_of
from hornbeam.runtime.sorted_keys import Ids, groups_of, occurrences, pair_keys

_EDGES_SAMPLED = 1000
_SAMPLE_SLACK = 0.1
_CHANCE_AGREEMENT = 0.5

_Guard = tuple[Variable, int] | None
"""A label that one end of an edge must have."""


class _Agreement(NamedTuple):
    """An attribute of an edge's subject, against one of its object."""

    graph: Graph
    first: int
    second: int

    @property
    def _labels(self) -> tuple[int, int]:
        return self.graph.attribute_arc(self.first), self.graph.attribute_arc(self.second)

    def agrees(self, subjects: Ints, objects: Ints) -> Flags:
        return flags_at(shared_values(self.graph, self._labels, subjects, objects)[0], len(subjects))

    def _cases(self, guard: _Guard, subjects: Ints, objects: Ints) -> tuple[Ints, Ints]:
        applies = np.ones(len(subjects), np.bool_)
        for label, nodes in zip(self._labels, (subjects, objects), strict=True):
            applies &= np.isin(nodes, self.graph.adjacency.pairs(label)[0])
        if guard:
            applies &= have_label(self.graph, guard[1], subjects if guard[0] == X else objects)
        return subjects[applies], objects[applies]

    def tally(self, guard: _Guard, subjects: Ints, objects: Ints) -> tuple[int, int]:
        agrees = self.agrees(*self._cases(guard, subjects, objects))
        return len(agrees), int((~agrees).sum())

    def is_chance(self, guard: _Guard, subjects: Ints, objects: Ints) -> bool:
        """Whether the ends of different edges agree as well. The edges come in a random order."""
        subjects, objects = self._cases(guard, subjects, objects)
        return bool(self.agrees(subjects, np.roll(objects, 1)).mean() > _CHANCE_AGREEMENT)

    def proposal(self, edge: Edge, guard: _Guard, cases: int, exceptions: int) -> Proposal:
        names = self.graph.attributes
        ours, theirs = Attribute(X, names[self.first]), Attribute(Y, names[self.second])
        labels = [Label(self.graph.labels[guard[1]], guard[0])] if guard else []
        relation, first, second = map(spoken, (edge.relation, ours.name, theirs.name))
        name = f"along {relation}, the start's {first} is the end's {second}"
        body: tuple[Literal, ...] = (edge, *labels, ours, theirs)
        return Proposal(name, Comparison(ours, "=", theirs), body, "edge", cases, exceptions)


def equalities_along(graph: Graph, relation: int, thresholds: Thresholds) -> Iterator[Proposal]:
    """Attributes that agree along an edge. A sample finds the few pairs that are worth counting."""
    if not len(graph.attributes):
        return
    edge = Edge(graph.relations[relation], X, Y)
    subjects, objects = graph.adjacency.pairs(2 * relation)
    sample = np.random.default_rng(0).permutation(len(subjects))[:_EDGES_SAMPLED]
    least = thresholds.min_support * len(sample) / len(subjects) / 2
    share = thresholds.min_confidence - _SAMPLE_SLACK
    for first, second in np.argwhere(
        _promising(graph, subjects[sample], objects[sample], least, share)
    ).tolist():
        agreement = _Agreement(graph, first, second)
        for guard in _guards(agreement, subjects[sample], objects[sample]):
            cases, exceptions = agreement.tally(guard, subjects[sample], objects[sample])
            if cases - exceptions < cases * (thresholds.min_confidence - _SAMPLE_SLACK):
                continue
            cases, exceptions = agreement.tally(guard, subjects, objects)
            if thresholds.admit(cases, exceptions):
                if not agreement.is_chance(guard, subjects[sample], objects[sample]):
                    yield agreement.proposal(edge, guard, cases, exceptions)
                break


def _promising(graph: Graph, subjects: Ints, objects: Ints, least: float, share: float) -> Flags:
    """For every two attributes at once: whether they agree often enough, under one of the `_guards`."""
    ours, theirs = _values_of(graph, subjects), _values_of(graph, objects)

    def judged(edges: Ids) -> tuple[Floats, Flags]:
        agreeing, cases = _agreement_counts(graph, ours, theirs, edges, edges)
        by_chance, unrelated = _agreement_counts(graph, ours, theirs, edges, np.roll(edges, 1))
        is_no_chance = by_chance <= (_CHANCE_AGREEMENT + _SAMPLE_SLACK) * unrelated
        return agreeing, (agreeing >= least) & (agreeing >= share * cases) & is_no_chance

    agreeing, promising = judged(np.arange(len(subjects)))
    members = np.bincount(graph.adjacency.pairs(graph.type_arc)[1], minlength=len(graph.labels))
    for nodes in (subjects, objects) if (agreeing >= least).any() else ():
        owners, labels = targets_of(graph, graph.type_arc, nodes)
        most, passes = np.zeros_like(agreeing), np.zeros_like(promising)
        for group in sorted(groups_of(labels), key=lambda group: members[labels[group[0]]]):
            if len(group) >= least and members[labels[group[0]]] < len(graph.nodes):
                under_label, passing = judged(owners[group])
                passes, most = np.where(under_label > most, passing, passes), np.maximum(most, under_label)
        promising |= passes
    return promising


def _values_of(graph: Graph, nodes: Ints) -> Ints:
    """Rows (position in `nodes`, attribute, value), by position."""
    found = [targets_of(graph, graph.attribute_arc(number), nodes) for number in range(len(graph.attributes))]
    rows = np.concatenate([rows_of(owners, number, values) for number, (owners, values) in enumerate(found)])
    return rows[np.argsort(rows[:, 0], kind="stable")]


class _Side(NamedTuple):
    """The values at one end of some edges."""

    keys: Longs
    """Sorted pairs (edge, value)."""
    attributes: Ints
    used: Ints
    has: Singles
    """By edge and attribute in use, 1 if there is a value."""


def _side(values: Ints, positions: Ids) -> _Side:
    edges, rows = occurrences(values[:, 0], positions)
    keys, attributes = pair_keys(edges, values[rows, 2]), values[rows, 1]
    order, (used, columns) = np.argsort(keys), np.unique(attributes, return_inverse=True)
    has = np.zeros((len(positions), len(used)), np.float32)
    has[edges, columns] = 1
    return _Side(keys[order], attributes[order], used, has)


def _agreement_counts(
    graph: Graph, ours: Ints, theirs: Ints, firsts: Ids, seconds: Ids
) -> tuple[Floats, Floats]:
    """By two attributes: how many of these pairs of positions share a value, and how many have both."""
    left, right = _side(ours, firsts), _side(theirs, seconds)
    at_right, at_left = occurrences(left.keys, right.keys)
    sharing, both = np.zeros((2, len(graph.attributes), len(graph.attributes)))
    np.add.at(sharing, (left.attributes[at_left], right.attributes[at_right]), 1)
    both[np.ix_(left.used, right.used)] = left.has.T @ right.has
    return sharing, both


def _guards(agreement: _Agreement, subjects: Ints, objects: Ints) -> Iterator[_Guard]:
    """No condition, and then the label that is commonest at each end of the edges that agree."""
    yield None
    agrees = agreement.agrees(subjects, objects)
    for end, nodes in ((X, subjects), (Y, objects)):
        if commonest := commonest_label(agreement.graph, nodes[agrees]):
            yield end, commonest[0]
