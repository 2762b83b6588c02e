"""Semi-naive evaluation to the fixpoint."""
