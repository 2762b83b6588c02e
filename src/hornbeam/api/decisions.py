"""Review decisions, matched against the graph that they are used with."""

from typing import Any, NamedTuple

import polars as pl

from hornbeam.completion.edges import among, edge_rows, encode_edges, with_edges
from hornbeam.formats.decisions import Decisions, read_decisions
from hornbeam.formats.sources import is_frame, is_path
from hornbeam.graph import TRIPLE, Graph
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import notice


class Review(NamedTuple):
    graph: Graph
    """With the accepted facts."""
    decided: pl.DataFrame
    """Every triple with a decision, stale or not. None is suggested again."""
    accepted: Ints
    rejected: Ints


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


def apply_decisions(graph: Graph, files: list[Decisions]) -> Review:
    """Of two files that differ on a fact, the later one counts."""
    decided = pl.DataFrame(schema={**dict.fromkeys(TRIPLE, pl.String), "accepted": pl.Boolean})
    for file in files:
        _notice_stale(graph, file)
        changed = file.rows.join(decided, TRIPLE).filter(pl.col("accepted") != pl.col("accepted_right"))
        if len(changed):
            notice(file.describe(changed, "overruled an earlier file:"))
        decided = pl.concat([decided, file.rows[decided.columns]]).unique(
            TRIPLE, keep="last", maintain_order=True
        )
    usable = decided.filter(pl.Series(encode_edges(graph, decided)[:, 1:].min(axis=1) >= 0))
    graph = with_edges(graph, usable.filter("accepted"))
    rows, is_accepted = encode_edges(graph, usable), usable["accepted"].to_numpy()
    return Review(graph, decided, rows[is_accepted], rows[~is_accepted])


def _notice_stale(graph: Graph, file: Decisions) -> None:
    rows, is_accepted = encode_edges(graph, file.rows), file.rows["accepted"].to_numpy()
    is_known, has_nodes = among(rows, edge_rows(graph)), rows[:, 1:].min(axis=1) >= 0
    for flags, what in (
        (
            ~has_nodes,
            "left unused, for a node that the graph lacks. It may be gone, or a spreadsheet may have "
            "respelled it (007 as 7), which .xlsx prevents:",
        ),
        (has_nodes & (rows[:, 0] < 0), "on a relation that the graph lacks:"),
        (is_known & ~is_accepted, "to reject a fact that the graph has. It stays until you remove it:"),
        (is_known & is_accepted, "to accept a fact that the graph already has:"),
    ):
        if flags.any():
            notice(file.describe(file.rows.filter(flags), what))
