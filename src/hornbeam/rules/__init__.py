"""The rule language: syntax tree, parser and printer."""
