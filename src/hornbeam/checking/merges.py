"""Accepted merges of nodes and of relations, and the graph after them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NO_FACTS, NODE
from hornbeam.graph.graph import Graph
from hornbeam.io.findings.columns import INVERSE_OF, MERGES, PAIR, RELATION, SAME_AS
from hornbeam.io.findings.decisions import Decisions
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import listing, notice

NO_MERGES = NO_FACTS.with_columns(accepted=True)
_IS_RELATION = pl.col("kind") == RELATION


def decided_merges(graph: Graph, files: Sequence[Decisions]) -> pl.DataFrame:
    """A facts table of the decisions to merge or not, with `accepted`. Of two files, the later one counts."""
    decided = NO_MERGES.with_columns(line=pl.lit(0, pl.Int64), file=pl.lit(0))
    for number, file in enumerate(files):
        rows = file.rows.filter(MERGES)
        is_known = _are_known(graph, rows["subject"], rows) & _are_known(graph, rows["object"], rows)
        if not is_known.all():
            notice(file.describe(rows.filter(~is_known), "left unused, for a name that the graph lacks:"))
        rows = rows.filter(is_known).with_columns(pl.col("line").cast(pl.Int64), file=pl.lit(number))
        decided = pl.concat([decided, rows[decided.columns]]).filter(PAIR.is_last_distinct())
    for is_chosen in (_IS_RELATION, ~_IS_RELATION):
        _refuse_contradictions(decided.filter(is_chosen), files)
    return decided[NO_MERGES.columns]


def _are_known(graph: Graph, names: pl.Series, rows: pl.DataFrame) -> pl.Series:
    as_relations, as_nodes = (pl.Series(known.encode(names) >= 0) for known in (graph.relations, graph.nodes))
    return as_relations.zip_with(rows["kind"] == RELATION, as_nodes)


def _refuse_contradictions(decided: pl.DataFrame, files: Sequence[Decisions]) -> None:
    moves = survivors(decided.filter("accepted"))
    for subject, relation, target in decided.remove("accepted").select(FACT_COLUMNS[:3]).iter_rows():
        (survivor, is_turned), other = (moves.get(name, (name, False)) for name in (subject, target))
        if other == (survivor, is_turned != (relation == INVERSE_OF)):
            group = [survivor, *(name for name, move in moves.items() if move[0] == survivor)]
            rows = decided.filter(pl.col("subject").is_in(group), pl.col("object").is_in(group))
            parts = (files[part["file"][0]].describe(part, "on these:") for part in rows.partition_by("file"))
            heading = f'The merge of "{subject}" and "{target}" is rejected, but accepted merges join them.'
            raise HornbeamError("\n".join([heading, *parts, "Nothing was changed. Correct these rows."]))


def survivors(merges: pl.DataFrame) -> dict[str, tuple[str, bool]]:
    """For each name that goes, the one that stays, and whether it is the inverse of that.

    A group keeps the name that is least often a `subject`, and then the first in order.
    """
    links: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    leaves: dict[str, int] = defaultdict(int)
    for subject, relation, target in merges.select(FACT_COLUMNS[:3]).iter_rows():
        links[subject].append((target, relation == INVERSE_OF))
        links[target].append((subject, relation == INVERSE_OF))
        leaves[subject] += 1
    moves: dict[str, tuple[str, bool]] = {}
    for survivor in sorted(links, key=lambda name: (leaves[name], name)):
        pending = [(survivor, False)]
        while pending:
            name, is_turned = pending.pop()
            if name not in moves:
                moves[name] = survivor, is_turned
                pending += [(other, is_turned != turns) for other, turns in links[name]]
    return {name: move for name, move in moves.items() if name != move[0]}


def renamed(facts: pl.DataFrame, merges: pl.DataFrame) -> pl.DataFrame:
    """A facts table in the names that stay after these merges. Its other columns are kept."""
    nodes = {name: move[0] for name, move in survivors(merges.remove(_IS_RELATION)).items()}
    relations = survivors(merges.filter(_IS_RELATION))
    is_edge = pl.col("kind") == EDGE
    is_turned = is_edge & pl.col("relation").is_in([name for name, move in relations.items() if move[1]])

    def in_edges(column: str, names: dict[str, str]) -> pl.Expr:
        return pl.when(is_edge).then(pl.col(column).replace(names)).otherwise(column)

    subject, target = pl.col("subject").replace(nodes), in_edges("object", nodes)
    return facts.with_columns(
        subject=pl.when(is_turned).then(target).otherwise(subject),
        relation=in_edges("relation", {name: move[0] for name, move in relations.items()}),
        object=pl.when(is_turned).then(subject).otherwise(target),
    )


def merged(graph: Graph, merges: pl.DataFrame) -> Graph:
    """The graph with every fact of a merged name moved to the name that stays, and no `sameAs` between them.

    Where an attribute that has one value a node would get two, that of the node that stays is kept.
    """
    if merges.is_empty():
        return graph
    facts = graph.to_frame()
    moved = renamed(facts.with_columns(owner="subject", other="object"), merges)
    is_new_loop = (pl.col("subject") == pl.col("object")) & (pl.col("owner") != pl.col("other"))
    moved = moved.remove((pl.col("kind") == EDGE) & is_new_loop & pl.col("relation").str.ends_with(SAME_AS))
    is_value = ~pl.col("kind").is_in([EDGE, LABEL, NODE])
    values = moved.filter(is_value).filter(pl.col("owner").is_unique().all().over("relation"))
    values = values.sort("subject", "relation", pl.col("owner") != pl.col("subject"), "owner")
    kept = values.unique(["subject", "relation"], keep="first")
    lost = values.join(kept, FACT_COLUMNS, "anti", maintain_order="left")
    _notice_lost(lost["owner", "relation", "object", "subject"].iter_rows(), len(lost))
    return Graph.from_facts(moved.join(lost, FACT_COLUMNS, "anti").drop("owner", "other"), graph.notation)


def _notice_lost(rows: Iterable[tuple[str, ...]], count: int) -> None:
    if count:
        lines = (f'{owner}.{name} = "{value}", merged into {node}' for owner, name, value, node in rows)
        notice(listing("Merged nodes differ in these values, which were left out:", lines, count))
