"""A batch of changes to the stored facts, by name and as it was written."""

from typing import Any, NamedTuple

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS, PROPERTIES, TRIPLE, concat_facts
from hornbeam.graph.edge_properties import edge_properties_in
from hornbeam.graph.notation import Notation, split_spellings
from hornbeam.io.graphs.options import ReadOptions
from hornbeam.io.graphs.reader import Existing, Reader


class Batch(NamedTuple):
    add: pl.DataFrame
    remove: pl.DataFrame
    notation: Notation
    """The notation after the batch, except for its spellings."""


def read_batch(existing: Existing, add: Any, remove: Any, nodes: Any, options: ReadOptions) -> Batch:
    added, notation, named, removed = NO_FACTS, existing.notation, NO_FACTS, NO_FACTS
    if remove is not None:
        named = Reader(options, existing, is_removal=True).read_as_text([remove]).facts
    if add is not None or nodes is not None:
        # A batch that removes a blank node's fact and adds another is editing that node.
        reader = Reader(options, existing, removed=named)
        added, notation, removed = reader.read_as_text([] if add is None else [add], nodes)
    if len(removed) and len(named):
        # A number that the batch removes must not come back as text.
        gone = removed.join(split_spellings(named)[0], FACT_COLUMNS, "semi").drop("kind")
        added = added.join(gone, gone.columns, "anti", maintain_order="left")
    removed = concat_facts([removed, named]) if len(removed) else named
    return Batch(added, removed, notation)


def batch_of_edges(
    properties: pl.DataFrame, add: pl.DataFrame, remove: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """A batch's facts to add and to remove without their properties, and `Graph.edge_properties` after it.

    A removal with properties takes that one edge, and one without takes all its parallel edges.
    """
    if properties.is_empty() and PROPERTIES not in [*add.columns, *remove.columns]:
        return add, remove, properties
    whole = remove.filter(pl.col(PROPERTIES).is_null()) if PROPERTIES in remove.columns else remove
    single = edge_properties_in(remove).join(properties, properties.columns, "semi")
    kept = properties.join(whole.filter(kind=EDGE), TRIPLE, "anti").join(single, properties.columns, "anti")
    last = single.join(kept, TRIPLE, "anti").select(*TRIPLE, kind=pl.lit(EDGE))
    if len(added := edge_properties_in(add)):
        kept = pl.concat([kept, added]).unique()
    return add[FACT_COLUMNS], pl.concat([whole[FACT_COLUMNS], last]), kept.sort(kept.columns)


def journal_rows(batch: Batch) -> pl.DataFrame:
    return pl.concat([batch.remove.with_columns(added=False), batch.add.with_columns(added=True)])


def folded_journal(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Several batches as one: the additions that no later row removes, and every removal."""
    numbered = split_spellings(rows)[0].with_row_index("row", 1)
    last_removal = pl.when("added").then(0).otherwise("row").max().over(FACT_COLUMNS)
    is_final = numbered.select(pl.col("row") > last_removal).to_series()
    return rows.filter(is_final).drop("added"), rows.filter(added=False).drop("added")
