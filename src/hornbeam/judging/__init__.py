"""The one question behind `complete`, `audit` and blame: given the rest of a graph, how likely is a fact?"""
