"""The default method: a softmax over chain rules, rules with constants and priors."""
