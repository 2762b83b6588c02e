"""The graph: names at the edge, and sorted int32 arrays inside."""

from hornbeam.graph.columns import (
    EDGE,
    FACT_COLUMNS,
    LABEL,
    LABEL_RELATION,
    NO_FACTS,
    NODE,
    TRIPLE,
    fact_rows,
)
from hornbeam.graph.graph import Graph

__all__ = [
    "EDGE",
    "FACT_COLUMNS",
    "LABEL",
    "LABEL_RELATION",
    "NODE",
    "NO_FACTS",
    "TRIPLE",
    "Graph",
    "fact_rows",
]
