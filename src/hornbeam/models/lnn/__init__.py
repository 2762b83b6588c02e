"""The logical neural networks of Sen et al. They train in PyTorch, and become weighted chains."""
