"""Validates with pySHACL or pyshifty, from files to a report: PEER REPORT SHAPES DATA..."""

import sys

peer, report, shapes, *data = sys.argv[1:]
if peer == "pyshifty":
    import shifty

    results = shifty.validate(data, shapes, graph_mode="data", infer=False)[1]
else:
    import pyshacl
    import rdflib

    rdflib.NORMALIZE_LITERALS = False
    graph = rdflib.Graph()
    for path in data:
        graph.parse(path)
    results = pyshacl.validate(graph, shacl_graph=shapes, inplace=True)[1]
results.serialize(report, "nt", encoding="utf-8")
