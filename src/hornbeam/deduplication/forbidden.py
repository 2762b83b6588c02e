"""The pairs of nodes that would break a constraint if they were one."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.checking.violations import find_violations
from hornbeam.graph.columns import EDGE, FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Flags, Ints
from hornbeam.runtime.workers import Workers


def are_forbidden(graph: Graph, pairs: Ints, constraints: Sequence[Rule], workers: Workers) -> Flags:
    """Each of the (2, pairs) gets a trial node with the facts of both, so that one check judges them all.

    A violation counts if it has one trial node, neither of its two, and is not one that either already had.
    """
    is_forbidden = np.zeros(pairs.shape[1], np.bool_)
    if not constraints or not pairs.size:
        return is_forbidden
    first, second = map(graph.nodes.decode, pairs)
    trials = pl.DataFrame({"first": first, "second": second}).with_columns(
        trial=pl.format("\0{}", pl.int_range(pl.len()))
    )
    members = pl.concat([trials.with_columns(member=name) for name in ("first", "second")])
    facts, is_edge = graph.to_frame(), pl.col("kind") == EDGE
    is_inner = is_edge & ((pl.col("object") == pl.col("first")) | (pl.col("object") == pl.col("second")))
    outgoing = facts.join(members, left_on="subject", right_on="member")
    outgoing = outgoing.with_columns(
        subject="trial", object=pl.when(is_inner).then("trial").otherwise("object")
    )
    incoming = facts.filter(is_edge).join(members, left_on="object", right_on="member")
    incoming = incoming.filter(pl.col("subject") != pl.col("first"), pl.col("subject") != pl.col("second"))
    tried = Graph.from_facts(
        pl.concat([facts, outgoing[FACT_COLUMNS], incoming.with_columns(object="trial")[FACT_COLUMNS]])
    )
    numbers = dict(zip(tried.nodes.encode(trials["trial"]).tolist(), range(len(trials)), strict=True))
    originals = np.array([tried.nodes.encode(first), tried.nodes.encode(second)]).T.tolist()
    for matches in find_violations(tried, constraints, {}, None, workers).violations:
        rows = matches.tolist()
        seen = {frozenset(row) for row in rows}
        for row in map(frozenset, rows):
            if len(own := row & numbers.keys()) == 1:
                number = numbers[min(own)]
                is_forbidden[number] |= not any(
                    node in row or (row - own) | {node} in seen for node in originals[number]
                )
    return is_forbidden
