"""Graphs from tables, RDF and NetworkX, and back."""
