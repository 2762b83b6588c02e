"""The predicates and ids that a fact base holds for matching, beside a graph's own."""

import numpy as np

from hornbeam.graph.columns import EDGE, PROPERTIES, TRIPLE
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import ABSENT, Names
from hornbeam.graph.rows import NO_ROWS, RANK, SOURCE, among, where
from hornbeam.graph.vocabulary import Predicate, Vocabulary
from hornbeam.runtime.arrays import Ints, rows_of

FIRST_TOKEN = 2**30
"""Ids from here on are tokens, which stand for the values that heads leave unknown."""
STORED_UNKNOWN = Predicate("stored unknown")
"""(0, value) for each unknown value that the graph stores."""

MERGED_INTO = Predicate("merged into")
"""(node, node that has been the first name of its group), and (node, itself) for a node that a rule names."""
ALIASES = Predicate("aliases")
"""(node, 0) for each merged node that is not the first name of its group."""

CLASS_NODES = Predicate("class nodes")
"""(label, the node of the same name), for `rdf:type(?x, ?c)`."""

LOCAL_LABEL, LOCAL_EDGE = "local label", "local edge"
"""(node, 0) and (node, node) for a local `name`."""

TRIPLES = "triples"
"""(node, node) for the edges, labels and values of the RDF predicate `name`. A literal is a node here."""
TRIPLE_ARCS, TRIPLE_NAMES = Predicate("triple arcs"), Predicate("triple names")
"""(node, arc of `TRIPLES` that it has) and (that arc, the node of its name), for `triple(?x, ?p, ?y)`."""

EDGE_START, EDGE_END, EDGE_PROPERTY = "edge start", "edge end", "edge property"
"""(edge, node) for the relation `name`, and (edge, value). Edges are numbered apart from nodes."""


def numbered_edges(graph: Graph, vocabulary: Vocabulary, relation: str, first: int) -> tuple[Ints, Ints]:
    """The ends of a relation's stored edges, and their properties as facts. Parallel edges stay apart."""
    described = graph.edge_properties.filter(relation=relation)
    edges, stored = graph.vocabulary.encode(described[TRIPLE]), NO_ROWS
    if (arc := graph.vocabulary.arc(Predicate(EDGE, relation), add=False)) != ABSENT:
        stored = graph.rows([arc])
    ends = np.concatenate([edges[:, SOURCE:RANK], where(stored, ~among(stored, edges))[:, SOURCE:RANK]])
    values = unpacked(described[PROPERTIES])
    names, (numbers,) = Names.numbered(values["name"])
    arcs = np.array([vocabulary.arc(Predicate(EDGE_PROPERTY, name)) for name in names], np.int32)
    ids = vocabulary.values.encode(values["kind"], values["text"], add=True)
    return ends, rows_of(arcs[numbers], first + values["row"].to_numpy(), ids, 0)
