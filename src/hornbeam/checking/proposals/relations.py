"""Constraints on one relation: single values, direction, and the types of its sides."""

from collections.abc import Iterator

import numpy as np

from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, Z, spoken, with_article
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.rules.syntax import Contradiction, Edge, Label, Same, Variable
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.sorted_keys import counts_in, keys_among, pair_keys

_CHAINED_SHARE = 0.1
_HUB = 5


def of_relation(graph: Graph, relation: int, thresholds: Thresholds) -> Iterator[Proposal]:
    edge = Edge(graph.relations[relation], X, Y)
    subjects, objects = graph.adjacency.pairs(2 * relation)
    yield from _single_ends(edge, subjects, objects, thresholds)
    yield from _directions(graph, thresholds, edge, subjects, objects)
    yield from _type(graph, edge, X, subjects)
    yield from _type(graph, edge, Y, objects)


def _single_ends(edge: Edge, subjects: Ints, objects: Ints, thresholds: Thresholds) -> Iterator[Proposal]:
    name = edge.relation
    for words, body, unit, nodes in (
        ("one node to two", (Edge(name, Z, X), Edge(name, Z, Y)), "subject", subjects),
        ("two nodes to one", (Edge(name, X, Z), Edge(name, Y, Z)), "object", objects),
    ):
        uses = np.sort(np.unique(nodes, return_counts=True)[1])
        # A slip gives a node a second end, and a placeholder makes one hub. Several hubs are by design.
        others = uses[:-1]
        if others[others >= _HUB].sum() <= (1 - thresholds.min_confidence) * len(nodes):
            title = f"{spoken(name)} never leads from {words}"
            yield Proposal(title, Same(X, Y), body, unit, len(uses), int((uses > 1).sum()))


def _directions(
    graph: Graph, thresholds: Thresholds, edge: Edge, subjects: Ints, objects: Ints
) -> Iterator[Proposal]:
    """Asymmetry, or failing that the absence of loops, which it implies."""
    name, edges = edge.relation, len(subjects)
    mutual = int(keys_among(pair_keys(subjects, objects), np.sort(pair_keys(objects, subjects))).sum())
    if not (mutual or _are_alike(graph, subjects, objects)):
        return
    if thresholds.admit(edges, mutual):
        both_ways = (edge, Edge(name, Y, X))
        yield Proposal(
            f"{spoken(name)} never runs both ways", Contradiction(), both_ways, "edge", edges, mutual
        )
    else:
        loops = int((subjects == objects).sum())
        yield Proposal(
            f"{spoken(name)} never leads from a node to itself",
            Contradiction(),
            (Edge(name, X, X),),
            "edge",
            edges,
            loops,
        )


def _are_alike(graph: Graph, subjects: Ints, objects: Ints) -> bool:
    """Whether both sides hold nodes of one sort. If not, an edge could hardly run the other way."""
    ours, theirs = commonest_label(graph, subjects), commonest_label(graph, objects)
    if ours and theirs and ours[0] == theirs[0]:
        return True
    return bool(np.isin(objects, subjects).mean() >= _CHAINED_SHARE)


def _type(graph: Graph, edge: Edge, end: Variable, nodes: Ints) -> Iterator[Proposal]:
    # Edges are counted, not nodes: a few stray edges could outnumber the nodes of a small type.
    if commonest := commonest_label(graph, nodes):
        label, covered = graph.labels[commonest[0]], commonest[1]
        name = (
            f"{spoken(edge.relation)} always {'starts at' if end == X else 'leads to'} {with_article(label)}"
        )
        yield Proposal(name, Label(label, end), (edge,), "edge", len(nodes), len(nodes) - covered)


def commonest_label(graph: Graph, nodes: Ints) -> tuple[int, int] | None:
    """The label that most entries of `nodes` have, and their number. Of equals, the narrowest."""
    distinct, uses = np.unique(nodes, return_counts=True)
    owners, labels = targets_of(graph, graph.type_arc, distinct)
    labels, places = np.unique(labels, return_inverse=True)
    members = counts_in(graph.adjacency.pairs(graph.type_arc + 1)[0], labels)
    covered = np.bincount(places, uses[owners]).astype(np.int64)
    ranked = (n for n in np.lexsort((members, -covered)) if members[n] < len(graph.nodes))
    return next(((int(labels[n]), int(covered[n])) for n in ranked), None)
