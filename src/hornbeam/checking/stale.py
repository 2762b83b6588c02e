"""Telling the user which decisions the graph has already, and which no longer fit it."""

from collections.abc import Sequence

import polars as pl

from hornbeam.checking.edits import are_stored
from hornbeam.checking.merges import have_names, survivors
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.rows import ARC
from hornbeam.io.findings.columns import ACTION, ID, MERGES, NO_TEXT
from hornbeam.io.findings.decisions import Decisions, verdicts
from hornbeam.runtime.messages import counted, notice


def applied_merges(graph: Graph, files: Sequence[Decisions]) -> pl.DataFrame:
    """A facts table of the accepted merges whose `subject` the graph no longer has."""
    merges = pl.concat([NO_FACTS, *(file.rows.filter(MERGES, "accepted")[FACT_COLUMNS] for file in files)])
    return merges.filter(~have_names(graph, merges, "subject"))


def have_nodes(graph: Graph, facts: pl.DataFrame) -> pl.Series:
    subjects, objects = (pl.Series(graph.nodes.encode(facts[end]) >= 0) for end in ("subject", "object"))
    return subjects & (objects | (facts["kind"] != EDGE))


def notice_stale(graph: Graph, file: Decisions, acting: Decisions, applied: pl.DataFrame) -> None:
    """`acting` is the file as it is carried out. What `apply` has done is only counted."""
    if len(done := _done_lines(graph, file, acting, applied)):
        notice(f"{file.source}: the graph already follows {counted(len(done), 'accepted decision')}.")
    rows = acting.rows.remove(pl.col("line").is_in(done.implode()))
    merges, said = rows.filter(MERGES), verdicts(rows).remove("is_weak")
    has_names = have_names(graph, merges, "subject") & have_names(graph, merges, "object")
    is_new = pl.Series(graph.vocabulary.encode(split_spellings(said[FACT_COLUMNS])[0])[:, ARC] < 0)
    is_stored, has_nodes = are_stored(graph, said), have_nodes(graph, said)
    holds, adds = said["holds"], said["adds"]
    for stale, what in (
        (merges.filter(~has_names), "left unused, for a name that the graph lacks:"),
        (said.filter(~has_nodes), "left unused, for a node that the graph lacks:"),
        (said.filter(has_nodes, adds, is_new), "on a relation that the graph lacks:"),
        (
            said.filter(is_stored, adds, ~holds),
            "to reject a fact that the graph has. It stays until you remove it:",
        ),
        (said.filter(is_stored, adds, holds), "to accept a fact that the graph already has:"),
        (said.filter(has_nodes, ~is_stored, ~adds), "on a fact that the graph no longer has:"),
    ):
        if len(stale):
            notice(file.describe(stale, what))


def _done_lines(graph: Graph, file: Decisions, acting: Decisions, applied: pl.DataFrame) -> pl.Series:
    """A row without an id may be mistyped, so it is never taken as done."""
    rows = pl.concat([file.rows, acting.rows]).filter("accepted", pl.col(ACTION).is_not_null())
    said = verdicts(rows)
    pending = said.filter(said["holds"] != are_stored(graph, said))["line"]
    moves = survivors(applied)
    gone = [name for name, (heir, _) in moves.items() if heir in graph.nodes or heir in graph.relations]
    is_gone = pl.col("subject").is_in(gone) | pl.col("relation").is_in(gone)
    is_gone |= pl.col("object").is_in(gone) & (pl.col("kind") == EDGE) & ~MERGES
    has_id = (pl.col(ID) if ID in rows.columns else NO_TEXT).fill_null("").str.strip_chars() != ""
    is_followed = ~MERGES & ~pl.col("line").is_in(pending.implode())
    return rows.filter(has_id, is_followed | is_gone)["line"].unique()
