"""The table of duplicates, after what decisions, the graph and constraints say of its pairs."""

import numpy as np
import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.merges import merged, renamed, survivors
from hornbeam.checking.scope import Scope
from hornbeam.deduplication.forbidden import are_forbidden
from hornbeam.deduplication.nodes import duplicate_nodes
from hornbeam.deduplication.relations import duplicate_relations
from hornbeam.graph.columns import EDGE
from hornbeam.graph.graph import Graph
from hornbeam.graph.mapped_tables import node_prefixes
from hornbeam.graph.rows import SOURCE
from hornbeam.io.findings.columns import (
    ACTION,
    DECISION,
    DUPLICATES,
    GROUPED,
    MERGE,
    NO_TEXT,
    PAIR,
    RELATION,
    REPLACEMENT,
    SAME_AS,
)
from hornbeam.io.findings.ids import with_ids
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.components import lowest_joined
from hornbeam.runtime.workers import Workers

_SAME, _DIFFERENT = r"(?i)(?:^|[/#:])same_?as>?$", r"(?i)(?:^|[/#:])different_?from>?$"
_ATTEMPTS = 3


def find_duplicates(review: Review, scope: Scope, relations: bool, workers: Workers) -> pl.DataFrame:
    """The columns `DUPLICATES`, best first. `review` is from before the merges."""
    table = _relations(review) if relations else _nodes(review, scope, workers)
    table = table.filter(pl.col("score") >= scope.min_score)
    table = table.sort("score", "object", "subject", descending=[True, False, False]).head(scope.top)
    return with_ids(table.with_columns(**{ACTION: pl.lit(MERGE), REPLACEMENT: NO_TEXT, DECISION: NO_TEXT}))[
        DUPLICATES
    ]


def _relations(review: Review) -> pl.DataFrame:
    accepted, rejected = (review.merges.filter(accepted=is_accepted) for is_accepted in (True, False))
    names = {name: move[0] for name, move in survivors(accepted.filter(kind=RELATION)).items()}
    table = duplicate_relations(merged(review.graph, accepted)).with_columns(kind=pl.lit(RELATION))
    return table.join(rejected.with_columns(pl.col("subject", "object").replace(names)), PAIR, "anti")


def _stated(review: Review, pattern: str, accepted: bool) -> Ints:
    """(2, pairs): the ends of the edges of some relations, and of the merges with this decision."""
    graph, decided = review.graph, review.merges.filter(kind=EDGE, accepted=accepted)
    arcs = 2 * graph.relations.series.str.contains(pattern).arg_true()
    ends = np.array([graph.nodes.encode(decided[end]) for end in ("subject", "object")])
    return np.hstack([graph.rows(arcs)[:, SOURCE:].T, ends[:, (ends >= 0).all(axis=0)]])


def _nodes(review: Review, scope: Scope, workers: Workers) -> pl.DataFrame:
    graph = review.graph
    same, apart = _stated(review, _SAME, accepted=True), _stated(review, _DIFFERENT, accepted=False)
    for _ in range(_ATTEMPTS):
        table = duplicate_nodes(graph, same, apart, scope.min_score, workers)
        pairs = table["subject", "object"].to_numpy().T
        is_forbidden = are_forbidden(graph, pairs, scope.constraints, workers)
        if not (is_forbidden & (table["score"].to_numpy() >= GROUPED)).any():
            break
        apart = np.hstack([apart, pairs[:, is_forbidden]])
    table = _within_owners(table.filter(~is_forbidden), graph, same)
    names = {end: graph.nodes.decode(table[end].to_numpy()) for end in ("subject", "object")}
    table = table.with_columns(**names, relation=pl.lit(SAME_AS), kind=pl.lit(EDGE))
    if (accepted := review.merges.filter(accepted=True, kind=EDGE)).is_empty():
        return table
    return renamed(table, accepted).sort("score", "reason", descending=True).filter(PAIR.is_first_distinct())


def _within_owners(table: pl.DataFrame, graph: Graph, same: Ints) -> pl.DataFrame:
    """A row whose key holds a foreign key is part of another, as a line is of its order. Parts of different
    rows are not one, however alike."""
    joined = np.hstack([same, table.filter(pl.col("score") >= GROUPED)["subject", "object"].to_numpy().T])
    groups, tables = lowest_joined(len(graph.nodes), *joined), graph.notation.tables
    prefixes = pl.select(node_prefixes(tables, pl.lit(graph.nodes.series))).to_series()
    for mapped in tables:
        for key in mapped.foreign_keys:
            if set(key.columns) <= set(mapped.key) and key.relation in graph.relations:
                parts, targets = graph.adjacency.pairs(2 * graph.relations.find(key.relation))
                owners = np.full(len(groups), -1)
                owners[parts] = groups[targets]
                owners[(prefixes != mapped.node_prefix).to_numpy()] = -1
                table = table.filter(
                    owners[table["subject"].to_numpy()] == owners[table["object"].to_numpy()]
                )
    return table
