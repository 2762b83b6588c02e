"""The search for graph association rules: stems, conditions screened on a sample, then exact counts."""
