"""Accepted additions, removals and replacements, as edits of the facts in their written form."""

from collections.abc import Sequence

import polars as pl

from hornbeam.checking.merges import with_listed_nodes
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, PROPERTIES, concat_facts
from hornbeam.graph.datatypes import are_ill_typed, spell_numbers
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import respelled, split_spellings
from hornbeam.graph.properties import typed
from hornbeam.graph.rows import SOURCE, TARGET
from hornbeam.graph.values import NUMBER, TEXT, XSD
from hornbeam.io.findings.columns import (
    ACTION,
    ADDS,
    MERGES,
    REMOVE,
    REPLACE,
    REPLACEMENT,
    REPLACES,
    VIOLATION,
)
from hornbeam.io.findings.decisions import WAIVES, Decisions, verdicts
from hornbeam.io.graphs.cleaning import clean_rows
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.messages import notice

NEW = [f"new_{name}" for name in FACT_COLUMNS]
"""The columns of what a fact becomes."""
AS_NEW, FROM_NEW = dict(zip(FACT_COLUMNS, NEW, strict=True)), dict(zip(NEW, FACT_COLUMNS, strict=True))
NO_EDITS = pl.DataFrame(schema=dict.fromkeys([*FACT_COLUMNS, *NEW], pl.String))


def canonical_facts(facts: pl.DataFrame) -> pl.DataFrame:
    return facts.with_columns(split_spellings(facts[FACT_COLUMNS])[0])


def are_stored(graph: Graph, facts: pl.DataFrame) -> pl.Series:
    rows = graph.vocabulary.encode(split_spellings(facts[FACT_COLUMNS])[0])
    return pl.Series(graph.has(rows) & (rows[:, SOURCE] | rows[:, TARGET] >= 0))


def with_usable_replacements(graph: Graph, files: Sequence[Decisions]) -> list[Decisions]:
    """Nothing takes the place of a fact that has gone, or that a later file decides on again. A fact stays
    if its replacement is no node of the graph, which is likelier a slip than a new node."""
    usable, later = list[Decisions](), pl.Series(dtype=pl.String)
    fact, replaces = pl.concat_str(FACT_COLUMNS, separator="\0"), pl.col(ACTION) == REPLACE
    # `check` offers no replacement, so accepting its removal says nothing against one.
    only_blames = pl.col(VIOLATION).is_not_null() & (pl.col(ACTION) == REMOVE)
    for file in reversed(files):
        rows = file.rows.filter(pl.col(ACTION).is_not_null())
        is_stale = replaces & (fact.is_in(later.implode()) | ~are_stored(graph, rows))
        rows = rows.with_columns(pl.when(is_stale).then(pl.lit(REMOVE)).otherwise(ACTION).alias(ACTION))
        is_node = (pl.col("kind") == EDGE) | (pl.col(REPLACES) == "subject")
        is_unknown = pl.lit(pl.Series(graph.nodes.encode(rows[REPLACEMENT].fill_null("")) < 0))
        is_slip = replaces & is_node & is_unknown & pl.col("accepted")
        if len(slips := rows.filter(is_slip)):
            notice(file.describe(slips, "left unused, for a replacement that is no node of the graph:"))
        usable.insert(0, file._replace(rows=(rows := rows.remove(is_slip))))
        later = pl.concat([later, rows.remove(ADDS | MERGES | WAIVES | only_blames).select(fact).to_series()])
    return usable


def edits_of(
    graph: Graph, files: Sequence[Decisions], added: pl.DataFrame, removed: pl.DataFrame
) -> pl.DataFrame:
    """A fact in each of its spellings, and `NEW`. An addition has no fact, and a removal no `NEW`."""
    gone = canonical_facts(removed.filter(are_stored(graph, removed)))[FACT_COLUMNS]
    gone = respelled(gone, graph.notation.spellings)
    edits = pl.concat([NO_EDITS, *(_new_facts(graph, file, added, gone) for file in files)])
    edits = edits.filter(pl.col("kind").is_not_null() | ~are_stored(graph, edits[NEW].rename(FROM_NEW)))
    removals = gone.join(edits, FACT_COLUMNS, "anti", maintain_order="left")
    return pl.concat([edits, removals], how="diagonal").unique(maintain_order=True)


def _new_facts(graph: Graph, file: Decisions, added: pl.DataFrame, gone: pl.DataFrame) -> pl.DataFrame:
    """A reviewer may have typed these values, so they are checked as a graph's are."""
    rows = file.rows.with_columns(pl.col("line").alias("place"), line=pl.int_range(pl.len()))
    new = verdicts(rows).filter("holds", "adds").join(added, FACT_COLUMNS, "semi")
    old = respelled(canonical_facts(rows.filter(pl.col(ACTION) == REPLACE)), graph.notation.spellings)
    old = old.join(gone, FACT_COLUMNS, "semi").select("line", pl.col(FACT_COLUMNS).name.prefix("old_"))
    new = new.join(old, "line", "left", maintain_order="left").with_columns(
        line=pl.lit(rows["place"]).gather("line")
    )
    new = clean_rows(_in_the_usual_kind(new, graph), bad := BadRows(file.source, file.unit))
    bad.settle(skip=False, remedy="Nothing was changed. Correct these rows.")
    edits = new.rename(AS_NEW).rename(lambda name: name.removeprefix("old_"))
    return edits.select(NO_EDITS.columns).cast(pl.String)


def _in_the_usual_kind(new: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """A replacement keeps the datatype of what it replaces, and a stray text gives way to a number."""
    usual = typed(new[["relation"]], graph)["kind"]
    is_number = (new["old_kind"] == TEXT) & (usual == NUMBER) & spell_numbers(new["object"]).is_not_null()
    kinds = new["kind"].set(is_number.fill_null(False), NUMBER)
    for datatype in new["old_kind"].filter(new["old_kind"].str.starts_with(XSD)).unique():
        fits = (new["old_kind"] == datatype) & ~are_ill_typed(datatype, new["object"])
        kinds = kinds.set(fits.fill_null(False), datatype)
    return new.with_columns(kinds)


def edited(graph: Graph, edits: pl.DataFrame) -> Graph:
    """A replaced edge keeps its properties. A node that loses its last fact stays only if it is listed."""
    if edits.is_empty():
        return graph
    facts, old = with_listed_nodes(graph), edits.drop_nulls("kind")
    replaced = facts.join(old.drop_nulls("new_kind"), FACT_COLUMNS).select(*NEW, pl.col(f"^{PROPERTIES}$"))
    added = edits.filter(pl.col("kind").is_null())[NEW].rename(FROM_NEW)
    parts = facts.join(old, FACT_COLUMNS, "anti"), replaced.rename(FROM_NEW), added
    return Graph.from_facts(concat_facts(parts), graph.notation)
