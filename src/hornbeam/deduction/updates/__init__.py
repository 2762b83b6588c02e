"""Keeping a chase current as its base facts change."""
