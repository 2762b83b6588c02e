"""Counting the matches of rules, and the confidences that follow."""
