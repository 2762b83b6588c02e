"""Sets of rules, and their files."""
