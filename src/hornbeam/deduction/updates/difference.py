"""The batch that turns the stored facts into those of a new graph."""

import numpy as np
import polars as pl

from hornbeam.deduction.updates.base_facts import NO_BATCH, BaseFacts, are_named
from hornbeam.deduction.updates.reindexing import Translator
from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS, PROPERTIES
from hornbeam.graph.graph import Graph
from hornbeam.graph.notation import split_spellings
from hornbeam.graph.rows import NO_ROWS, where
from hornbeam.storage.fact_base import FactBase


def difference(stored: pl.DataFrame, wanted: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows to add and to remove so that `stored` becomes `wanted`, spellings and properties included."""
    if PROPERTIES in [*stored.columns, *wanted.columns]:
        header = NO_FACTS.with_columns(pl.lit("").alias(PROPERTIES))
        stored, wanted = (pl.concat([header, table], how="diagonal") for table in (stored, wanted))
    add, remove = (
        one.join(other, one.columns, "anti", nulls_equal=True)
        for one, other in ((wanted, stored), (stored, wanted))
    )
    # A removal takes a fact away in all its spellings and parallel edges, so those that stay are added again.
    remove = remove[FACT_COLUMNS]
    is_respelled = pl.struct(FACT_COLUMNS).is_in(split_spellings(remove)[0].to_struct().implode())
    again = wanted.filter(split_spellings(wanted)[0].select(is_respelled).to_series())
    return pl.concat([add, again]), remove


def difference_by_id(stored: BaseFacts, graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`difference`, where spellings and properties agree. Only distinct names and changes are text."""
    wanted = BaseFacts(FactBase(graph))
    return _only_in(wanted, stored), _only_in(stored, wanted)


def _only_in(ours: BaseFacts, theirs: BaseFacts) -> pl.DataFrame:
    own, other, parts = ours.base.vocabulary, theirs.base.vocabulary, [NO_ROWS]
    translator = Translator(own, other, add=False)
    for predicate, rows in ours.by_predicate(NO_BATCH).items():
        is_shared = are_named(translated := translator.facts(predicate, rows))
        is_shared[is_shared] = theirs.base.ranks(where(translated, is_shared)) == 0
        parts.append(where(rows, ~is_shared))
    listed = ours.listed(NO_BATCH)
    is_listed = np.isin(other.nodes.encode(own.nodes.decode(listed)), theirs.listed(NO_BATCH))
    return ours.table(np.concatenate(parts), listed[~is_listed])
