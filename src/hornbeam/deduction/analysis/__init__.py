"""Questions about rules themselves, whatever the graph."""
