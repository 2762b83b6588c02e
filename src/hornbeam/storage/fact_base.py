"""A graph opened for matching: it owns the arrays behind `FactArrays`, and grows them."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import BEGIN, END
from hornbeam.graph.columns import EDGE
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET, where
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, Predicate, Vocabulary
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of, run_starts
from hornbeam.runtime.intrinsics import VECTOR_BITS
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.storage.auxiliary import CLASS_NODES, EDGE_END, EDGE_START, STORED_UNKNOWN, numbered_edges
from hornbeam.storage.facts import (
    ABSENT_RANK,
    ENTRIES,
    FactArrays,
    add_facts,
    list_facts,
    list_lacking,
    list_tables,
    ranks_of,
    rerank,
)
from hornbeam.storage.hash_tables import SMALLEST_BITS, Arena

_FIRST_WORDS = 1 << 13
_COPIED_WORDS = 1 << 22
_ADDRESSABLE_WORDS = 1 << (31 + SMALLEST_BITS)
_TYPICAL_FANOUT = 4.0
_RUNS_PER_SHARD, _MOST_RUN_BITS = 1024, 8


def _aligned_words(size: int) -> Longs:
    """Memory that starts on a cache line, so that the smallest tables lie on one each."""
    words = np.zeros(size + 8, np.int64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + size]


def _inverted(rows: Ints) -> Ints:
    """Facts under the inverse of their arc, grouped so that each source's table is filled in one go."""
    order = pair_keys(rows[:, TARGET], np.arange(len(rows), dtype=np.int32))
    order.sort()
    arcs, sources, targets, ranks = rows.take(order & 0xFFFFFFFF, axis=0).T
    return rows_of(arcs ^ 1, targets, sources, ranks)


class Statistics(NamedTuple):
    """What plans and comparisons need, and takes a pass over the whole graph to find."""

    fanouts: dict[int, float]
    ordering: Ints


