"""What is wrong in a graph: proposed constraints, their violations, and blame."""
