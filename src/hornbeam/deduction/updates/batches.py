"""A batch of changes to the stored facts, by name and as it was written."""

from typing import Any, NamedTuple

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, NO_FACTS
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
    removed = pl.concat([removed, named]) if len(removed) else named
    return Batch(added, removed, notation)


def journal_rows(batch: Batch) -> pl.DataFrame:
    return pl.concat([batch.remove.with_columns(added=False), batch.add.with_columns(added=True)])


def folded_journal(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Several batches as one: the additions that no later row removes, and every removal."""
    numbered = split_spellings(rows)[0].with_row_index("row", 1)
    last_removal = pl.when("added").then(0).otherwise("row").max().over(FACT_COLUMNS)
    is_final = numbered.select(pl.col("row") > last_removal).to_series()
    return rows.filter(is_final).drop("added"), rows.filter(added=False).drop("added")
