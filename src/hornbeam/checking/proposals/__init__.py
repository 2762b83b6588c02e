"""Proposing constraints: what nearly always holds in a graph."""
