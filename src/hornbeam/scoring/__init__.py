"""Measuring rules and applying them."""
