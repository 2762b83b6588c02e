"""Scoring facts, by rules or by a model: answers, suggestions and evaluation."""
