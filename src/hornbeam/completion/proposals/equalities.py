"""Constraints that an attribute of an edge's subject equals one of its object."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.completion.lookups import flags_at, have_label, shared_values, targets_of
from hornbeam.completion.proposals.proposal import Proposal, Thresholds, X, Y
from hornbeam.completion.proposals.relations import commonest_label
from hornbeam.graph import Graph
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, Variable
from hornbeam.runtime.arrays import Flags, Ints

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
        return self.graph.attribute_label(self.first), self.graph.attribute_label(self.second)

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
        name = f"{edge.relation}: the subject's {ours.name} is the object's {theirs.name}"
        body: tuple[Literal, ...] = (edge, *labels, ours, theirs)
        return Proposal(name, Comparison(ours, "=", theirs), body, "edge", cases, exceptions)


def equalities_along(graph: Graph, relation: int, thresholds: Thresholds) -> Iterator[Proposal]:
    """Attributes that agree along an edge. A sample finds the few pairs that are worth counting."""
    if not len(graph.attributes):
        return
    edge = Edge(graph.relations[relation], X, Y)
    subjects, objects = graph.adjacency.pairs(2 * relation)
    sample = np.random.default_rng(0).permutation(len(subjects))[:_EDGES_SAMPLED]
    ours, theirs = _values_of(graph, subjects[sample]), _values_of(graph, objects[sample])
    pairs = ours.join(theirs, ["row", "value"]).group_by("attribute", "attribute_right").len()
    pairs = pairs.filter(pl.col("len") * len(subjects) >= thresholds.min_support * len(sample) / 2)
    for first, second, _ in sorted(pairs.rows()):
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


def _values_of(graph: Graph, nodes: Ints) -> pl.DataFrame:
    parts = []
    for attribute in range(len(graph.attributes)):
        rows, values = targets_of(graph, graph.attribute_label(attribute), nodes)
        parts.append(np.column_stack([rows, values, np.full(len(rows), attribute)]))
    return pl.DataFrame(np.concatenate(parts), ["row", "value", "attribute"], orient="row")


def _guards(agreement: _Agreement, subjects: Ints, objects: Ints) -> Iterator[_Guard]:
    """No condition, and then the label that is commonest at each end of the edges that agree."""
    yield None
    agrees = agreement.agrees(subjects, objects)
    for end, nodes in ((X, subjects), (Y, objects)):
        if commonest := commonest_label(agreement.graph, nodes[agrees]):
            yield end, commonest[0]
