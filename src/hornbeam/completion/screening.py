"""Keeping from a ranking what is not wanted, and what follows from an ontology anyway."""

from collections.abc import Callable

import numpy as np
import polars as pl

from hornbeam.checking.scope import Scope
from hornbeam.deduction.chase.chase import Chase, chased
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.rows import RANK
from hornbeam.runtime.arrays import Flags
from hornbeam.storage.facts import ABSENT_RANK


def screened(
    supply: Callable[[int], pl.DataFrame], graph: Graph, scope: Scope, threads: int | None
) -> Callable[[int], pl.DataFrame]:
    if scope.left_out is None and not scope.helpers:
        return supply
    chase = chased(graph, scope.helpers, {}, None, threads)
    chase.write_out(threads)

    def rest(top: int) -> pl.DataFrame:
        asked = top
        while True:
            supplied = supply(asked)
            kept = supplied.filter(scope.is_wanted & ~pl.Series(_hold(chase, supplied)))
            if len(kept) >= top or len(supplied) < asked or supplied["score"][-1] < scope.min_score:
                return kept[:top]
            asked *= 4

    return rest


def _hold(chase: Chase, facts: pl.DataFrame) -> Flags:
    if facts.is_empty():
        return np.zeros(0, np.bool_)
    rows = chase.base.vocabulary.encode(split_spellings(facts[FACT_COLUMNS])[0])
    holds: Flags = np.min(rows[:, :RANK], axis=1) >= 0
    holds[holds] = chase.base.ranks(rows[holds]) < ABSENT_RANK
    return holds
