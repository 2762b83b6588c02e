"""The ids of everything that a graph and its rules name, and conversion between facts tables and rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, NO_FACTS, NODE, fact_rows
from hornbeam.graph.names import ABSENT, Names
from hornbeam.graph.rows import ARC, NO_ROWS, SOURCE, TARGET
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import Flags, Ints, rows_of

ATTRIBUTE = "attribute"
ANY_EDGE_KIND, ANY_NODE_KIND, PREDICTED = "any edge", "any node", "predicted"


class Predicate(NamedTuple):
    """A set of pairs of ids. `deduction.program.predicates` has the kinds that only deduction uses."""

    kind: str
    name: str = ""
    predictor: str = ""
    about: tuple[int, ...] = ()
    """For an auxiliary predicate, the arcs that it refers to."""


TYPES = Predicate(LABEL)
"""(node, label)."""
LISTED = Predicate(NODE)
"""(node, 0) for each node that a `node` row names."""
ANY_EDGE = Predicate(ANY_EDGE_KIND)
"""(node, node) for an edge of any relation."""
ANY_NODE = Predicate(ANY_NODE_KIND)
"""(node, 0) for every node."""


def predicates_of(relations: Iterable[str], attributes: Iterable[str]) -> list[Predicate]:
    """A graph's own predicates, in the order of their arcs."""
    edges = (Predicate(EDGE, name) for name in relations)
    return [*edges, TYPES, *(Predicate(ATTRIBUTE, name) for name in attributes)]


