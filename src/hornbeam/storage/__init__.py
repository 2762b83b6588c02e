"""The fact base: a graph that can gain and lose facts."""
