"""The columns of an answer's standing among the new answers to its question."""

STANDING_COLUMNS = 6
SCORE, TOTAL, RIVAL_SCORE, RIVAL, ABOVE, PRIOR = range(STANDING_COLUMNS)
"""Its logit, the log of the sum of their exponentials, the best other one's logit and node, how many that
rules reach score higher, and its prior."""
