"""The duplicate nodes of a graph: each kind in turn, and again once their neighbours have been grouped."""

from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduplication.edge_fields import edge_fields
from hornbeam.deduplication.fields import Field, compare
from hornbeam.deduplication.grouping import Grouping, Known, find_groups
from hornbeam.deduplication.kinds import find_kinds
from hornbeam.deduplication.reasons import pair_reasons
from hornbeam.deduplication.value_fields import value_fields
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import SOURCE
from hornbeam.runtime.arrays import Ints, Longs
from hornbeam.runtime.components import lowest_joined
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.runtime.workers import Workers

_PASSES = 2
_MOST_MODELS = 30
"""Smaller kinds than these share one model."""
_LARGEST_IN_FULL = 30
"""In a larger group each node is paired only with the one that stays, since the pairs grow as the square."""
_NO_PAIRS = pl.DataFrame(
    schema={"subject": pl.Int32, "object": pl.Int32, "score": pl.Float64, "reason": pl.String}
)


class _Kind(NamedTuple):
    nodes: Ints
    fields: list[Field]
    grouping: Grouping


def duplicate_nodes(
    graph: Graph, same: Ints, apart: Ints, min_score: float, workers: Workers
) -> pl.DataFrame:
    """The columns `subject object score reason`, by node id. `same` and `apart` are (2, known pairs)."""
    kinds, edges = find_kinds(graph), graph.edges()
    known = Known(lowest_joined(len(graph.nodes), *same), apart, kinds.numbers)
    by_size = np.argsort(np.argsort(-np.bincount(kinds.numbers), kind="stable")).clip(max=_MOST_MODELS)
    members = [nodes.astype(np.int32) for nodes in groups_of(by_size[kinds.numbers]) if len(nodes) > 1]
    values = [value_fields(graph, nodes, kinds.labels_are_names) for nodes in members]
    groups, is_stale = known.groups.copy(), np.ones(len(graph.nodes), np.bool_)
    done: dict[int, _Kind] = {}
    with progress("Finding duplicates", len(groups) * (_PASSES if len(edges) else 1)) as advance:
        for number, nodes in list(enumerate(members)) * _PASSES:
            if is_stale[nodes].any():
                fields = [*values[number], *edge_fields(graph, nodes, groups)]
                done[number] = _Kind(nodes, fields, find_groups(fields, _known_among(nodes, known), workers))
                earlier = groups.copy()
                groups[nodes], is_stale[nodes] = nodes[done[number].grouping.groups], False
                ends = edges[:, SOURCE:]
                is_stale[ends[(groups != earlier)[ends[:, ::-1]]]] = True
            advance(len(nodes))
    ranks = _ranks(graph)
    tables = (_listed(kind, ranks[kind.nodes], min_score, workers) for kind in done.values() if kind.fields)
    table = pl.concat([_NO_PAIRS, *tables])
    return table.filter(known.groups[table["subject"].to_numpy()] != known.groups[table["object"].to_numpy()])


def _known_among(nodes: Ints, known: Known) -> Known:
    """With nodes numbered by their positions. A known group may have nodes of other kinds."""
    groups, firsts, numbers = np.unique(known.groups[nodes], return_index=True, return_inverse=True)
    apart = known.groups[known.apart]
    apart = apart[:, np.isin(apart, groups).all(axis=0)]
    return Known(
        firsts[numbers].astype(np.int32),
        firsts[np.searchsorted(groups, apart)].astype(np.int32),
        known.kinds[nodes],
    )


def _ranks(graph: Graph) -> Longs:
    """Of two duplicates, the lower stays: that with more facts, and then the first in order, where 7 is
    before 10, since the older row is likelier the original."""
    facts = np.zeros(len(graph.nodes), np.int64)
    for arc in (*range(graph.type_arc), *range(graph.type_arc, len(graph.adjacency.spans), 2)):
        np.add.at(facts, graph.adjacency.pairs(arc)[0], 1)
    name = pl.col("name")
    order = pl.arg_sort_by(pl.lit(-facts), name.str.strip_chars_end("0123456789"), name.str.len_bytes(), name)
    return np.argsort(graph.nodes.series.to_frame("name").select(order).to_series().to_numpy())


def _listed(kind: _Kind, ranks: Longs, min_score: float, workers: Workers) -> pl.DataFrame:
    """The pairs within each group, and the pairs of the nodes that stay of two groups that may be one."""
    grouping = kind.grouping
    table = pl.DataFrame(
        {"node": np.arange(len(ranks), dtype=np.int32), "group": grouping.groups, "rank": ranks}
    )
    table = table.with_columns(
        head=pl.col("node").sort_by("rank").first().over("group"), size=pl.len().over("group")
    )
    heads, sizes, table = table["head"].to_numpy(), table["size"].to_numpy(), table.filter(pl.col("size") > 1)
    objects = table.filter((pl.col("size") <= _LARGEST_IN_FULL) | (pl.col("node") == pl.col("head")))
    within = (
        table.join(objects, "group")
        .filter(pl.col("rank") > pl.col("rank_right"))["node", "node_right"]
        .to_numpy()
        .T
    )
    between = heads[grouping.doubtful]
    between = np.where(ranks[between[0]] > ranks[between[1]], between, between[::-1])
    scores = np.concatenate([grouping.scores(within), grouping.chances])
    involved = np.concatenate([sizes[within[0]], sizes[between].sum(axis=0)])
    is_listed = scores >= min_score
    pairs = np.hstack([within, between])[:, is_listed].astype(np.int32)
    reasons = pair_reasons(
        kind.fields, pairs, compare(kind.fields, pairs, workers).levels, involved[is_listed] > 2
    )
    return pl.DataFrame(
        [*kind.nodes[pairs], scores[is_listed], reasons.rename("reason")], _NO_PAIRS.schema, orient="col"
    )
