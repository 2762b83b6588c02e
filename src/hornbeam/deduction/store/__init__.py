"""A deduction on disk."""
