"""From a table of names to pairs of ids."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, NODE
from hornbeam.graph.names import Names
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.workers import Workers


class NumberedFacts(NamedTuple):
    """What a `Graph` holds, before it is indexed."""

    nodes: Names
    relations: Names
    labels: Names
    attributes: Names
    values: ValueTable
    pairs: list[tuple[Ints, Ints]]
    """The sources and targets of each predicate, as the rows gave them."""
    listed_nodes: Ints


def number_facts(facts: pl.DataFrame) -> NumberedFacts:
    kind = pl.col("kind")
    only_edges = (facts["kind"] == EDGE).all()
    others = facts.clear() if only_edges else facts.filter(kind != EDGE)
    edges = facts if only_edges else facts.filter(kind == EDGE)
    labelled = others.filter(kind == LABEL)
    valued = others.filter(kind != LABEL, kind != NODE)
    listed = others.filter(kind == NODE)
    ends = edges["subject"], edges["object"], labelled["subject"], valued["subject"], listed["subject"]
    with Workers(pl.thread_pool_size()) as workers:
        numbered_nodes = workers.start(partial(Names.numbered, *ends))
        relations, (relation_ids,) = Names.numbered(edges["relation"])
        labels, (label_ids,) = Names.numbered(labelled["object"])
        attributes, (attribute_ids,) = Names.numbered(valued["relation"])
        values, value_ids = ValueTable.of(valued["kind"].cast(pl.String), valued["object"].cast(pl.String))
        nodes, (subjects, objects, typed, owners, listed_ids) = numbered_nodes()
    del edges, ends  # These copy most of the table, and memory peaks in `_group`.
    pairs = [
        *_group(len(relations), relation_ids, subjects, objects),
        (typed, label_ids),
        *_group(len(attributes), attribute_ids, owners, value_ids),
    ]
    return NumberedFacts(nodes, relations, labels, attributes, values, pairs, np.unique(listed_ids))


def _group(predicates: int, ids: Ints, sources: Ints, targets: Ints) -> list[tuple[Ints, Ints]]:
    ids = ids.astype(np.min_scalar_type(predicates))  # NumPy sorts short keys by radix, several times faster.
    order = np.argsort(ids, kind="stable")
    sources, targets = sources.take(order), targets.take(order)
    bounds = np.searchsorted(ids[order], np.arange(predicates + 1, dtype=ids.dtype))
    return [(sources[begin:end], targets[begin:end]) for begin, end in pairwise(bounds)]
