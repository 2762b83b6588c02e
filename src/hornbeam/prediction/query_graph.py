"""A graph as a model sees it, and the facts that training and evaluation ask about."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT
from hornbeam.graph.properties import first_property
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET, among, distinct_facts, forwards, where
from hornbeam.graph.twins import find_twins
from hornbeam.graph.vocabulary import Predicate
from hornbeam.graph.walk_index import WalkIndex, build_index
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import counts_in, pair_keys

NOBODY = -1
"""In place of a node: no answer is hidden."""


Twin = tuple[str, int, str, int]
"""An arc and its leading arc, each as a relation and 1 if it is the inverse."""


def named_twins(graph: Graph) -> list[Twin]:
    names, leading = graph.relations, find_twins(graph)[: 2 * first_property(graph.relations)].tolist()
    return [(names[a >> 1], a & 1, names[b >> 1], b & 1) for a, b in enumerate(leading) if a != b]


class QueryGraph:
    """A graph, with the further nodes and relations that questions name. Those have no edges."""

    def __init__(
        self,
        graph: Graph,
        triples: pl.DataFrame = NO_FACTS,
        relations: Iterable[str] = (),
        twins: Sequence[Twin] = (),
    ) -> None:
        self.graph, self.vocabulary = graph, graph.vocabulary.copy()
        self.nodes = self.vocabulary.nodes
        self.nodes.add_all(_ends(triples))
        for name in sorted({*relations, *triples["relation"]}):
            self.vocabulary.arc(Predicate(EDGE, name))
        self.twins = twins
        self.leading = np.arange(2 * len(self.vocabulary.predicates), dtype=np.int32)
        """For each arc, the leading one of its twins."""
        for relation, side, leader, leaders_side in twins:
            self.leading[self.arc(relation) + side] = self.arc(leader) + leaders_side
        self.own_nodes, self.own_arcs = first_property(graph.nodes), 2 * first_property(graph.relations)

    def arc(self, relation: str) -> int:
        return self.vocabulary.arc(Predicate(EDGE, relation), add=False)

    def has_names(self, triples: pl.DataFrame) -> bool:
        return ABSENT not in [*self.nodes.encode(_ends(triples)), *map(self.arc, set(triples["relation"]))]

    @cached_property
    def index(self) -> WalkIndex:
        return build_index(self.graph, len(self.nodes), self.leading)

    def facts(self, arc: int) -> Ints:
        """The graph's rows of source and answer for an arc, sorted."""
        if arc >= self.graph.type_arc:
            return np.zeros((0, 2), np.int32)
        return rows_of(*self.graph.adjacency.pairs(arc))

    def possible_answers(self, arc: int) -> Flags:
        """An edge leads to no property node, and a property relation only to those that it has."""
        possible = np.ones(len(self.nodes), np.bool_)
        possible[self.own_nodes : len(self.graph.nodes)] = False
        if self.own_arcs <= arc < self.graph.type_arc and not arc & 1:
            possible[:] = False
            possible[self.graph.adjacency.pairs(arc)[1]] = True
        return possible

    def asked_arc(self, arc: int) -> int:
        """A relation is asked from the end with more distinct nodes, where a question has fewer answers."""
        return arc + int(arc < self.own_arcs and self.source_counts[arc + 1] > self.source_counts[arc])

    @cached_property
    def sizes(self) -> Longs:
        return self.graph.adjacency.sizes[: self.graph.type_arc]

    @cached_property
    def source_counts(self) -> Longs:
        """For each arc, the number of distinct nodes that it leads from."""
        sources = map(self.graph.adjacency.distinct_sources, range(self.graph.type_arc))
        return np.array(list(map(len, sources)), np.int64)

    def answer_counts(self, arc: int, sources: Ints) -> Longs:
        return counts_in(
            self.graph.adjacency.pairs(arc)[0] if arc < self.graph.type_arc else sources[:0], sources
        )

    @cached_property
    def _links(self) -> Longs:
        adjacency, edges = self.index.adjacency, self.index.edges
        return np.sort(pair_keys(adjacency.sources[edges], adjacency.targets[edges]))

    def link_counts(self, facts: Ints) -> Longs:
        """How many edges join the ends of each fact. Twins count once."""
        return counts_in(self._links, pair_keys(facts[:, SOURCE], facts[:, TARGET]))

    def answers(self, arc: int, source: int) -> Ints:
        if arc >= self.graph.type_arc:
            return np.zeros(0, np.int32)
        sources, targets = self.graph.adjacency.pairs(arc)
        low, high = sources.searchsorted(np.array([source, source + 1], np.int32))
        return targets[low:high]

    def asking(self, arc: int, facts: Ints) -> Ints:
        """The batch that asks for these facts' answers, hiding each one that the graph has."""
        return rows_of(facts[:, 0], np.where(self.graph.has(rows_of(arc, *facts.T)), facts[:, 1], NOBODY))

    def encode(self, triples: pl.DataFrame) -> "FactSet":
        """Triples with a name that is unknown here are left out."""
        rows = self.vocabulary.encode(triples)
        return FactSet(where(rows, rows.min(axis=1) >= 0))


class FactSet:
    """Some distinct facts beside the graph's own, such as the held-out ones."""

    def __init__(self, rows: Ints) -> None:
        self.rows = distinct_facts(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, arc: int) -> Ints:
        """The rows of source and answer for an arc."""
        low, high = self.rows[:, ARC].searchsorted([arc & ~1, arc | 1])
        return np.ascontiguousarray(oriented(self.rows[low:high, SOURCE:RANK], arc))

    @property
    def arcs(self) -> list[int]:
        return [arc + side for arc in np.unique(self.rows[:, ARC]).tolist() for side in (0, 1)]

    def has(self, arc: int, pairs: Ints) -> Flags:
        """Whether each row of source and answer is one of these facts."""
        return among(forwards(rows_of(arc, *pairs.T)), self.rows)

    def sample(self, most: int, random: np.random.Generator) -> "FactSet":
        return self if len(self) <= most else FactSet(random.permutation(self.rows)[:most])


def oriented(pairs: Ints, arc: int) -> Ints:
    """Rows of subject and object as rows of source and answer, or the other way round."""
    return pairs[:, ::-1] if arc & 1 else pairs


def open_questions(sources: Ints) -> Ints:
    """The batch that asks about these sources and hides nothing."""
    return rows_of(sources, NOBODY)


def batches(rows: int, nodes: int) -> Iterator[slice]:
    """Cut questions into batches whose scores fit in a few megabytes, and that end soon after Ctrl-C."""
    size = max(1, min(64, 2**21 // max(nodes, 1)))
    return (slice(begin, begin + size) for begin in range(0, rows, size))


def _ends(triples: pl.DataFrame) -> pl.Series:
    return pl.concat([triples["subject"], triples["object"]]).drop_nulls()
