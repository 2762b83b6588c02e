"""One optimiser, one logistic regression and one sigmoid."""
