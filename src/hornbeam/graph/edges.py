"""Edges as rows of (forward arc, subject, object), and graphs with some of them hidden or added."""

from dataclasses import replace

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import build_adjacency
from hornbeam.graph.columns import EDGE, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT
from hornbeam.runtime.arrays import Flags, Ints, rows_of


def edge_rows(graph: Graph) -> Ints:
    subjects, relations, objects = graph.edges()
    return rows_of(2 * relations, subjects, objects)


def encode_edges(graph: Graph, triples: pl.DataFrame) -> Ints:
    """A row for each triple. A name that the graph lacks gets a negative id."""
    subjects, objects = (graph.nodes.encode(triples[end]) for end in ("subject", "object"))
    return rows_of(2 * graph.relations.encode(triples["relation"]), subjects, objects)


def positions_in(rows: Ints, others: Ints) -> Ints:
    """Where each row's edge is among the others, which are distinct, or `ABSENT`."""
    left, right = (pl.DataFrame(edges[:, :3], TRIPLE, orient="row") for edges in (rows, others))
    found = left.join(right.with_row_index(), TRIPLE, "left", maintain_order="left")["index"]
    return found.cast(pl.Int32).fill_null(ABSENT).to_numpy()


def among(rows: Ints, others: Ints) -> Flags:
    return positions_in(rows, others) >= 0


def without_edges(graph: Graph, hidden: Ints) -> Graph:
    """The graph less these edges. Every id stays, so rows of the two graphs compare."""
    edges = edge_rows(graph)
    kept = edges[~among(edges, hidden)]
    parts = np.split(kept, np.searchsorted(kept[:, 0], np.arange(2, graph.type_arc, 2)))
    others = map(graph.adjacency.pairs, range(graph.type_arc, len(graph.adjacency.sizes), 2))
    pairs = [(part[:, 1], part[:, 2]) for part in parts[: len(graph.relations)]]
    return replace(graph, adjacency=build_adjacency([*pairs, *others]))


def with_edges(graph: Graph, triples: pl.DataFrame) -> Graph:
    """The graph with these triples as edges. Their names may be new, so ids may change."""
    if triples.is_empty():
        return graph
    added = triples.select(*TRIPLE, kind=pl.lit(EDGE))
    return Graph.from_facts(pl.concat([graph.to_frame(), added]))
