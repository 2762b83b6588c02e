"""The graph that every method works on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import Adjacency, build_adjacency
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE, fact_rows
from hornbeam.graph.names import Names
from hornbeam.graph.notation import Notation, respelled, split_spellings
from hornbeam.graph.numbering import number_facts
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import Ints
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

    @classmethod
    def from_facts(cls, facts: pl.DataFrame, notation: Notation | None = None) -> Self:
        """Index a table with the text columns `subject relation object kind`. A repeated row counts once.

        The rows are trusted: names are clean, and values are spelled as `Value` spells them. Categorical
        columns are the quickest. `notation` is what a reader learned beyond the rows.
        """
        facts, spellings = split_spellings(facts)
        numbered, notation = number_facts(facts), replace(notation or Notation(), spellings=spellings)
        return cls(*numbered[:5], build_adjacency(numbered.pairs), numbered.listed_nodes, notation)

    @property
    def type_arc(self) -> int:
        """The directed label from a node to its labels. Every lower directed label belongs to a relation."""
        return 2 * len(self.relations)

    def attribute_arc(self, attribute: int) -> int:
        """The directed label from a node to its values of an attribute."""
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

    def edges(self) -> tuple[Ints, Ints, Ints]:
        """The subject, relation and object ids of every edge, sorted by relation, subject and object."""
        return self._triples(0, len(self.relations))

    def _triples(self, first_arc: int, predicates: int) -> tuple[Ints, Ints, Ints]:
        sizes = self.adjacency.sizes[first_arc : first_arc + 2 * predicates]
        labels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        begin = int(self.adjacency.sizes[:first_arc].sum())
        span, forward = slice(begin, begin + len(labels)), (labels & 1) == 0
        return (
            self.adjacency.sources[span][forward],
            labels[forward] >> 1,
            self.adjacency.targets[span][forward],
        )

    def to_frame(self) -> pl.DataFrame:
        """The facts table, `subject relation object kind`, sorted. Reading it gives this graph again."""
        subjects, relations, objects = self.edges()
        typed, labels = self.adjacency.pairs(self.type_arc)
        owners, attributes, value_ids = self._triples(self.attribute_arc(0), len(self.attributes))
        values = self.values.decode(value_ids)
        bare = np.ones(len(self.nodes), np.bool_)
        for used in (subjects, objects, typed, owners):
            bare[used] = False
        name = self.nodes.decode
        valued = fact_rows(name(owners), self.attributes.decode(attributes), values["text"], values["kind"])
        parts = [
            fact_rows(name(subjects), self.relations.decode(relations), name(objects), EDGE),
            fact_rows(name(typed), LABEL_RELATION, self.labels.decode(labels), LABEL),
            respelled(valued, self.notation.spellings),
            fact_rows(name(np.flatnonzero(bare)), "", "", NODE),
        ]
        return pl.concat(parts).sort(FACT_COLUMNS)
