"""The chase on a team of workers, each with one fragment of the graph.

Ids are the same on every worker, and each worker owns one range of the nodes in the order of their names.
A fact lies with the owner of its source. A partial match travels to the owner of the facts it needs next.
"""
