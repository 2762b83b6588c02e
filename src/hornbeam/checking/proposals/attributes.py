"""Constraints on one attribute: it is a key, or has one value."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.checking.proposals.proposal import Proposal, X, Y
from hornbeam.graph.graph import Graph
from hornbeam.graph.values import NUMBER, TEXT, UNKNOWN
from hornbeam.rules.syntax import Attribute, Comparison, Contradiction, Same
from hornbeam.runtime.arrays import Ints

_PLACEHOLDER_USES, _MOST_PLACEHOLDERS = 10, 2
_WIDEST_GAP = 2


def of_attribute(graph: Graph, attribute: int) -> Iterator[Proposal]:
    name = graph.attributes[attribute]
    nodes, values = graph.adjacency.pairs(graph.attribute_arc(attribute))
    yield from _key(graph, name, nodes, values)
    yield from _single_value(graph, name, nodes, values)


def _key(graph: Graph, name: str, nodes: Ints, values: Ints) -> Iterator[Proposal]:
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
    body = (
        Comparison(ours, "=", theirs),
        *(Comparison(ours, "!=", graph.values[value]) for value in distinct[is_placeholder]),
    )
    cases, clashing = (len(np.unique(nodes[rows])) for rows in (counted, counted & (uses[places] > 1)))
    yield Proposal(f"{name}: a key", Same(X, Y), body, "node", cases, clashing)


def _single_value(graph: Graph, name: str, nodes: Ints, values: Ints) -> Iterator[Proposal]:
    """Proposed only if it has exceptions, since a node table has one cell for each node anyway."""
    known = graph.values.decode(values).with_columns(node=nodes).filter(pl.col("kind") != UNKNOWN)
    if crowded := known.filter(known["node", "kind"].is_duplicated())["node"].n_unique():
        body = (Comparison(Attribute(X, name), "!=", Attribute(X, name)),)
        yield Proposal(f"{name}: one value", Contradiction(), body, "node", len(np.unique(nodes)), crowded)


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
