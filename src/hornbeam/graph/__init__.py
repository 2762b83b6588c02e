"""The graph: names at the edge, and sorted int32 arrays inside."""
