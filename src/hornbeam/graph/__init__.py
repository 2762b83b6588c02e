"""The graph: names at the edge, and sorted int32 arrays inside."""

from hornbeam.graph.graph import FACT_COLUMNS, LABEL_RELATION, TRIPLE, Graph, fact_rows
from hornbeam.graph.numbering import EDGE, LABEL, NODE

__all__ = ["EDGE", "FACT_COLUMNS", "LABEL", "LABEL_RELATION", "NODE", "TRIPLE", "Graph", "fact_rows"]
