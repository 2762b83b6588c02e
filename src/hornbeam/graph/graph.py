"""The graph that every method works on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import Adjacency, build_adjacency
from hornbeam.graph.columns import (
    FACT_COLUMNS,
    NO_EDGE_PROPERTIES,
    NO_FACTS,
    NODE,
    PROPERTIES,
    TRIPLE,
    concat_facts,
    fact_rows,
    with_kinds,
)
from hornbeam.graph.edge_properties import edge_properties_in, with_edge_properties
from hornbeam.graph.names import Names
from hornbeam.graph.notation import Notation, respelled, split_spellings
from hornbeam.graph.numbering import number_facts
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, among, where
from hornbeam.graph.value_table import ValueTable
from hornbeam.graph.vocabulary import Vocabulary, predicates_of
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.messages import counted


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Nodes with labels and attributes, and directed edges between them. Make one with `hornbeam.read`.

    A graph never changes. All its facts are pairs in one `adjacency`, whose predicates are the relations
    (node to node), then one for labels (node to label), then the attributes (node to value).
    """

    nodes: Names
    relations: Names
    labels: Names
    attributes: Names
    values: ValueTable
    adjacency: Adjacency
    listed_nodes: Ints
    """The nodes that a `node` row names: they exist whether or not a fact does."""
    notation: Notation = field(default_factory=Notation)
    edge_properties: pl.DataFrame = field(default_factory=lambda: NO_EDGE_PROPERTIES)
    """`subject relation object properties`, sorted. Parallel edges have a row each, and one pair of ids."""

    @classmethod
    def from_facts(cls, facts: pl.DataFrame, notation: Notation | None = None) -> Self:
        """Index a table with the text columns `subject relation object kind`. A repeated row counts once.

        The rows are trusted: names are clean, and values are spelled as `Value` spells them. Categorical
        columns are the quickest. `notation` comes from the reader. A column `properties` has canonical texts.
        """
        properties = edge_properties_in(facts)
        facts, spellings = split_spellings(facts.drop(PROPERTIES, strict=False))
        numbered, notation = number_facts(facts), replace(notation or Notation(), spellings=spellings)
        return cls(
            *numbered[:5], build_adjacency(numbered.pairs), numbered.listed_nodes, notation, properties
        )

    @property
    def type_arc(self) -> int:
        """The arc from a node to its labels. Every lower arc belongs to a relation."""
        return 2 * len(self.relations)

    def attribute_arc(self, attribute: int) -> int:
        """The arc from a node to its values of an attribute."""
        return self.type_arc + 2 + 2 * attribute

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.sizes[: self.type_arc : 2].sum())

    @property
    def label_count(self) -> int:
        return int(self.adjacency.sizes[self.type_arc])

    @property
    def value_count(self) -> int:
        return int(self.adjacency.sizes[self.type_arc + 2 :: 2].sum())

    def __len__(self) -> int:
        """The number of facts: edges, labels and attribute values."""
        return len(self.adjacency.sources) // 2

    def __repr__(self) -> str:
        parts = {"node": len(self.nodes), "edge": self.edge_count, "relation": len(self.relations)}
        parts |= {"label": self.label_count, "attribute value": self.value_count}
        return f"<Graph: {', '.join(counted(number, noun) for noun, number in parts.items())}>"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        predicates = predicates_of(self.relations, self.attributes)
        return Vocabulary(self.nodes, self.labels, self.values, predicates)

    def with_prefixes(self, prefixes: Mapping[str, str]) -> Self:
        """The graph with more prefixes. Its own come first."""
        every = {**prefixes, **self.notation.prefixes}
        return replace(self, notation=replace(self.notation, prefixes=every)) if prefixes else self

    def rows(self, arcs: Iterable[int]) -> Ints:
        """The facts of these arcs, one arc after another, each sorted."""
        parts = (rows_of(arc, *self.adjacency.pairs(arc)) for arc in arcs)
        return np.concatenate([NO_ROWS[:, :RANK], *parts])

    def edges(self) -> Ints:
        return self.rows(range(0, self.type_arc, 2))

    def has(self, rows: Ints) -> Flags:
        """Whether the graph stores each fact. Ids beyond its own have no facts."""
        from hornbeam.graph.lookup import find_facts

        found = np.zeros(len(rows), np.bool_)
        if len(rows):
            find_facts(self.adjacency, np.ascontiguousarray(rows), found)
        return found

    def edited(self, add: Ints = NO_ROWS, remove: Ints = NO_ROWS) -> Self:
        """The graph less some facts, and then with others. Every id stays, so rows of the two compare."""
        facts = self.rows(arcs := range(0, len(self.adjacency.spans), 2))
        facts = np.concatenate([where(facts, ~among(facts, remove)), add[:, :RANK]])
        facts = facts[np.argsort(facts[:, ARC], kind="stable")]
        parts = np.split(facts, np.searchsorted(facts[:, ARC], arcs[1:]))
        adjacency = build_adjacency([(part[:, SOURCE], part[:, TARGET]) for part in parts])
        properties = self.edge_properties
        if len(properties) and len(remove):
            properties = properties.filter(~among(self._edges_with_properties, remove))
        return replace(self, adjacency=adjacency, edge_properties=properties)

    @cached_property
    def _edges_with_properties(self) -> Ints:
        return self.vocabulary.encode(self.edge_properties[TRIPLE])

    def changed(self, add: pl.DataFrame, remove: pl.DataFrame = NO_FACTS) -> Self:
        """The graph after adding some facts and then removing others. Triples are edges. Ids may change.

        A removal with `properties` takes that one edge, and one without takes all its parallel edges.
        """
        if add.is_empty() and remove.is_empty():
            return self
        added, removed = (
            with_kinds(facts).select(*FACT_COLUMNS, pl.col(f"^{PROPERTIES}$")) for facts in (add, remove)
        )
        facts = concat_facts([self.to_frame(), added])
        if PROPERTIES in removed.columns:
            if PROPERTIES in facts.columns:
                facts = facts.join(removed, removed.columns, "anti")
            removed = removed.filter(pl.col(PROPERTIES).is_null())
        return self.from_facts(facts.join(removed, FACT_COLUMNS, "anti"), self.notation)

    def to_frame(self) -> pl.DataFrame:
        """The facts table, `subject relation object kind`, sorted. Reading it gives this graph again.

        If some edge has properties, they are a fifth column, and each parallel edge has a row.
        """
        edges, others = self.edges(), self.rows(range(self.type_arc, len(self.adjacency.spans), 2))
        is_bare = np.ones(len(self.nodes), np.bool_)
        for used in (edges[:, SOURCE], edges[:, TARGET], others[:, SOURCE]):
            is_bare[used] = False
        parts = [
            # In the order of their ids, names are several times quicker to sort.
            self.vocabulary.decode(edges[np.argsort(edges[:, SOURCE], kind="stable")]),
            respelled(self.vocabulary.decode(others), self.notation.spellings),
            fact_rows(self.nodes.decode(np.flatnonzero(is_bare)), "", "", NODE),
        ]
        return with_edge_properties(pl.concat(parts).sort(FACT_COLUMNS), self.edge_properties)
