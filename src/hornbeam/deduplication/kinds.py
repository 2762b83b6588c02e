"""The kinds of node. Each kind has a model of its own, and nodes of different kinds are never one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduplication.lists import lists_of
from hornbeam.deduplication.words import plain_name
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Ints, run_starts
from hornbeam.runtime.components import lowest_joined

_TYPE_ATTRIBUTES = ("type", "entity_type", "node_type")


class Kinds(NamedTuple):
    numbers: Ints
    """The kind of each node."""
    labels_are_names: bool


def find_kinds(graph: Graph) -> Kinds:
    """Labels that share a node are of one kind. Without such labels, an attribute `type` serves."""
    nodes, labels = graph.adjacency.pairs(graph.type_arc)
    are_names = _are_names(len(graph.labels), len(nodes))
    if are_names or not len(nodes):
        nodes, labels = _types(graph)
    counts, typed = np.bincount(labels), int(run_starts(nodes).sum())
    if len(nodes) > typed:  # A label such as `Thing`, beside the others, would join all kinds.
        is_specific = counts[labels] < 0.9 * typed
        nodes, labels = nodes[is_specific], labels[is_specific]
    is_further = ~run_starts(nodes)
    numbers = np.full(len(graph.nodes), -1, np.int32)
    numbers[nodes] = lowest_joined(len(counts), labels[is_further], labels[np.flatnonzero(is_further) - 1])[
        labels
    ]
    if 0 < (numbers < 0).sum() < len(numbers):
        _adopt_by_facts(graph, numbers)
        _adopt_by_names(graph, numbers)
    return Kinds(np.unique(numbers, return_inverse=True)[1].astype(np.int32), are_names)


def _are_names(distinct: int, uses: int) -> bool:
    """Whether labels are too many to be kinds. A small graph may have few nodes of each kind."""
    return distinct > max(0.3 * uses, 20) or distinct > max(0.7 * uses, 4)


def _types(graph: Graph) -> tuple[Ints, Ints]:
    for number, name in enumerate(graph.attributes):
        if name.lower() in _TYPE_ATTRIBUTES:
            nodes, values = graph.adjacency.pairs(graph.attribute_arc(number))
            distinct, dense = np.unique(values, return_inverse=True)
            if not _are_names(len(distinct), len(nodes)):
                return nodes, dense.astype(np.int32)
    return np.empty(0, np.int32), np.empty(0, np.int32)


def _adopt_by_facts(graph: Graph, kinds: Ints) -> None:
    """A node without a label joins a kind if most of its arcs are nearly only used by that kind."""
    arcs = [*range(graph.type_arc), *range(graph.type_arc + 2, len(graph.adjacency.spans), 2)]
    voters, votes, total = [np.empty(0, np.int32)], [np.empty(0, np.int32)], np.zeros(len(kinds))
    for nodes in map(graph.adjacency.distinct_sources, arcs):
        total[nodes] += 1
        counts = np.bincount(kinds[nodes] + 1, minlength=2)[1:]
        if counts.max() > 0.9 * counts.sum():
            voters.append(nodes[kinds[nodes] < 0])
            votes.append(np.full(len(voters[-1]), counts.argmax(), np.int32))
    tally = lists_of(np.concatenate(voters), np.concatenate(votes), len(kinds))
    wins = 2 * tally.repeats > total[tally.owners]
    kinds[tally.owners[wins]] = tally.items[wins]


def _adopt_by_names(graph: Graph, kinds: Ints) -> None:
    """A node that is still without a kind takes that of the shortest name with its rarest shared word."""
    words = graph.nodes.series.to_frame().select(
        node=pl.int_range(pl.len()), kind=kinds, word=plain_name(pl.col("name")).str.split(" ")
    )
    words = words.with_columns(length=pl.col("word").list.len()).explode("word")
    known = (
        words.filter(pl.col("kind") >= 0)
        .sort("length", "node")
        .group_by("word")
        .agg(pl.first("kind"), pl.len())
    )
    found = words.filter(pl.col("kind") < 0).drop("kind").join(known, "word")
    found = found.sort("len", "word").unique("node", keep="first")
    kinds[found["node"].to_numpy()] = found["kind"].to_numpy()
