"""Giving facts other ids without going through their names, which would mean hashing those of each fact."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import build_adjacency
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.rows import NO_ROWS, SOURCE, TARGET
from hornbeam.graph.value_table import ValueTable
from hornbeam.graph.vocabulary import ATTRIBUTE, Predicate, Vocabulary, predicates_of
from hornbeam.runtime.arrays import Ints, rows_of, run_starts

_SORTING_COST = 32
"""Sorting an id costs as much as passing over the marks of this many."""


def reindexed(vocabulary: Vocabulary, facts: Mapping[Predicate, Ints], listed: Ints) -> Graph:
    """What `Graph.from_facts` gives for these facts and listed nodes. Names that none has are left out."""
    facts = {predicate: rows for predicate, rows in facts.items() if len(rows)}

    def targets(kind: str) -> list[Ints]:
        return [rows[:, TARGET] for predicate, rows in facts.items() if predicate.kind == kind]

    sources = (rows[:, SOURCE] for rows in facts.values())
    nodes, node_ids = _renumbered(vocabulary.nodes, [listed, *sources, *targets(EDGE)])
    labels, label_ids = _renumbered(vocabulary.labels, targets(LABEL))
    values, value_ids = _renumbered(vocabulary.values.keys, targets(ATTRIBUTE))
    relations, attributes = (
        Names.of(
            pl.Series([predicate.name for predicate in facts if predicate.kind == kind], dtype=pl.String)
        )
        for kind in (EDGE, ATTRIBUTE)
    )
    ids, pairs = {EDGE: node_ids, LABEL: label_ids, ATTRIBUTE: value_ids}, []
    for predicate in predicates_of(relations, attributes):
        rows = facts.get(predicate, NO_ROWS)
        pairs.append((node_ids.take(rows[:, SOURCE]), ids[predicate.kind].take(rows[:, TARGET])))
    adjacency = build_adjacency(pairs)
    return Graph(
        nodes, relations, labels, attributes, ValueTable(values), adjacency, np.sort(node_ids[listed])
    )


class Translator:
    """From the ids of one vocabulary to those of another. With `add`, that gains the names that it lacks."""

    def __init__(self, source: Vocabulary, target: Vocabulary, add: bool) -> None:
        self._target, self._add = target, add
        ends = {
            EDGE: (source.nodes, target.nodes),
            LABEL: (source.labels, target.labels),
            ATTRIBUTE: (source.values.keys, target.values.keys),
        }
        encode = Names.add_all if add else Names.encode
        self._ids = cache(lambda kind: encode(ends[kind][1], ends[kind][0].series))

    def facts(self, predicate: Predicate, rows: Ints, are_tokens: bool = False) -> Ints:
        if not len(rows):
            return rows
        targets = rows[:, TARGET] if are_tokens else self._ids(predicate.kind).take(rows[:, TARGET])
        return rows_of(
            self._target.arc(predicate, self._add), self._ids(EDGE).take(rows[:, SOURCE]), targets, 0
        )


def _renumbered(names: Names, columns: Sequence[Ints]) -> tuple[Names, Ints]:
    """The names that the columns use, and by old id the new one."""
    used = by_name(names, used_ids(columns, len(names)))
    return Names(names.decode(used)), numbering(used, len(names))


def used_ids(columns: Sequence[Ints], size: int) -> Ints:
    """The distinct ids, which are below `size`, in order."""
    if sum(map(len, columns)) * _SORTING_COST < size:
        ids = np.sort(np.concatenate([NO_ROWS[:, SOURCE], *columns]))
        return ids[run_starts(ids)]
    is_used = np.zeros(size, np.bool_)
    for column in columns:
        is_used[column] = True
    return np.flatnonzero(is_used).astype(np.int32)


def by_name(names: Names, ids: Ints) -> Ints:
    """Rising ids in the order of their names."""
    places = names.places(ids)
    return ids if places is ids else ids[np.argsort(places, kind="stable")]


def numbering(ids: Ints, size: int) -> Ints:
    """By id, its position among these. Other entries are never written, so they cost nothing."""
    positions = np.empty(size, np.int32)
    positions[ids] = np.arange(len(ids), dtype=np.int32)
    return positions
