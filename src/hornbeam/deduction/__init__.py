"""Deduction with graph association rules: the chase, proofs, checks and the analysis of rules."""
