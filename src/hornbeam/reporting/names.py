"""The names that a reader sees."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.graph.values import TEXT, UNKNOWN
from hornbeam.runtime.arrays import Ints

_NAMING_ATTRIBUTES = ("name", "http://www.w3.org/2000/01/rdf-schema#label", "rdfs:label")
_IRI_END = re.compile(r"https?://\S+[/#]([^/#\s]+)")
_FIRST, _LAST = "(?:first|given|fore)name", "(?:last|family|sur)name"
# In order of preference, without case or punctuation. Two patterns are two attributes that go together.
_CANDIDATES = [
    ("(?:full|display)?name|(?:pref)?label",),
    (_FIRST, _LAST),
    ("title",),
    (r"\w+name",),
    ("code",),
]
_MOST_LABELS = 200
"""Each label costs a pass over the nodes, so only the commonest are tried."""
_NEARLY_ALL, _MOSTLY_DISTINCT = 0.9, 0.8


def shown_names(graph: Graph, nodes: list[str]) -> list[str]:
    """Each node's `given_names`, or else its `short_name`."""
    given = given_names(graph, pl.Series(nodes, dtype=pl.String))
    return [name or short_name(node) for node, name in zip(nodes, given, strict=True)]


def given_names(graph: Graph, nodes: pl.Series) -> pl.Series:
    """Each node's name by its attributes, or null.

    The user's choice comes first, then `name` or `rdfs:label`, and then what names the nodes of its label.
    """
    ids = graph.nodes.encode(nodes.fill_null(""))
    names = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
    for attribute in (*graph.notation.shown, *_NAMING_ATTRIBUTES):
        if attribute in graph.attributes:
            names = names.fill_null(_texts(graph, attribute, ids))
    if names.has_nulls() and (candidates := list(_candidates(graph))):
        for members in _groups(graph, ids[names.is_null().to_numpy() & (ids >= 0)]):
            if attributes := next((own for own in candidates if _names_all(graph, own, members)), None):
                parts = (
                    _texts(graph, name, np.where(np.isin(ids, members), ids, -1)).alias(name)
                    for name in attributes
                )
                joined = pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
                names = names.fill_null(joined.replace("", None))
    return names


def _texts(graph: Graph, attribute: str, ids: Ints) -> pl.Series:
    """One value of each node, plain or English if there is a choice."""
    positions, values = targets_of(graph, graph.attribute_arc(graph.attributes.find(attribute)), ids)
    kind, found = pl.col("kind"), graph.values.decode(values).with_columns(position=positions)
    found = found.filter(kind != UNKNOWN, pl.col("text").str.strip_chars() != "")
    best = (
        found.sort(kind == TEXT, kind.str.starts_with(f"{TEXT}@en"), "text")
        .unique("position", keep="last")
        .sort("position")
    )
    return pl.repeat(None, len(ids), dtype=pl.String, eager=True).scatter(best["position"], best["text"])


def _candidates(graph: Graph) -> Iterator[list[str]]:
    folded = {
        name: re.sub(r"[\W_]", "", short_name(name).rpartition(":")[2].lower()) for name in graph.attributes
    }
    for patterns in _CANDIDATES:
        matching = [
            [name for name, word in folded.items() if re.fullmatch(pattern, word)] for pattern in patterns
        ]
        yield from map(list, product(*matching))


def _groups(graph: Graph, nodes: Ints) -> Iterator[Ints]:
    """All the nodes of each label that one of these has, smallest first, and then those with no label."""
    owners, labels = targets_of(graph, graph.type_arc, nodes)
    groups = (targets_of(graph, graph.type_arc + 1, label[None])[1] for label in np.unique(labels))
    yield from sorted(groups, key=len)[-_MOST_LABELS:]
    if len(np.unique(owners)) < len(nodes):
        labelled = graph.adjacency.distinct_sources(graph.type_arc)
        yield np.setdiff1d(np.arange(len(graph.nodes), dtype=np.int32), labelled)


def _names_all(graph: Graph, attributes: list[str], members: Ints) -> bool:
    """A job title or a street's name is shared by many, and so names none of them."""
    for attribute in attributes:
        owners, values = targets_of(graph, graph.attribute_arc(graph.attributes.find(attribute)), members)
        holders = len(np.unique(owners))
        is_shared = len(attributes) == 1 and len(np.unique(values)) < _MOSTLY_DISTINCT * holders
        if holders < _NEARLY_ALL * len(members) or is_shared:
            return False
    return True


def short_name(name: str) -> str:
    """The last part of an IRI, or any other name whole."""
    found = _IRI_END.fullmatch(name)
    return found[1] if found else name
