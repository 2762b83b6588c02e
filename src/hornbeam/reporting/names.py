"""The names that a reader sees."""

import re

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.graph.values import TEXT, UNKNOWN

_NAMING_ATTRIBUTES = ("name", "http://www.w3.org/2000/01/rdf-schema#label", "rdfs:label")
_IRI_END = re.compile(r"https?://\S+[/#]([^/#\s]+)")


def shown_names(graph: Graph, nodes: list[str]) -> list[str]:
    """Each node's `name` or `rdfs:label`, plain or English if there is a choice; else its `short_name`."""
    shown = dict(enumerate(map(short_name, nodes)))
    ids = graph.nodes.encode(pl.Series(nodes, dtype=pl.String))
    wanted = pl.DataFrame({"node": ids}).with_row_index("position")
    for attribute in reversed([name for name in _NAMING_ATTRIBUTES if name in graph.attributes]):
        owners, values = graph.adjacency.pairs(graph.attribute_arc(graph.attributes.find(attribute)))
        is_wanted = np.isin(owners, ids)
        found = (
            graph.values.decode(values[is_wanted]).with_columns(node=owners[is_wanted]).join(wanted, "node")
        )
        kind = pl.col("kind")
        found = found.filter(kind != UNKNOWN, pl.col("text").str.strip_chars() != "")
        best_last = found.sort(kind == TEXT, kind.str.starts_with(f"{TEXT}@en"), "text")
        shown.update(best_last["position", "text"].rows())
    return list(shown.values())


def short_name(name: str) -> str:
    """The last part of an IRI, or any other name whole."""
    found = _IRI_END.fullmatch(name)
    return found[1] if found else name
