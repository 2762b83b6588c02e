"""Provenance: proofs, nearest misses and conflicts."""
