"""Reading and writing rules."""