class FactBase:
    """Facts are rows (arc, source, target, rank) under forward arcs."""

    is_whole = True
    """Whether a fact that is absent here is absent, which does not hold for a cluster's fragment."""
    first_known = 0
    """Value ids below this are unknown values. Only a fragment numbers them so."""

    def __init__(self, graph: Graph, threads: int = 1, vocabulary: Vocabulary | None = None) -> None:
        self.graph = graph
        self.vocabulary = (vocabulary or graph.vocabulary).copy()
        self.shards = 1 << (min(threads, 64) - 1).bit_length()
        self.compares_values = False
        self.computed_attributes: Collection[str] = ()
        """The attributes that may gain computed values, which `FactArrays.ordering` leaves out."""
        self._may_reorder = True
        self._edges = 0
        self.costly_to_mirror: set[int] = set()
        """Arcs with so many appended facts that a small query should avoid indexing their inverse."""
        self._fanouts: dict[int, float] = {}
        self._facts = self._without_changes()

    def _without_changes(self) -> FactArrays:
        words = _aligned_words(_FIRST_WORDS)
        words[0] = 1 << SMALLEST_BITS
        # Shards take runs of ids: long, since nearby ids tend to join, but many enough to balance the load.
        run_length = len(self.graph.nodes) // (self.shards * _RUNS_PER_SHARD)
        run_bits = min(run_length.bit_length(), _MOST_RUN_BITS)
        return FactArrays(
            adjacency=self.graph.adjacency,
            removed=np.zeros(0, np.uint8),
            arena=Arena(words, np.zeros((self.shards, 64), np.int64), np.ones(1, np.int64), run_bits),
            directories=np.zeros((0, self.shards), np.int64),
            mirrored=np.zeros(0, np.bool_),
            ordering=np.zeros((0, 3), np.int32),
        )

    def clear(self, mirrored: Iterable[int]) -> None:
        """Forget every appended fact. From now on, only these arcs can be followed backwards."""
        facts = self.facts
        self._facts = facts._replace(
            arena=self._without_changes().arena,
            directories=np.zeros_like(facts.directories),
            mirrored=np.zeros_like(facts.mirrored),
        )
        self.mirror(mirrored)

    def adopt(self, words: Longs, spare: Longs, directories: Longs, mirrored: Flags) -> None:
        """Replace the appended facts with others over the same names. Indexes that plans need are kept."""
        needed = np.flatnonzero(self.facts.mirrored).tolist()
        arena = self._facts.arena._replace(words=words, spare=spare)
        self._facts = self._facts._replace(arena=arena, directories=directories, mirrored=mirrored)
        self.mirror(needed)

    @property
    def facts(self) -> FactArrays:
        """The arrays for a kernel. They are stale once the vocabulary grows, and after `make_room`."""
        facts = self._facts
        arcs = 2 * len(self.vocabulary.predicates)
        if arcs > len(facts.mirrored):
            extra = arcs + arcs // 4 - len(facts.mirrored)
            directories = np.concatenate([facts.directories, np.zeros((extra, self.shards), np.int64)])
            mirrored = np.concatenate([facts.mirrored, np.zeros(extra, np.bool_)])
            facts = facts._replace(directories=directories, mirrored=mirrored)
        if self.compares_values and self._may_reorder and len(facts.ordering) < len(self.vocabulary.values):
            facts = facts._replace(ordering=self.vocabulary.values.ordering())
        self._facts = facts
        return facts

    def statistics(self) -> Statistics:
        self.order_values(wanted=False)
        return Statistics(self._fanouts, self.facts.ordering)

    def assume(self, statistics: Statistics) -> None:
        """Take those of a fact base that gave the same ids as this one will."""
        self._fanouts, self._facts = statistics.fanouts, self._facts._replace(ordering=statistics.ordering)

    def order_values(self, wanted: bool = True) -> None:
        """Have `facts` order all the values so far, if they are `wanted` now or were before."""
        self.compares_values |= wanted
        self._may_reorder = True

    def add_computed(self, values: pl.DataFrame) -> Ints:
        """The id of each `kind text`. Values are not ordered again, since a recursion adds few at a time."""
        self._facts, self._may_reorder = self.facts, False
        return self.vocabulary.values.encode(values["kind"], values["text"], add=True)

    @cached_property
    def unknown_values(self) -> Ints:
        """The ids of the unknown values that the graph stores."""
        return self.graph.values.unknown_ids()

    def arc(self, predicate: Predicate) -> int:
        """The forward arc of a predicate. A wildcard's facts are listed when it is first named."""
        is_new = predicate not in self.vocabulary
        arc = self.vocabulary.arc(predicate)
        if is_new and predicate in (ANY_EDGE, ANY_NODE):
            self.mirror([arc])
            if predicate == ANY_NODE:
                self.add(rows_of(arc, np.arange(len(self.graph.nodes)), 0, 0))
            else:
                for relation in self.vocabulary.arcs_of(EDGE):
                    edges = self.rows(relation)
                    edges[:, ARC] = arc
                    self.add(edges)
        elif is_new and predicate == STORED_UNKNOWN:
            self.add(rows_of(arc, 0, self.unknown_values, 0))
        return arc

    def list_classes(self, of_every_node: bool = False) -> int:
        """Bring `CLASS_NODES` up to date and return its arc. A head may make a label of any node."""
        nodes, labels = self.vocabulary.nodes, self.vocabulary.labels
        if of_every_node:
            labels.add_all(nodes.series)
        self.add(
            rows_of(arc := self.arc(CLASS_NODES), np.arange(len(labels)), nodes.add_all(labels.series), 0)
        )
        return arc

    def edge_arcs(self, relation: str) -> tuple[int, int]:
        """The arcs from a relation's edges to their ends. Its stored edges are numbered at the first call."""
        is_new = Predicate(EDGE_START, relation) not in self.vocabulary
        arcs = self.arc(Predicate(EDGE_START, relation)), self.arc(Predicate(EDGE_END, relation))
        if is_new:
            ends, properties = numbered_edges(self.graph, self.vocabulary, relation, self._edges)
            self.number_edges(relation, ends)
            self.add(properties)
        return arcs

    def number_edges(self, relation: str, ends: Ints) -> None:
        numbers, self._edges = self._edges + np.arange(len(ends)), self._edges + len(ends)
        for arc, nodes in zip(self.edge_arcs(relation), ends.T, strict=True):
            self.add(rows_of(arc, numbers, nodes, 0))

    def mirror(self, arcs: Iterable[int]) -> None:
        """From now on, let plans follow the appended facts of these arcs backwards too."""
        facts = self.facts
        for arc in arcs:
            if not facts.mirrored[arc]:
                facts.mirrored[arc] = True
                if facts.directories[arc].any():
                    self.add(_inverted(self.appended(arc)))

    def make_room(self) -> None:
        """Enlarge the arena, after a kernel found it full."""
        arena = self._facts.arena
        size = min(max(8 * len(arena.words), 32 * len(self.graph)), _COPIED_WORDS)
        if max(len(arena.words), 2 * len(self.graph)) >= _COPIED_WORDS:
            # Copying would double the peak, while pages that are never touched cost nothing.
            size = min(memory_limit() // 2 // 8, _ADDRESSABLE_WORDS)
        if size <= len(arena.words):
            raise MemoryError
        words = _aligned_words(size)
        words[: len(arena.words)] = arena.words
        # A saved arena may have any length, and tables must start on whole cache lines.
        words[0] = min(words[0], len(arena.words) >> SMALLEST_BITS << SMALLEST_BITS)
        self._facts = self._facts._replace(arena=arena._replace(words=words))

    def add(self, rows: Ints) -> Flags:
        """Add facts, and say which are new."""
        is_new = np.zeros(len(rows), np.bool_)
        done = 0
        while (done := add_facts(self.facts, rows, done, is_new)) < len(rows):
            self.make_room()
        return is_new

    def rerank(self, rows: Ints, rank: int) -> None:
        """Turn existing facts into stored ones (a rank of 0), or remove them (`ABSENT_RANK`)."""
        if not len(self.facts.removed):
            marks = np.zeros(len(self.graph.adjacency.targets) + VECTOR_BITS // 8, np.uint8)
            self._facts = self._facts._replace(removed=marks)
        rerank(self._facts, np.ascontiguousarray(rows), rank)

    def ranks(self, rows: Ints) -> Ints:
        """The rank of each (arc, source, target, ...), or `ABSENT_RANK`."""
        ranks = np.empty(len(rows), np.int32)
        ranks_of(self.facts, np.ascontiguousarray(rows), ranks)
        return ranks

    def tables(self, arc: int) -> Longs:
        """A row (arc, source, table, entries) for each source with appended facts, in no order."""
        facts = self.facts
        directories = facts.directories[arc]
        tables = np.empty(((facts.arena.words[directories[directories > 0]] >> 8).sum(), 4), np.int64)
        if len(tables):
            list_tables(facts, arc, tables)
        return tables

    def appended(self, arc: int, limit: int = ABSENT_RANK) -> Ints:
        """The appended facts of an arc below a rank, in no order."""
        return self.facts_in(self.tables(arc), limit)

    def facts_in(self, tables: Longs, limit: int = ABSENT_RANK) -> Ints:
        """The facts in these rows of `tables`, one table after another."""
        rows = np.empty((tables[:, ENTRIES].sum(), 4), np.int32)
        return rows[: list_facts(self.facts.arena.words, tables, limit, rows)] if len(rows) else rows

    def deduced_only_here(self, arc: int, other: "FactBase") -> Ints:
        """An arc's facts that are deduced here, but absent or stored in `other`, which has the same ids."""
        tables = self.tables(arc)
        rows = np.empty((tables[:, ENTRIES].sum(), 4), np.int32)
        return rows[: list_lacking(self.facts.arena.words, tables, other.facts, rows)]

    def rows(self, arc: int, limit: int = ABSENT_RANK) -> Ints:
        """The facts of an arc below a rank."""
        adjacency, removed = self.graph.adjacency, self.facts.removed
        appended = self.appended(arc, limit)
        if arc >= len(adjacency.spans):
            return appended
        rows = rows_of(arc, *adjacency.pairs(arc), 0)
        if len(removed):
            rows = where(rows, removed[adjacency.spans[arc, BEGIN] : adjacency.spans[arc, END]] == 0)
        return np.concatenate([rows, appended]) if len(appended) else rows

    def _graph_sources(self, arc: int) -> Ints:
        adjacency = self.graph.adjacency
        return adjacency.pairs(arc)[0] if arc < len(adjacency.spans) else adjacency.sources[:0]

    def sources(self, arc: int) -> Ints:
        """The ids that have, or once had, a target under an arc. Some repeat."""
        return np.concatenate([self._graph_sources(arc), self.tables(arc)[:, SOURCE]], dtype=np.int32)

    def size(self, arc: int) -> int:
        """An upper bound on `count`, which includes removed facts."""
        return len(self._graph_sources(arc)) + int(self.tables(arc & ~1)[:, ENTRIES].sum())

    def count(self, arc: int) -> int:
        return len(self.rows(arc)) if len(self.facts.removed) else self.size(arc)

    def degree(self, arc: int, source: int) -> int:
        """How many targets a source has in the graph."""
        sources = self._graph_sources(arc)
        return int(np.diff(np.searchsorted(sources, np.array([source, source + 1], np.int32)))[0])

    def fanout(self, arc: int) -> float:
        """The mean degree of an arc's sources, weighted by degree, since joins meet hubs most often."""
        if arc not in self._fanouts:
            sources = self._graph_sources(arc)
            degrees = np.diff(np.flatnonzero(run_starts(sources)), append=len(sources))
            if not len(degrees):
                degrees = self.tables(arc)[:, ENTRIES]
            self._fanouts[arc] = float(degrees @ degrees / degrees.sum()) if len(degrees) else _TYPICAL_FANOUT
        return self._fanouts[arc]
