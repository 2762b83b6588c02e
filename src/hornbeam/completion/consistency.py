"""Choosing suggestions that can all be added to the graph without breaking a constraint."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.checking.blame import facts_involved
from hornbeam.checking.proposals.proposal import Thresholds
from hornbeam.checking.violations import find_violations
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Flags, Ints, rows_of, run_starts
from hornbeam.runtime.sorted_keys import groups_of, keys_among
from hornbeam.runtime.workers import Workers

_LEAST_SUPPORT = Thresholds().min_support
TWINS = "twins"
"""An optional column of a supply. Rows with the same number are forms of one fact."""
_AT_ONCE = 4000
"""Rivals for one value clash pairwise, so only so many are tried together."""


def extend_consistently(
    graph: Graph,
    constraints: Sequence[Rule],
    kept: pl.DataFrame,
    offered: pl.DataFrame,
    top: int,
    threads: int | None,
) -> tuple[pl.DataFrame, int]:
    """Add offered rows, best first, to those kept, up to `top`. Also count the rows that were dropped."""
    dropped = 0
    while len(kept) < top and len(offered):
        chosen = pl.concat([kept, offered[:_AT_ONCE]])
        is_kept = _survivors(graph, constraints, chosen, threads)
        examined = min(int(np.searchsorted(is_kept.cumsum(), top)) + 1, len(chosen))
        offered = offered[examined - len(kept) :]
        kept = chosen[:examined].filter(is_kept[:examined])
        is_settled = len(kept) == len(chosen)
        # A row that left may have been what a constraint's head asks for.
        while not is_settled:
            is_kept = _survivors(graph, constraints, kept, threads)
            is_settled, kept = bool(is_kept.all()), kept.filter(is_kept)
        dropped += examined - len(kept)
    return kept, dropped


def _survivors(graph: Graph, constraints: Sequence[Rule], rows: pl.DataFrame, threads: int | None) -> Flags:
    """Going down the rows, drop each that completes a violation with the graph and the rows kept above it."""
    joined = graph.changed(rows)
    with Workers(threads) as workers:
        violations = find_violations(joined, constraints, {}, None, workers).violations
    numbered = rows.select(FACT_COLUMNS).with_row_index("row")
    if TWINS in rows.columns:  # They stay or go together, as the first of them.
        first = pl.when(rows[TWINS].is_null()).then("row").otherwise(pl.min("row").over(TWINS))
        numbered = numbered.with_columns(rows[TWINS]).with_columns(row=first)
    culprits: set[tuple[int, ...]] = set()
    for rule, matches in zip(constraints, violations, strict=True):
        if len(matches):
            involved = facts_involved(joined, rule, matches).join(numbered, FACT_COLUMNS)
            groups = involved.group_by("violation").agg(pl.col("row").unique().sort(descending=True))
            culprits.update(map(tuple, groups["row"].unique().to_list()))
    is_kept = [True] * len(rows)
    for worst, *better in sorted(culprits):
        is_kept[worst] &= not all(is_kept[row] for row in better)
    return np.array([is_kept[row] for row in numbered["row"]], np.bool_)


def keep_patterns(graph: Graph, facts: Ints) -> Flags:
    """Going down some new edges, drop each that breaks what its relation has kept without exception.

    That is one answer for each node at an end, or no edge that runs both ways.
    """
    is_kept = np.ones(len(facts), np.bool_)
    for rows in groups_of(facts[:, ARC]):
        arc = int(facts[rows[0], ARC])
        subjects, objects = graph.adjacency.pairs(arc)
        if len(subjects) < _LEAST_SUPPORT:
            continue
        if not graph.has(rows_of(arc, objects, subjects)).any():
            is_kept[rows] &= ~graph.has(facts[rows][:, [ARC, TARGET, SOURCE]])
        for side, end in enumerate((SOURCE, TARGET)):
            if run_starts(sources := graph.adjacency.pairs(arc + side)[0]).all():
                open_rows = rows[is_kept[rows] & ~keys_among(sources, facts[rows, end])]
                is_kept[rows] = False
                is_kept[open_rows[np.unique(facts[open_rows, end], return_index=True)[1]]] = True
    return is_kept