class Vocabulary:
    """Ids never change. Rules, updates and questions append their own names to a `copy` of a graph's."""

    def __init__(self, nodes: Names, labels: Names, values: ValueTable, predicates: list[Predicate]) -> None:
        self.nodes, self.labels, self.values, self.predicates = nodes, labels, values, predicates
        self._arcs = {predicate: 2 * number for number, predicate in enumerate(predicates)}

    def copy(self) -> "Vocabulary":
        return Vocabulary(self.nodes.copy(), self.labels.copy(), self.values.copy(), list(self.predicates))

    def __contains__(self, predicate: Predicate) -> bool:
        return predicate in self._arcs

    def arc(self, predicate: Predicate, add: bool = True) -> int:
        """The forward arc of a predicate. A new one is appended, or without `add` gives `ABSENT`."""
        if add and predicate not in self._arcs:
            self._arcs[predicate] = 2 * len(self.predicates)
            self.predicates.append(predicate)
        return self._arcs.get(predicate, ABSENT)

    def predicate(self, arc: int) -> Predicate:
        return self.predicates[arc >> 1]

    def sizes(self) -> list[int]:
        return [len(self.predicates), len(self.nodes), len(self.labels), len(self.values)]

    def arcs_of(self, *kinds: str) -> list[int]:
        return [arc for predicate, arc in self._arcs.items() if predicate.kind in kinds]

    def are_of(self, rows: Ints, *kinds: str) -> Flags:
        """Whether each fact's predicate has one of these kinds."""
        return np.array([predicate.kind in kinds for predicate in self.predicates]).take(rows[:, ARC] >> 1)

    def relation_names(self) -> pl.Series:
        """The `relation` cell of each predicate."""
        return pl.Series([LABEL_RELATION if p.kind == LABEL else p.name for p in self.predicates])

    def encode(self, facts: pl.DataFrame, add: bool = False) -> Ints:
        """A row of rank 0 for each row of a facts table, or of triples, which are edges.

        A new name is appended, or without `add` gives `ABSENT`.
        """
        nodes, values = names_in(facts)
        value_ids = NO_ROWS[:, TARGET]
        if len(values):
            value_ids = self.values.encode(values["kind"], values["object"], add)
        node_ids = self.nodes.add_all(nodes) if add else self.nodes.encode(nodes)
        return self.rows_with(facts, node_ids, value_ids, add)

    def rows_with(self, facts: pl.DataFrame, nodes: Ints, values: Ints, add: bool) -> Ints:
        """`encode`, given the ids of what `names_in` lists. On a cluster, the workers hold those ids."""
        if _are_edges(facts):
            return rows_of(self._arcs_named(EDGE, facts["relation"], add), *nodes.reshape(2, -1), 0)
        rows = rows_of(0, nodes[: len(facts)], 0, 0)
        is_edge, is_label, is_node = ((facts["kind"] == kind).to_numpy() for kind in (EDGE, LABEL, NODE))
        labels = (self.labels.add_all if add else self.labels.encode)(facts["object"].filter(is_label))
        for kind, chosen, targets in (
            (EDGE, is_edge, nodes[len(facts) :]),
            (ATTRIBUTE, ~(is_edge | is_label | is_node), values),
        ):
            rows[chosen, ARC] = self._arcs_named(kind, facts["relation"].filter(chosen), add)
            rows[chosen, TARGET] = targets
        rows[is_label, ARC], rows[is_label, TARGET] = self.arc(TYPES), labels
        rows[is_node, ARC] = self.arc(LISTED, add=False)
        return rows

    def _arcs_named(self, kind: str, relations: pl.Series, add: bool) -> Ints:
        is_uniform = len(relations) == 0 or (relations == relations[0]).all()
        names = relations[:1] if is_uniform else relations.unique().sort()
        arcs = np.array([self.arc(Predicate(kind, name), add) for name in names], np.int32)
        if is_uniform:
            return arcs.repeat(len(relations))
        return arcs.take(relations.cast(pl.Enum(names)).to_physical().to_numpy())

    def decode(self, rows: Ints) -> pl.DataFrame:
        """Facts under forward arcs as a facts table, in their order."""
        nodes, values = self.ids_in(rows)
        decoded = self.values.decode(values) if len(values) else None
        return self.table_with(rows, self.nodes.decode(nodes), decoded)

    def ids_in(self, rows: Ints) -> tuple[Ints, Ints]:
        """The nodes and the values that `table_with` needs by name."""
        objects, values = (np.extract(self.are_of(rows, kind), rows[:, TARGET]) for kind in (EDGE, ATTRIBUTE))
        return np.concatenate([rows[:, SOURCE], objects]), values

    def table_with(self, rows: Ints, nodes: pl.Series, values: pl.DataFrame | None) -> pl.DataFrame:
        """`decode`, given the names of what `ids_in` lists."""
        subjects, objects = nodes[: len(rows)], nodes[len(rows) :]
        relations = self.relation_names()[rows[:, ARC] >> 1]
        if len(objects) == len(rows):
            return fact_rows(subjects, relations, objects, EDGE)
        is_edge, is_label, is_value = (self.are_of(rows, kind) for kind in (EDGE, LABEL, ATTRIBUTE))
        parts = {EDGE: objects, LABEL: self.labels.decode(rows[is_label, TARGET]), NODE: pl.Series([""])}
        ends = [part.to_frame("text").select(kind=pl.lit(kind), text="text") for kind, part in parts.items()]
        # A fact's place in `ends`, where one row serves all bare nodes.
        places = np.full(len(rows), len(objects) + len(parts[LABEL]))
        for chosen, first in ((is_edge, 0), (is_label, len(objects)), (is_value, places[0] + 1)):
            places[chosen] = first + np.arange(chosen.sum())
        kinds, texts = pl.concat(ends if values is None else [*ends, values])[places]
        return fact_rows(subjects, relations, texts, kinds)


def names_in(facts: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """A table's nodes, subjects first, and its rows of values."""
    if _are_edges(facts):
        return pl.concat([facts["subject"], facts["object"]]), NO_FACTS
    nodes = pl.concat([facts["subject"], facts.filter(kind=EDGE)["object"]])
    return nodes, facts.remove(pl.col("kind").is_in([EDGE, LABEL, NODE]))


def _are_edges(facts: pl.DataFrame) -> bool:
    return "kind" not in facts.columns or (facts["kind"] == EDGE).all()
