"""The graph: names at the edge, and sorted int32 arrays inside."""

from hornbeam.graph.graph import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE, Graph, fact_rows

__all__ = ["EDGE", "FACT_COLUMNS", "LABEL", "LABEL_RELATION", "NODE", "Graph", "fact_rows"]
