"""Accepted additions, removals and replacements, as edits of the facts in their written form."""

from collections.abc import Sequence

import polars as pl

from hornbeam.checking.merges import with_listed_nodes
from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS, PROPERTIES, concat_facts
from hornbeam.graph.datatypes import are_ill_typed, spell_numbers
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import respelled, split_spellings
from hornbeam.graph.properties import typed
from hornbeam.graph.values import NUMBER, TEXT, XSD
from hornbeam.io.findings.columns import ACTION, REPLACE
from hornbeam.io.findings.decisions import Decisions, verdicts
from hornbeam.io.graphs.cleaning import clean_rows
from hornbeam.io.tables.bad_rows import BadRows

NEW = [f"new_{name}" for name in FACT_COLUMNS]
"""The columns of what a fact becomes."""
AS_NEW, FROM_NEW = dict(zip(FACT_COLUMNS, NEW, strict=True)), dict(zip(NEW, FACT_COLUMNS, strict=True))
NO_EDITS = pl.DataFrame(schema=dict.fromkeys([*FACT_COLUMNS, *NEW], pl.String))


def canonical_facts(facts: pl.DataFrame) -> pl.DataFrame:
    return facts.with_columns(split_spellings(facts[FACT_COLUMNS])[0])


def edits_of(
    graph: Graph, files: Sequence[Decisions], added: pl.DataFrame, removed: pl.DataFrame
) -> pl.DataFrame:
    """A fact in each of its spellings, and `NEW`. An addition has no fact, and a removal no `NEW`."""
    gone = respelled(canonical_facts(removed)[FACT_COLUMNS].unique(), graph.notation.spellings)
    edits = pl.concat([NO_EDITS, *(_new_facts(graph, file, added, gone) for file in files)])
    return pl.concat([edits, gone.join(edits, FACT_COLUMNS, "anti")], how="diagonal").unique(
        maintain_order=True
    )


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
    # A fact that the graph has gets no second spelling.
    stored = canonical_facts(facts.join(added, "subject", "semi") if len(added) else NO_FACTS)
    is_new = canonical_facts(added).with_row_index().join(stored, FACT_COLUMNS, "anti")["index"]
    parts = facts.join(old, FACT_COLUMNS, "anti"), replaced.rename(FROM_NEW), added[is_new]
    return Graph.from_facts(concat_facts(parts), graph.notation)
