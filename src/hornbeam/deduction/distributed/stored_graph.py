"""The stored facts of a cluster's chase as one graph on the client, for a store or a difference."""

from collections.abc import Callable
from functools import cache

import polars as pl

from hornbeam.deduction.updates.batches import batch_of_edges
from hornbeam.graph.columns import FACT_COLUMNS, NODE, fact_rows
from hornbeam.graph.edge_properties import with_edge_properties
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import respelled, split_spellings

Change = tuple[pl.DataFrame, pl.DataFrame]
"""The facts to add and to remove, as they were written."""


class StoredGraph:
    """It comes from the input, since workers keep no edge properties and few spellings.

    Nothing is read or changed until `current` is called, so a job that never asks never holds a folder.
    """

    def __init__(self, read: Callable[[], Graph]) -> None:
        self._read = cache(read)
        self.pending: list[Change] = []

    def current(self) -> Graph:
        graph = self._read()
        for add, remove in self.pending:
            graph = updated(graph, add, remove)
        self._read, self.pending = cache(lambda: graph), []
        return graph


def updated(graph: Graph, add: pl.DataFrame, remove: pl.DataFrame) -> Graph:
    """A removal takes a value in every spelling, and a fact in both tables stays."""
    add, remove, properties = batch_of_edges(graph.edge_properties, add, remove)
    kept = _canonical_facts(graph).join(split_spellings(remove)[0], FACT_COLUMNS, "anti")
    facts = pl.concat([respelled(kept, graph.notation.spellings), add])
    return Graph.from_facts(with_edge_properties(facts, properties), graph.notation)


def written_facts(graph: Graph) -> pl.DataFrame:
    """A graph's facts and listed nodes, in no order."""
    facts = respelled(_canonical_facts(graph), graph.notation.spellings)
    return with_edge_properties(facts, graph.edge_properties)


def _canonical_facts(graph: Graph) -> pl.DataFrame:
    rows = graph.rows(range(0, len(graph.adjacency.spans), 2))
    listed = fact_rows(graph.nodes.decode(graph.listed_nodes), "", "", NODE)
    return pl.concat([graph.vocabulary.decode(rows), listed])
