"""Working out formulas on columns of values."""
