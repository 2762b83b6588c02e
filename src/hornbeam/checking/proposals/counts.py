"""Constraints on how many edges of a relation the nodes of a label have."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hornbeam.checking.proposals.populations import Population, populations_of, widest
from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, spoken, with_article
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import Value
from hornbeam.rules.syntax import Aggregate, Contradiction, Edge, Literal, Negation, Operator, ValueComparison
from hornbeam.runtime.arrays import Longs

_HIGHEST_BOUND = 12
_SHARP = 0.02
"""A bound is sharp if the nodes beyond it are at most this share of those right on it."""
_USUAL = 0.2
"""The share of the nodes that must be right on an upper bound."""
_MOST_SORTS = 8


def of_counts(graph: Graph, arc: int, thresholds: Thresholds) -> Iterator[Proposal]:
    """Where the far ends fall into labels that share no node, each label is counted apart."""
    nodes, ends = graph.adjacency.pairs(arc)
    degrees = np.unique(nodes, return_counts=True)[1]
    is_single = thresholds.admit(len(degrees), int((degrees > 1).sum()))
    sorts = [k for k in populations_of(graph, ends, thresholds.min_support) if k.label is not None]
    are_apart = sum(len(sort.rows) for sort in sorts) == len(
        np.unique(np.concatenate([[], *(k.rows for k in sorts)]))
    )
    if is_single or not (are_apart and 1 < len(sorts) <= _MOST_SORTS):
        sorts = [Population(None, np.arange(len(ends)), len(ends))]
    for sort in sorts:
        holders, degrees = np.unique(nodes[sort.rows], return_counts=True)
        bounded = partial(
            _bounds, graph.relations[arc >> 1], bool(arc & 1), sort, degrees, thresholds, is_single
        )
        yield from widest(populations_of(graph, holders, thresholds.min_support), thresholds, bounded)


def _bounds(
    relation: str,
    is_inward: bool,
    sort: Population,
    degrees: Longs,
    thresholds: Thresholds,
    is_single: bool,
    population: Population,
) -> Iterator[Proposal]:
    """`is_single` says that the relation as a whole is proposed to have one end for each node."""
    if population.label is None:
        return
    nodes_with = np.bincount(degrees[population.rows])
    nodes_with[0] = (total := population.members) - len(population.rows)
    below, above = np.cumsum(nodes_with) - nodes_with, total - np.cumsum(nodes_with)
    bounds = [
        k
        for k in range(1, min(len(nodes_with), _HIGHEST_BOUND + 1))
        if nodes_with[k] >= thresholds.min_support
    ]
    # A missing edge is no surprise among many, so without one usual count the bound must be sharp.
    is_usual = [k for k in bounds if thresholds.admit(total, total - nodes_with[k])]
    least = next((k for k in is_usual or bounds[:1] if is_usual or below[k] <= _SHARP * nodes_with[k]), 0)
    sharp = (
        k
        for k in bounds[-1:]
        if above[k] <= _SHARP * nodes_with[k] and nodes_with[k] >= _USUAL * len(population.rows)
    )
    most = 0 if is_single else next(iter(is_usual or sharp), 0)
    edge = Edge(relation, Y, X) if is_inward else Edge(relation, X, Y)
    count = Aggregate("count", (Y,), (edge, *sort.scoping(Y)))
    way = (
        f"{'from' if is_inward else 'to'} {with_article(sort.label)}"
        if sort.label
        else "to it"
        if is_inward
        else "from it"
    )

    def proposal(amount: str, sign: Operator, bound: int, exceptions: int) -> Proposal:
        edges = f"one {spoken(relation)} edge" if bound == 1 else f"{bound} {spoken(relation)} edges"
        title = f"every {population.noun} has {amount} {edges} {way}"
        test: Literal = ValueComparison(count, sign, Value.of(bound))
        if (sign, bound) == ("<", 1):
            test = Negation(count.body)
        return Proposal(
            title, Contradiction(), (*population.scoping(X), test), "node", total, int(exceptions)
        )

    if least and least == most:
        yield proposal("exactly", "!=", least, total - nodes_with[least])
        return
    if least:
        yield proposal("at least", "<", least, below[least])
    if most:
        yield proposal("at most", ">", most, above[most])
