"""Graphs from tables with keys: databases, mappings, and the search for keys."""
