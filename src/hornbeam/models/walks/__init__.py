"""Finding relation paths, and gathering what they say about the answers to a question."""
