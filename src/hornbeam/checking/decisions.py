"""Review decisions, applied to the graph that they are used with."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from hornbeam.checking.across_merges import with_merged_facts
from hornbeam.checking.blame import fact_text
from hornbeam.checking.edits import NO_EDITS, edited, edits_of, with_usable_replacements
from hornbeam.checking.merges import decided_merges, merged, renamed
from hornbeam.checking.participants import facts_involved
from hornbeam.checking.stale import applied_merges, have_nodes, notice_stale
from hornbeam.checking.violations import find_violations
from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import (
    ACTION,
    ADD,
    DECISION,
    FINDINGS,
    IDENTITY,
    REMOVE,
    SCORE,
    VIOLATION,
)
from hornbeam.io.findings.decisions import WAIVES, Decisions, read_decisions, verdicts
from hornbeam.io.findings.ids import with_ids
from hornbeam.io.sources import is_frame, is_path
from hornbeam.rules.syntax import Rule, title_of
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import listing, notice
from hornbeam.runtime.workers import Workers


class Review(NamedTuple):
    graph: Graph
    """After the accepted actions."""
    original: Graph
    decided: pl.DataFrame
    """A facts table of all that has a decision, stale or not, with `holds`: whether the fact is taken to be
    true, `adds`: whether adding it was what was decided, and `is_weak`, as in `verdicts`."""
    merges: pl.DataFrame
    """A facts table of the decisions to merge, with `accepted`."""
    files: Sequence[Decisions] = ()
    edits: pl.DataFrame = NO_EDITS
    """What was done before the merges, as `edits_of` gives it."""
    unmerged: "Review | None" = None
    """The review before its merges, if any was accepted."""

    @property
    def rows(self) -> pl.DataFrame:
        """The decisions in the columns `FINDINGS`. Of two files that differ on one, the later counts."""
        none = pl.DataFrame(schema=dict.fromkeys([*FINDINGS, VIOLATION], pl.String))
        word = pl.when("accepted").then(pl.lit("accept")).otherwise(pl.lit("reject")).alias(DECISION)
        rows = none
        for file in self.files:
            rows = rows.join(file.rows, IDENTITY.meta.undo_aliases(), "anti", maintain_order="left")
            rows = pl.concat([rows, file.rows.with_columns(word)], how="diagonal")[none.columns]
        return with_ids(rows).with_columns(SCORE)[FINDINGS]

    @property
    def waived(self) -> pl.Series:
        """The hashes of the violations that were rejected."""
        parts = (file.rows.filter(WAIVES)[VIOLATION] for file in self.files)
        return pl.concat([pl.Series(dtype=pl.String), *parts])

    @property
    def refused(self) -> pl.DataFrame:
        """A facts table of the changes that were rejected, with their `action`."""
        rejected = self.decided.filter(pl.col("holds") != pl.col("adds"), ~pl.col("is_weak"))
        action = pl.when("adds").then(pl.lit(ADD)).otherwise(pl.lit(REMOVE))
        return rejected.select(*FACT_COLUMNS, action.alias(ACTION))

    @property
    def true(self) -> pl.DataFrame:
        return self.decided.filter("holds")[FACT_COLUMNS]


def as_decisions(decisions: Any) -> list[Decisions]:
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
    return [file for source in decisions for file in as_decisions(source)]


def apply_decisions(graph: Graph, decisions: Any, constraints: Sequence[Rule], threads: int | None) -> Review:
    """Add and remove what was accepted, and then merge."""
    review = before_merges(graph, decisions)
    accepted = review.merges.filter("accepted")
    decided = renamed(review.decided, accepted).unique(FACT_COLUMNS, keep="last", maintain_order=True)
    unmerged = review if len(accepted) else None
    review = review._replace(graph=merged(review.graph, accepted, graph), decided=decided, unmerged=unmerged)
    added = decided.filter(have_nodes(graph, decided), "holds", "adds")
    _notice_broken_constraints(review.graph, added, constraints, threads)
    return review


def before_merges(graph: Graph, decisions: Any) -> Review:
    """Add and remove what was accepted. Of two files that differ on a fact, the later one counts."""
    decided = NO_FACTS.with_columns(holds=True, adds=True, is_weak=False)
    files = [file.on_graph(graph) for file in as_decisions(decisions)]
    applied = applied_merges(graph, files)
    files = [_past_merges(file, applied) for file in files]
    merges = decided_merges(graph, files)
    acting = with_usable_replacements(graph, with_merged_facts(graph, files, merges.filter("accepted")))
    for given, file in zip(files, acting, strict=True):
        notice_stale(graph, given, file, applied)
        said = verdicts(file.rows)
        changed = said.remove("is_weak").join(decided.remove("is_weak"), FACT_COLUMNS)
        if len(changed := changed.filter(pl.col("holds") != pl.col("holds_right"))):
            notice(file.describe(changed, "overruled an earlier file:"))
        # Within a file, a row that adds a fact outweighs one that keeps it.
        said = said.sort(pl.col("holds") == pl.col("adds"), maintain_order=True)
        decided = pl.concat([decided, said[decided.columns]]).sort(~pl.col("is_weak"), maintain_order=True)
        decided = decided.unique(FACT_COLUMNS, keep="last", maintain_order=True)
    usable = decided.filter(have_nodes(graph, decided))
    added, removed = usable.filter("holds", "adds"), usable.filter(~pl.col("holds"), ~pl.col("adds"))
    edits = edits_of(graph, acting, added, removed)
    return Review(edited(graph, edits), graph, decided, merges, files, edits)


def _past_merges(file: Decisions, applied: pl.DataFrame) -> Decisions:
    """A rejection about a name that has since been merged away goes on to the name that stayed."""
    if applied.is_empty():
        return file
    rows = file.rows
    return file._replace(rows=pl.concat([rows.filter("accepted"), renamed(rows.remove("accepted"), applied)]))


def _notice_broken_constraints(
    graph: Graph, added: pl.DataFrame, constraints: Sequence[Rule], threads: int | None
) -> None:
    """Name each accepted fact that takes part in a violation, and the facts that it clashes with."""
    accepted = added.select(*FACT_COLUMNS, is_accepted=True)
    if added.is_empty() or not constraints:
        return
    with Workers(threads) as workers:
        checked = find_violations(graph, constraints, {}, None, workers)
    lines = []
    for rule, matches in zip(constraints, checked.violations, strict=True):
        involved = facts_involved(graph, rule, matches, checked.prover) if len(matches) else accepted.clear()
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
