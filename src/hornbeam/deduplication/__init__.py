"""Nodes, and relations, that stand for the same thing."""
