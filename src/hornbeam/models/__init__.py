"""Models that rank the answers to a question: weighted rules, logical neural networks and embeddings."""
