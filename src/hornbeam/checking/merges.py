"""Accepted merges of nodes and of relations, and the graph after them."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from hornbeam.graph.columns import (
    EDGE,
    FACT_COLUMNS,
    LABEL,
    NO_FACTS,
    NODE,
    PROPERTIES,
    TRIPLE,
    concat_facts,
    fact_rows,
)
from hornbeam.graph.graph import Graph
from hornbeam.graph.mapped_tables import MappedTable, node_prefixes
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.rows import TARGET
from hornbeam.graph.values import UNKNOWN
from hornbeam.io.findings.columns import INVERSE_OF, MERGES, PAIR, RELATION, SAME_AS
from hornbeam.io.findings.decisions import Decisions
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import listing, notice

NO_MERGES = NO_FACTS.with_columns(accepted=True)
_IS_RELATION, _IS_EDGE = pl.col("kind") == RELATION, pl.col("kind") == EDGE
_ORIGIN = ["owner", "was", "other"]
"""The columns that hold a moved fact's earlier names."""
_MOST_LISTED = 100


def decided_merges(graph: Graph, files: Sequence[Decisions]) -> pl.DataFrame:
    """A facts table of the decisions to merge or not, with `accepted`. Of two files, the later one counts."""
    decided = NO_MERGES.with_columns(line=pl.lit(0, pl.Int64), file=pl.lit(0))
    for number, file in enumerate(files):
        rows = file.rows.filter(MERGES)
        is_known = have_names(graph, rows, "subject") & have_names(graph, rows, "object")
        rows = rows.filter(is_known).with_columns(pl.col("line").cast(pl.Int64), file=pl.lit(number))
        decided = pl.concat([decided, rows[decided.columns]]).filter(PAIR.is_last_distinct())
    for is_chosen in (_IS_RELATION, ~_IS_RELATION):
        _refuse_contradictions(decided.filter(is_chosen), files)
    return decided[NO_MERGES.columns]


def have_names(graph: Graph, merges: pl.DataFrame, end: str) -> pl.Series:
    """Whether the graph has the node or relation at this end of each merge."""
    names = merges[end]
    as_relations, as_nodes = (pl.Series(known.encode(names) >= 0) for known in (graph.relations, graph.nodes))
    return as_relations.zip_with(merges["kind"] == RELATION, as_nodes)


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
    is_turned = _IS_EDGE & pl.col("relation").is_in([name for name, move in relations.items() if move[1]])

    def in_edges(column: str, names: dict[str, str]) -> pl.Expr:
        return pl.when(_IS_EDGE).then(pl.col(column).replace(names)).otherwise(column)

    subject, target = pl.col("subject").replace(nodes), in_edges("object", nodes)
    return facts.with_columns(
        subject=pl.when(is_turned).then(target).otherwise(subject),
        relation=in_edges("relation", {name: move[0] for name, move in relations.items()}),
        object=pl.when(is_turned).then(subject).otherwise(target),
    )


def with_listed_nodes(graph: Graph) -> pl.DataFrame:
    """The facts table, with a row for each listed node, which so outlasts its facts."""
    return concat_facts([graph.to_frame(), fact_rows(graph.nodes.decode(graph.listed_nodes), "", "", NODE)])


def merged(graph: Graph, merges: pl.DataFrame, original: Graph | None = None) -> Graph:
    """The graph with every fact of a merged name moved to the name that stays, and no `sameAs` between them.

    Where there is room for one value only, that of the node that stays is kept. The `original` says which
    attributes have one value a node, so that one added value does not change that for all the nodes.
    """
    if merges.is_empty():
        return graph
    facts = with_listed_nodes(graph).with_columns(owner="subject", other="object", was="relation")
    moved = renamed(facts, merges).with_row_index("row")
    is_new_loop = (pl.col("subject") == pl.col("object")) & (pl.col("owner") != pl.col("other"))
    moved = moved.remove(_IS_EDGE & is_new_loop & pl.col("relation").str.ends_with(SAME_AS))
    losers = _second_values(moved, original or graph), _second_rows(moved, graph.notation.tables)
    kept = moved.join(pl.concat(losers), "row", "anti").drop("row", "owner", "other", "was")
    _notice_lost(
        pl.concat(losers), kept.filter(pl.col("subject").is_in(pl.concat(losers)["subject"].implode()))
    )
    return Graph.from_facts(kept, graph.notation)


def _second_values(moved: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """The rows of single-valued attributes and foreign keys that lose to those of another merged node."""
    tables, is_moved = graph.notation.tables, pl.col("owner") != pl.col("subject")
    slot = pl.concat_str(node_prefixes(tables, pl.col("subject")), "relation", _IS_EDGE, separator="\0")
    keys = [(table.node_prefix, key.relation) for table in tables for key in table.foreign_keys]
    arcs = [2 * graph.relations.find(name) for name in {name for _, name in keys} if name in graph.relations]
    rows = graph.rows([*arcs, *map(graph.attribute_arc, range(len(graph.attributes)))])
    repeats = rows[1:][(rows[1:, :TARGET] == rows[:-1, :TARGET]).all(axis=1)]
    several = graph.vocabulary.decode(repeats).select(slot.unique()).to_series()
    is_value = ~pl.col("kind").is_in([EDGE, LABEL, NODE])
    is_key = slot.is_in([f"{prefix}\0{relation}\0true" for prefix, relation in keys])
    single = moved.filter(is_moved.any().over("subject"), pl.col("was") == pl.col("relation"))
    single = single.filter(is_value | is_key, ~slot.is_in(several.implode()))
    single = single.sort(pl.col("kind") == UNKNOWN, is_moved, "owner", "row")
    return single.filter(pl.col("owner") != pl.col("owner").first().over("subject", slot))


def _second_rows(moved: pl.DataFrame, tables: Sequence[MappedTable]) -> pl.DataFrame:
    """The edges that fall on another in a table that has one row an edge. A row with properties wins."""
    single = [table for table in tables if table.has_one_row_an_edge]
    if not single or PROPERTIES not in moved.columns:
        return moved.clear()
    is_held = pl.col("relation").is_in([table.name for table in single])
    if any(table.name_column for table in single):
        is_held |= ~pl.col("relation").is_in([table.name for table in tables if table.ends])
    steps = pl.sum_horizontal(pl.col(old) != pl.col(new) for old, new in zip(_ORIGIN, TRIPLE, strict=True))
    edges = moved.filter(_IS_EDGE, is_held, pl.col(PROPERTIES).is_not_null()).sort(steps, *_ORIGIN, "row")
    return edges.filter(pl.struct(_ORIGIN) != pl.struct(_ORIGIN).first().over(TRIPLE))


def _notice_lost(losers: pl.DataFrame, kept: pl.DataFrame) -> None:
    """A value that is only spelled in another way is not lost."""
    losers, kept = (split_spellings(facts)[0] for facts in (losers.remove(kind=UNKNOWN), kept))
    lost = losers.join(kept, kept.columns, "anti", nulls_equal=True).sort("subject", "relation", "row")

    def line(row: dict[str, str]) -> str:
        if row["kind"] != EDGE:
            return f'{row["owner"]}.{row["relation"]} = "{row["object"]}", merged into {row["subject"]}'
        edge = f"{row['was']}({row['owner']}, {row['other']}) {row.get(PROPERTIES) or ''}".rstrip()
        return f"{edge}, merged into {row['object' if row['owner'] == row['subject'] else 'subject']}"

    if len(lost):
        heading = "Merged nodes differ in these values, which were left out:"
        notice(listing(heading, map(line, lost.iter_rows(named=True)), len(lost), _MOST_LISTED))
