"""The HTML page, and the summary of a graph."""
