"""A graph as a model sees it, and the facts that training and evaluation ask about."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from hornbeam.graph import TRIPLE, Graph
from hornbeam.graph.names import ABSENT, Names
from hornbeam.learning.walks.layout import NOBODY, Index
from hornbeam.learning.walks.memory import build_index
from hornbeam.rules.syntax import Edge, Term
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import are_among, pair_keys


class Scene:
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
    def index(self) -> Index:
        return build_index(self.graph, len(self.nodes))

    @cached_property
    def has_loops(self) -> Flags:
        """For each relation, whether it joins any node to itself."""
        subjects, relations, objects = self.graph.edges()
        return np.bincount(relations[subjects == objects], minlength=len(self.relations)) > 0

    def facts(self, label: int) -> Ints:
        """The graph's rows of source and answer for a directed label, sorted."""
        if label >= self.graph.type_label:
            return np.zeros((0, 2), np.int32)
        return rows_of(*self.graph.adjacency.pairs(label))

    def answers(self, label: int, source: int) -> Ints:
        if label >= self.graph.type_label:
            return np.zeros(0, np.int32)
        sources, targets = self.graph.adjacency.pairs(label)
        low, high = sources.searchsorted(np.array([source, source + 1], np.int32))
        return targets[low:high]

    def asking(self, label: int, facts: Ints) -> Ints:
        """The batch that asks for these facts' answers, hiding each one that the graph has."""
        return rows_of(facts[:, 0], np.where(among(facts, self.facts(label)), facts[:, 1], NOBODY))

    def encode(self, triples: pl.DataFrame) -> "Facts":
        """Triples by id. Those with a name that the scene lacks are left out."""
        rows = rows_of(
            self.relations.encode(triples["relation"]),
            self.nodes.encode(triples["subject"]),
            self.nodes.encode(triples["object"]),
        )
        return Facts(rows[(rows != ABSENT).all(axis=1)])

    def decode(self, rows: Ints) -> pl.DataFrame:
        """The triples of rows of relation, subject and object."""
        nodes, relations = self.nodes, self.relations
        columns = nodes.decode(rows[:, 1]), relations.decode(rows[:, 0]), nodes.decode(rows[:, 2])
        return pl.DataFrame(dict(zip(TRIPLE, columns, strict=True)))


class Facts:
    """Some distinct facts beside the graph's own, such as the held-out ones."""

    def __init__(self, rows: Ints) -> None:
        self.rows: Ints = np.unique(rows.reshape(-1, 3), axis=0)
        """Relation, subject and object, sorted."""

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, label: int) -> Ints:
        """The rows of source and answer for a directed label."""
        low, high = self.rows[:, 0].searchsorted([label >> 1, (label >> 1) + 1])
        return np.ascontiguousarray(oriented(self.rows[low:high, 1:], label))

    @property
    def labels(self) -> list[int]:
        return [2 * relation + side for relation in np.unique(self.rows[:, 0]).tolist() for side in (0, 1)]

    def known(self, scene: Scene) -> int:
        """How many of them the graph has."""
        return sum(int(among(self.of(label), scene.facts(label)).sum()) for label in self.labels[::2])

    def sample(self, most: int, random: np.random.Generator) -> "Facts":
        return self if len(self) <= most else Facts(random.permutation(self.rows)[:most])


def _ends(triples: pl.DataFrame) -> pl.Series:
    names = {*triples["subject"].to_list(), *triples["object"].to_list()} - {None}
    return pl.Series(list(names), dtype=pl.String)


def _extended(names: Names, more: Iterable[str]) -> Names:
    names = names.copy()
    for name in sorted(set(more)):
        names.add(name)
    return names


def oriented(pairs: Ints, label: int) -> Ints:
    """Rows of subject and object as rows of source and answer, or the other way round."""
    return pairs[:, ::-1] if label & 1 else pairs


def edge(relations: Names | list[str], label: int, source: Term, target: Term) -> Edge:
    """The literal for a step along a directed label."""
    return Edge(relations[label >> 1], *((target, source) if label & 1 else (source, target)))


def _keys(pairs: Ints) -> Longs:
    return pair_keys(pairs[:, 0], pairs[:, 1].astype(np.uint32))


def among(pairs: Ints, others: Ints) -> Flags:
    """Whether each pair is one of the others."""
    return are_among(np.sort(_keys(others)), _keys(pairs))


def open_questions(sources: Ints) -> Ints:
    """The batch that asks about these sources and hides nothing."""
    return rows_of(sources, NOBODY)


def batches(rows: int, nodes: int) -> Iterator[slice]:
    """Cut questions into batches whose scores fit in a few megabytes, and that end soon after Ctrl-C."""
    size = max(1, min(64, 2**21 // max(nodes, 1)))
    return (slice(begin, begin + size) for begin in range(0, rows, size))
