"""Constraints on who has an attribute: it is required, is a key, or has one value."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.checking.proposals.populations import Population, populations_of, widest
from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, spoken, with_article
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import NUMBER, TEXT, UNKNOWN
from hornbeam.rules.syntax import Attribute, Comparison, Contradiction, Literal, Same
from hornbeam.runtime.arrays import Flags, Ints, run_starts
from hornbeam.runtime.sorted_keys import occurrences

_PLACEHOLDER_USES, _MOST_PLACEHOLDERS = 10, 2
_WIDEST_GAP = 2


class Holdings(NamedTuple):
    """An attribute's facts within a population, by node."""

    graph: Graph
    population: Population
    name: str
    nodes: Ints
    values: Ints

    def tally(self, is_exception: Flags) -> tuple[int, int]:
        """How many nodes there are, and how many of them have one of these facts."""
        return int(run_starts(self.nodes).sum()), int(run_starts(self.nodes[is_exception]).sum())


Proposer = Callable[[Holdings], Iterable[Proposal]]


def of_attribute(
    graph: Graph, attribute: int, thresholds: Thresholds, proposers: Iterable[Proposer]
) -> Iterator[Proposal]:
    nodes, values = graph.adjacency.pairs(graph.attribute_arc(attribute))
    holders = nodes[run_starts(nodes)]
    populations = populations_of(graph, holders, thresholds.min_support)

    def within(proposer: Proposer, population: Population) -> Iterable[Proposal]:
        rows = occurrences(nodes, holders[population.rows])[1]
        return proposer(Holdings(graph, population, graph.attributes[attribute], nodes[rows], values[rows]))

    for proposer in proposers:
        yield from widest(populations, thresholds, partial(within, proposer))


def required(held: Holdings) -> Iterator[Proposal]:
    _, population, name, _, _ = held
    if population.label is not None:
        title, lacking = (
            f"every {population.noun} has {with_article(name)}",
            population.members - len(population.rows),
        )
        yield Proposal(title, Attribute(X, name), population.scoping(X), "node", population.members, lacking)


def unique(held: Holdings) -> Iterator[Proposal]:
    graph, population, name, nodes, values = held
    distinct, places, uses = np.unique(values, return_inverse=True, return_counts=True)
    spelled = graph.values.decode(distinct)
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
    body: tuple[Literal, ...] = (
        *population.scoping(X, Y),
        Comparison(ours, "=", theirs),
        *(Comparison(ours, "!=", graph.values[value]) for value in distinct[is_placeholder]),
    )
    cases, clashing = (len(np.unique(nodes[rows])) for rows in (counted, counted & (uses[places] > 1)))
    if clashing and 2 * spelled["text"].str.contains(" ").sum() > len(spelled):  # Names coincide by chance.
        return
    title = f"no {population.noun} shares its {spoken(name)} with another"
    yield Proposal(title, Same(X, Y), body, "node", cases, clashing)


def single_valued(held: Holdings) -> Iterator[Proposal]:
    """Proposed only if it has exceptions, since a node table has one cell for each node anyway."""
    graph, population, name, nodes, values = held
    if run_starts(nodes).all():
        return
    known = graph.values.decode(values).with_columns(node=nodes).filter(pl.col("kind") != UNKNOWN)
    if crowded := known.filter(known["node", "kind"].is_duplicated())["node"].n_unique():
        body: tuple[Literal, ...] = (
            *population.scoping(X),
            Comparison(Attribute(X, name), "!=", Attribute(X, name)),
        )
        title = f"no {population.noun} has more than one {spoken(name)}"
        yield Proposal(title, Contradiction(), body, "node", len(np.unique(nodes)), crowded)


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
