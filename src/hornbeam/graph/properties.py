"""Labels and discrete values as nodes, so that one model of edges judges every kind of fact.

A *property node* is a label or a value, and a *property relation* leads to it. Their names start with a mark
that sorts after every real name, so the graph's own nodes and relations keep their ids.
"""

from collections.abc import Container

import numpy as np
import polars as pl

from hornbeam.graph.adjacency import build_adjacency
from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, with_kinds
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.values import NUMBER, Value
from hornbeam.runtime.arrays import Flags

MARK = "\U0010ffff"
TYPE_RELATION = MARK
"""The property relation of labels. An attribute's is the mark and its name."""
_SHARED_VALUES = 0.5
_MOST_NUMBERS = 20


def property_value(node: str) -> Value:
    return Value(*node.removeprefix(MARK).split(" ", 1))


def is_property(name: object) -> bool:
    return isinstance(name, str) and name.startswith(MARK)


def is_predicted(relation: str, attributes: Container[str]) -> bool:
    """Whether a relation has all its facts, unlike an attribute that only lends some values to paths."""
    return not is_property(relation) or relation == TYPE_RELATION or relation.removeprefix(MARK) in attributes


def first_property(names: Names) -> int:
    """How many of a graph's nodes or relations are its own."""
    return len(names) - int(names.series.str.starts_with(MARK).sum())


def discrete_attributes(graph: Graph) -> list[str]:
    """Those whose values are categories: most facts share theirs, and numbers and dates take only a few."""
    found = []
    for number, name in enumerate(graph.attributes):
        values, counts = np.unique(graph.adjacency.pairs(graph.attribute_arc(number))[1], return_counts=True)
        kinds = graph.values.decode(values)["kind"]
        is_measured = ((kinds == NUMBER) | kinds.str.contains("XMLSchema#")).mean() > 0.5  # type: ignore[operator]
        is_shared = counts[counts > 1].sum() > _SHARED_VALUES * counts.sum()
        if is_shared and not (is_measured and len(values) > _MOST_NUMBERS):
            found.append(name)
    return found


def with_property_nodes(graph: Graph, attributes: Container[str], labels: bool = True) -> Graph:
    """The graph with an edge for each label, and for each value of these attributes.

    Another attribute gives edges to the same values, so that a path can pass from `country` to a `code`.
    """
    pairs = [graph.adjacency.pairs(graph.attribute_arc(n)) for n in range(len(graph.attributes))]
    is_node: Flags = np.zeros(len(graph.values), np.bool_)
    for name, (_, values) in zip(graph.attributes, pairs, strict=True):
        is_node[values] |= name in attributes
    is_node[graph.values.unknown_ids()] = False
    is_text = ~graph.values.keys.series.str.starts_with(NUMBER + " ").to_numpy()
    label_names = (f"{MARK}{LABEL} " + graph.labels.series).head(len(graph.labels) if labels else 0)
    names = pl.concat([label_names, MARK + graph.values.keys.series.filter(is_node)])
    if names.is_empty():
        return graph
    ids = len(graph.nodes) + names.rank("ordinal").to_numpy().astype(np.int32) - 1
    value_ids = np.zeros(len(graph.values), np.int32)
    value_ids[is_node] = ids[len(label_names) :]
    typed, types = graph.adjacency.pairs(graph.type_arc)
    added = {TYPE_RELATION: (typed, ids[types])} if len(label_names) else {}
    for name, (nodes, values) in zip(graph.attributes, pairs, strict=True):
        kept = is_node[values] & (is_text[values] | (name in attributes))
        if kept.any():
            added[MARK + name] = nodes[kept], value_ids[values[kept]]
    own = [graph.adjacency.pairs(arc) for arc in range(0, graph.type_arc, 2)]
    return Graph(
        Names(pl.concat([graph.nodes.series, names.sort()])),
        Names(pl.concat([graph.relations.series, pl.Series(list(added), dtype=pl.String)])),
        graph.labels,
        Names(graph.attributes.series.clear()),
        graph.values,
        build_adjacency([*own, *added.values(), (typed, types)]),
        graph.listed_nodes,
    )


def as_triples(facts: pl.DataFrame) -> pl.DataFrame:
    """A facts table with its labels and values as edges to property nodes. Other columns stay."""
    kind = pl.col("kind")
    relation = pl.when(kind == LABEL).then(pl.lit(TYPE_RELATION)).otherwise(MARK + pl.col("relation"))
    return (
        with_kinds(facts)
        .with_columns(
            relation=pl.when(kind == EDGE).then("relation").otherwise(relation),
            object=pl.when(kind == EDGE).then("object").otherwise(MARK + kind + " " + pl.col("object")),
        )
        .drop("kind")
    )


def as_facts(triples: pl.DataFrame) -> pl.DataFrame:
    """The reverse of `as_triples`, with `kind` as the last column."""
    relation, parts = pl.col("relation"), pl.col("object").str.strip_prefix(MARK).str.splitn(" ", 2).struct
    is_marked = relation.str.starts_with(MARK)
    return triples.with_columns(
        relation=relation.replace(TYPE_RELATION, LABEL_RELATION).str.strip_prefix(MARK),
        object=pl.when(is_marked).then(parts[1]).otherwise("object"),
        kind=pl.when(is_marked).then(parts[0]).otherwise(pl.lit(EDGE)),
    )


def typed(rows: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """Triples with a `kind`. Where they give none, `type` means a label, and an attribute's name a value."""
    found = {LABEL_RELATION: LABEL} if len(graph.labels) else {}
    for name in set(rows["relation"].unique()).intersection(graph.attributes):
        values = graph.adjacency.pairs(graph.attribute_arc(graph.attributes.find(name)))[1]
        found[name] = graph.values.decode(values)["kind"].mode().sort()[0]
    found = {name: kind for name, kind in found.items() if name not in graph.relations}
    usual = pl.col("relation").replace_strict(found, default=EDGE, return_dtype=pl.String)
    given = pl.col("kind").str.strip_chars().replace("", None) if "kind" in rows.columns else usual
    return rows.with_columns(kind=pl.coalesce(given, usual))
