"""Accepted decisions, written back: as a repaired graph, or as a patch to its source."""
