"""Proposing constraints: what nearly always holds in a graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.completion.lookups import are_among, flags_at, have_label, pair_keys, shared_values, targets_of
from hornbeam.graph import Graph
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Rule,
    Same,
    Variable,
)
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.values import NUMBER, TEXT, UNKNOWN

X, Y, Z = map(Variable, "xyz")

_CHAINED_SHARE = 0.1
_PLACEHOLDER_USES, _MOST_PLACEHOLDERS = 10, 2
_WIDEST_GAP = 2
_EDGES_SAMPLED = 1000
_SAMPLE_SLACK = 0.1
_CHANCE_AGREEMENT = 0.5


class Proposal(NamedTuple):
    name: str
    head: Literal
    body: tuple[Literal, ...]
    unit: str
    """What `cases` and `exceptions` count."""
    cases: int
    exceptions: int

    @property
    def rule(self) -> Rule:
        # Rounded down, so that only a rule without exceptions has a confidence of 1.
        shown = (self.cases - self.exceptions) * 10_000 // self.cases / 10_000
        return Rule((self.head,), self.body, self.name, shown)


@dataclass(frozen=True)
class Proposer:
    graph: Graph
    min_confidence: float
    min_support: int

    def holds(self, cases: int, exceptions: int, slack: float = 0.0) -> bool:
        held = cases - exceptions
        return held >= self.min_support and held / cases >= self.min_confidence - slack

    def of_relation(self, relation: int) -> list[Proposal]:
        edge = Edge(self.graph.relations[relation], X, Y)
        subjects, objects = self.graph.adjacency.pairs(2 * relation)
        found = [
            *self._single_ends(edge, subjects, objects),
            *self._directions(edge, subjects, objects),
            *self._type(edge, X, subjects),
            *self._type(edge, Y, objects),
            *self._equalities(edge, subjects, objects),
        ]
        return [proposal for proposal in found if self.holds(proposal.cases, proposal.exceptions)]

    def of_attribute(self, attribute: int) -> list[Proposal]:
        name = self.graph.attributes[attribute]
        nodes, values = self.graph.adjacency.pairs(self.graph.attribute_label(attribute))
        found = [*self._key(name, nodes, values), *self._single_value(name, nodes, values)]
        return [proposal for proposal in found if self.holds(proposal.cases, proposal.exceptions)]

    def _single_ends(self, edge: Edge, subjects: Ints, objects: Ints) -> Iterator[Proposal]:
        name = edge.relation
        body = Edge(name, Z, X), Edge(name, Z, Y)
        yield Proposal(
            f"{name}: one object for each subject", Same(X, Y), body, "subject", *_repeated(subjects)
        )
        body = Edge(name, X, Z), Edge(name, Y, Z)
        yield Proposal(
            f"{name}: one subject for each object", Same(X, Y), body, "object", *_repeated(objects)
        )

    def _directions(self, edge: Edge, subjects: Ints, objects: Ints) -> Iterator[Proposal]:
        """Asymmetry, or failing that the absence of loops, which it implies."""
        name, edges = edge.relation, len(subjects)
        mutual = int(are_among(pair_keys(subjects, objects), np.sort(pair_keys(objects, subjects))).sum())
        if not (mutual or self._are_alike(subjects, objects)):
            return
        if self.holds(edges, mutual):
            both_ways = (edge, Edge(name, Y, X))
            yield Proposal(f"{name}: never both ways", Contradiction(), both_ways, "edge", edges, mutual)
        else:
            loops = int((subjects == objects).sum())
            yield Proposal(f"{name}: no loops", Contradiction(), (Edge(name, X, X),), "edge", edges, loops)

    def _are_alike(self, subjects: Ints, objects: Ints) -> bool:
        """Whether both sides hold nodes of one sort. If not, an edge could hardly run the other way."""
        ours, theirs = self._commonest_label(subjects), self._commonest_label(objects)
        if ours and theirs and ours[0] == theirs[0]:
            return True
        return bool(np.isin(objects, subjects).mean() >= _CHAINED_SHARE)

    def _commonest_label(self, nodes: Ints) -> tuple[int, int] | None:
        """The label that most entries of `nodes` have, and their number. Of equals, the narrowest."""
        distinct, uses = np.unique(nodes, return_counts=True)
        owners, labels = targets_of(self.graph, self.graph.type_label, distinct)
        labels, places = np.unique(labels, return_inverse=True)
        labelled = self.graph.adjacency.pairs(self.graph.type_label + 1)[0]
        members = np.searchsorted(labelled, labels, "right") - np.searchsorted(labelled, labels)
        covered = np.bincount(places, uses[owners]).astype(np.int64)
        ranked = (n for n in np.lexsort((members, -covered)) if members[n] < len(self.graph.nodes))
        return next(((int(labels[n]), int(covered[n])) for n in ranked), None)

    def _type(self, edge: Edge, end: Variable, nodes: Ints) -> Iterator[Proposal]:
        # Edges are counted, not nodes: a few stray edges could outnumber the nodes of a small type.
        if commonest := self._commonest_label(nodes):
            label, covered = self.graph.labels[commonest[0]], commonest[1]
            name = f"{edge.relation}: the {'subject' if end == X else 'object'} is of type {label}"
            yield Proposal(name, Label(label, end), (edge,), "edge", len(nodes), len(nodes) - covered)

    def _key(self, name: str, nodes: Ints, values: Ints) -> Iterator[Proposal]:
        distinct, places, uses = np.unique(values, return_inverse=True, return_counts=True)
        spelled = self.graph.values.decode(distinct)
        if not _could_identify(spelled):
            return
        # A value such as "none" stands for no value, and would clash with itself in every pair.
        is_placeholder = (uses >= _PLACEHOLDER_USES) & (spelled["kind"] != UNKNOWN).to_numpy()
        # `!=` only compares values of one kind, so it could not leave the others in.
        if is_placeholder.sum() > _MOST_PLACEHOLDERS or spelled["kind"].n_unique() > 1:
            is_placeholder[:] = False
        counted = ~is_placeholder[places]
        if 2 * counted.sum() < len(nodes):
            return
        ours, theirs = Attribute(X, name), Attribute(Y, name)
        body = (
            Comparison(ours, "=", theirs),
            *(Comparison(ours, "!=", self.graph.values[value]) for value in distinct[is_placeholder]),
        )
        cases, clashing = (len(np.unique(nodes[rows])) for rows in (counted, counted & (uses[places] > 1)))
        yield Proposal(f"{name}: a key", Same(X, Y), body, "node", cases, clashing)

    def _single_value(self, name: str, nodes: Ints, values: Ints) -> Iterator[Proposal]:
        """Only where it has exceptions: in a table of nodes, with one cell for each, it could not fail."""
        known = self.graph.values.decode(values).with_columns(node=nodes).filter(pl.col("kind") != UNKNOWN)
        if crowded := known.filter(known["node", "kind"].is_duplicated())["node"].n_unique():
            body = (Comparison(Attribute(X, name), "!=", Attribute(X, name)),)
            yield Proposal(
                f"{name}: one value", Contradiction(), body, "node", len(np.unique(nodes)), crowded
            )

    def _equalities(self, edge: Edge, subjects: Ints, objects: Ints) -> Iterator[Proposal]:
        """Attributes that agree along an edge. A sample finds the few pairs that are worth counting."""
        if not len(self.graph.attributes):
            return
        sample = np.random.default_rng(0).permutation(len(subjects))[:_EDGES_SAMPLED]
        ours, theirs = self._values_of(subjects[sample]), self._values_of(objects[sample])
        pairs = ours.join(theirs, ["row", "value"]).group_by("attribute", "attribute_right").len()
        pairs = pairs.filter(pl.col("len") * len(subjects) >= self.min_support * len(sample) / 2)
        for first, second, _ in sorted(pairs.rows()):
            agreement = _Agreement(self.graph, first, second)
            for guard in self._guards(agreement, subjects[sample], objects[sample]):
                cases, exceptions = agreement.tally(guard, subjects[sample], objects[sample])
                if cases - exceptions < cases * (self.min_confidence - _SAMPLE_SLACK):
                    continue
                cases, exceptions = agreement.tally(guard, subjects, objects)
                if self.holds(cases, exceptions):
                    if not agreement.is_chance(guard, subjects[sample], objects[sample]):
                        yield agreement.proposal(edge, guard, cases, exceptions)
                    break

    def _values_of(self, nodes: Ints) -> pl.DataFrame:
        parts = []
        for attribute in range(len(self.graph.attributes)):
            rows, values = targets_of(self.graph, self.graph.attribute_label(attribute), nodes)
            parts.append(np.column_stack([rows, values, np.full(len(rows), attribute)]))
        return pl.DataFrame(np.concatenate(parts), ["row", "value", "attribute"], orient="row")

    def _guards(self, agreement: "_Agreement", subjects: Ints, objects: Ints) -> Iterator["_Guard"]:
        """No condition, and then the label that is commonest at each end of the edges that agree."""
        yield None
        agrees = agreement.agrees(subjects, objects)
        for end, nodes in ((X, subjects), (Y, objects)):
            if commonest := self._commonest_label(nodes[agrees]):
                yield end, commonest[0]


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


def _could_identify(values: pl.DataFrame) -> bool:
    """Dates and measurements differ by chance. Numbers that identify have one width, or leave few gaps."""
    kinds, texts = values["kind"], values["text"]
    if not (kinds == NUMBER).all():
        is_text = kinds.str.starts_with(TEXT) | kinds.str.ends_with("#anyURI") | (kinds == UNKNOWN)
        return 2 * (is_text & ~texts.str.contains(r"^\d{4}-\d\d-\d\d")).sum() > len(values)
    if not texts.str.contains(r"^\d{1,300}$").all():
        return False
    span = np.ptp(texts.cast(pl.Float64).to_numpy())
    return texts.str.len_bytes().n_unique() == 1 or bool(span < _WIDEST_GAP * len(values))


def _repeated(nodes: Ints) -> tuple[int, int]:
    """How many distinct nodes there are, and how many of them occur more than once."""
    uses = np.unique(nodes, return_counts=True)[1]
    return len(uses), int((uses > 1).sum())
