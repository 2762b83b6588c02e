"""Review decisions, matched against the graph that they are used with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from hornbeam.checking.blame import fact_text, facts_involved
from hornbeam.checking.violations import find_violations
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, TRIPLE
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import RANK, SOURCE
from hornbeam.io.findings.decisions import Decisions, read_decisions
from hornbeam.io.sources import is_frame, is_path
from hornbeam.rules.syntax import Rule, title_of
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import listing, notice
from hornbeam.runtime.workers import Workers


class Review(NamedTuple):
    graph: Graph
    """With the accepted facts."""
    decided: pl.DataFrame
    """Every triple with a decision, stale or not. None is suggested again."""
    accepted: Ints
    rejected: Ints
    original: Graph
    """Without the accepted facts."""


def _as_decisions(decisions: Any) -> list[Decisions]:
    """From nothing, a path, a frame, what `read_decisions` gave, or a list of these."""
    if decisions is None:
        return []
    if isinstance(decisions, Decisions):
        return [decisions]
    if is_path(decisions) or is_frame(decisions):
        return [read_decisions(decisions)]
    require(
        isinstance(decisions, list | tuple),
        f"decisions must be a path, a frame or a list of them, not {type(decisions).__name__}.",
    )
    return [file for source in decisions for file in _as_decisions(source)]


def apply_decisions(graph: Graph, decisions: Any, constraints: Sequence[Rule], threads: int | None) -> Review:
    """Of two files that differ on a fact, the later one counts."""
    decided = pl.DataFrame(schema={**dict.fromkeys(TRIPLE, pl.String), "accepted": pl.Boolean})
    for file in (file.on_graph(graph) for file in _as_decisions(decisions)):
        _notice_stale(graph, file)
        changed = file.rows.join(decided, TRIPLE).filter(pl.col("accepted") != pl.col("accepted_right"))
        if len(changed):
            notice(file.describe(changed, "overruled an earlier file:"))
        decided = pl.concat([decided, file.rows[decided.columns]]).unique(
            TRIPLE, keep="last", maintain_order=True
        )
    review = review_of(graph.changed(_usable(graph, decided).filter("accepted")), decided, graph)
    _notice_broken_constraints(review, constraints, threads)
    return review


def _usable(graph: Graph, decided: pl.DataFrame) -> pl.DataFrame:
    return decided.filter(pl.Series(graph.vocabulary.encode(decided)[:, SOURCE:RANK].min(axis=1) >= 0))


def review_of(graph: Graph, decided: pl.DataFrame, original: Graph) -> Review:
    """For a graph that has the accepted facts already."""
    usable = _usable(graph, decided).unique(TRIPLE, keep="last", maintain_order=True)
    rows, is_accepted = graph.vocabulary.encode(usable)[:, :RANK], usable["accepted"].to_numpy()
    return Review(graph, decided, rows[is_accepted], rows[~is_accepted], original)


def _notice_stale(graph: Graph, file: Decisions) -> None:
    rows, is_accepted = graph.vocabulary.encode(file.rows)[:, :RANK], file.rows["accepted"].to_numpy()
    is_known, has_nodes = graph.has(rows), rows[:, 1:].min(axis=1) >= 0
    for flags, what in (
        (
            ~has_nodes,
            "left unused, for a node that the graph lacks:",
        ),
        (has_nodes & (rows[:, 0] < 0), "on a relation that the graph lacks:"),
        (is_known & ~is_accepted, "to reject a fact that the graph has. It stays until you remove it:"),
        (is_known & is_accepted, "to accept a fact that the graph already has:"),
    ):
        if flags.any():
            notice(file.describe(file.rows.filter(flags), what))


def _notice_broken_constraints(review: Review, constraints: Sequence[Rule], threads: int | None) -> None:
    """Name each accepted fact that takes part in a violation, and the facts that it clashes with."""
    accepted = review.decided.filter("accepted").select(*TRIPLE, kind=pl.lit(EDGE), is_accepted=True)
    if accepted.is_empty() or not constraints:
        return
    with Workers(threads) as workers:
        violations = find_violations(review.graph, constraints, {}, None, workers).violations
    lines = []
    for rule, matches in zip(constraints, violations, strict=True):
        involved = facts_involved(review.graph, rule, matches) if len(matches) else accepted.clear()
        if involved.is_empty():
            continue
        involved = involved.join(accepted, FACT_COLUMNS, "left", maintain_order="left")
        involved = involved.filter(pl.col("is_accepted").any().over("violation"))
        for facts in involved.sort("violation", "is_accepted", nulls_last=True).partition_by("violation"):
            first, *others = map(fact_text, facts[FACT_COLUMNS].rows())
            rivals = f" clashes with {' and '.join(others)}" if others else " is forbidden"
            lines.append(f"{first}{rivals}, by {title_of(rule)}")
    if lines:
        notice(listing("Accepted facts break the constraints, and are used all the same:", lines, len(lines)))
