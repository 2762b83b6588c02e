"""Finding the facts that a graph is missing."""
