"""Embeddings: trained with PyTorch or imported, and applied without it."""
