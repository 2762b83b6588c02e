"""A graph as a model sees it, and the facts that training and evaluation ask about."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT, Names
from hornbeam.models.walks.layout import NOBODY, WalkIndex
from hornbeam.models.walks.memory import build_index
from hornbeam.rules.syntax import Edge, Term
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import keys_among, pair_keys


class QueryGraph:
    """A graph's edges, with further nodes and relations that have none. The graph's own ids stay."""

    def __init__(self, graph: Graph, nodes: Iterable[str] = (), relations: Iterable[str] = ()) -> None:
        self.graph = graph
        self.nodes, self.relations = _extended(graph.nodes, nodes), _extended(graph.relations, relations)

    @classmethod
    def naming(cls, graph: Graph, triples: pl.DataFrame, relations: Iterable[str] = ()) -> Self:
        """The scene that has every name of these triples."""
        nodes = _ends(triples)
        return cls(
            graph,
            nodes.filter(graph.nodes.encode(nodes) == ABSENT),
            [*relations, *triples["relation"].unique()],
        )

    def has(self, triples: pl.DataFrame) -> bool:
        ids = self.nodes.encode(_ends(triples)), self.relations.encode(triples["relation"])
        return ABSENT not in np.concatenate(ids)

    @cached_property
    def index(self) -> WalkIndex:
        return build_index(self.graph, len(self.nodes))

    @cached_property
    def has_loops(self) -> Flags:
        """For each relation, whether it joins any node to itself."""
        subjects, relations, objects = self.graph.edges()
        return np.bincount(relations[subjects == objects], minlength=len(self.relations)) > 0

    def facts(self, arc: int) -> Ints:
        """The graph's rows of source and answer for an arc, sorted."""
        if arc >= self.graph.type_arc:
            return np.zeros((0, 2), np.int32)
        return rows_of(*self.graph.adjacency.pairs(arc))

    def answers(self, arc: int, source: int) -> Ints:
        if arc >= self.graph.type_arc:
            return np.zeros(0, np.int32)
        sources, targets = self.graph.adjacency.pairs(arc)
        low, high = sources.searchsorted(np.array([source, source + 1], np.int32))
        return targets[low:high]

    def asking(self, arc: int, facts: Ints) -> Ints:
        """The batch that asks for these facts' answers, hiding each one that the graph has."""
        return rows_of(facts[:, 0], np.where(pairs_among(facts, self.facts(arc)), facts[:, 1], NOBODY))

    def encode(self, triples: pl.DataFrame) -> "FactSet":
        """Triples by id. Those with a name that the scene lacks are left out."""
        rows = rows_of(
            self.relations.encode(triples["relation"]),
            self.nodes.encode(triples["subject"]),
            self.nodes.encode(triples["object"]),
        )
        return FactSet(rows[(rows != ABSENT).all(axis=1)])

    def decode(self, rows: Ints) -> pl.DataFrame:
        """The triples of rows of relation, subject and object."""
        nodes, relations = self.nodes, self.relations
        columns = nodes.decode(rows[:, 1]), relations.decode(rows[:, 0]), nodes.decode(rows[:, 2])
        return pl.DataFrame(dict(zip(TRIPLE, columns, strict=True)))


class FactSet:
    """Some distinct facts beside the graph's own, such as the held-out ones."""

    def __init__(self, rows: Ints) -> None:
        self.rows: Ints = np.unique(rows.reshape(-1, 3), axis=0)
        """Relation, subject and object, sorted."""

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, arc: int) -> Ints:
        """The rows of source and answer for an arc."""
        low, high = self.rows[:, 0].searchsorted([arc >> 1, (arc >> 1) + 1])
        return np.ascontiguousarray(oriented(self.rows[low:high, 1:], arc))

    @property
    def arcs(self) -> list[int]:
        return [2 * relation + side for relation in np.unique(self.rows[:, 0]).tolist() for side in (0, 1)]

    def known(self, query_graph: QueryGraph) -> int:
        """How many of them the graph has."""
        return sum(int(pairs_among(self.of(arc), query_graph.facts(arc)).sum()) for arc in self.arcs[::2])

    def sample(self, most: int, random: np.random.Generator) -> "FactSet":
        return self if len(self) <= most else FactSet(random.permutation(self.rows)[:most])


def _ends(triples: pl.DataFrame) -> pl.Series:
    names = {*triples["subject"].to_list(), *triples["object"].to_list()} - {None}
    return pl.Series(list(names), dtype=pl.String)


def _extended(names: Names, more: Iterable[str]) -> Names:
    names = names.copy()
    for name in sorted(set(more)):
        names.add(name)
    return names


def oriented(pairs: Ints, arc: int) -> Ints:
    """Rows of subject and object as rows of source and answer, or the other way round."""
    return pairs[:, ::-1] if arc & 1 else pairs


def edge(relations: Names | list[str], arc: int, source: Term, target: Term) -> Edge:
    """The literal for a step along an arc."""
    return Edge(relations[arc >> 1], *((target, source) if arc & 1 else (source, target)))


def _keys(pairs: Ints) -> Longs:
    return pair_keys(pairs[:, 0], pairs[:, 1].astype(np.uint32))


def pairs_among(pairs: Ints, others: Ints) -> Flags:
    """Whether each pair is one of the others."""
    return keys_among(np.sort(_keys(others)), _keys(pairs))


def open_questions(sources: Ints) -> Ints:
    """The batch that asks about these sources and hides nothing."""
    return rows_of(sources, NOBODY)


def batches(rows: int, nodes: int) -> Iterator[slice]:
    """Cut questions into batches whose scores fit in a few megabytes, and that end soon after Ctrl-C."""
    size = max(1, min(64, 2**21 // max(nodes, 1)))
    return (slice(begin, begin + size) for begin in range(0, rows, size))
