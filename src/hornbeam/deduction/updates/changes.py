"""The table of what an update changed."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS
from hornbeam.graph.rows import ARC, RANK, SOURCE
from hornbeam.runtime.arrays import Ints
from hornbeam.storage.fact_base import FactBase

NO_CHANGES = NO_FACTS.with_columns(change=pl.lit(""))
_WORDS = pl.Series("change", ["added", "removed"])


def change_table(added: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    parts = [
        rows.with_columns(change=pl.lit(word))
        for word, rows in zip(_WORDS, (added, removed), strict=True)
        if len(rows)
    ]
    return pl.concat(parts).sort(FACT_COLUMNS) if parts else NO_CHANGES


def edge_changes(base: FactBase, added: Ints, removed: Ints) -> pl.DataFrame | None:
    """The same table from rows of ids, which sort far faster than names. `None` unless all are edges."""
    vocabulary, rows = base.vocabulary, np.concatenate([added, removed])
    if not len(rows):
        return NO_CHANGES
    nodes, relations = len(vocabulary.nodes), len(vocabulary.predicates)
    if not vocabulary.are_of(rows, EDGE).all() or nodes**2 * relations >= 2**63:
        return None
    subjects, objects = vocabulary.nodes.places(np.concatenate(rows.T[SOURCE:RANK])).reshape(2, -1)
    relation_places = vocabulary.relation_names().rank("ordinal").to_numpy() - 1
    order = np.argsort(
        (subjects * np.int64(relations) + relation_places[rows[:, ARC] >> 1]) * nodes + objects
    )
    words = _WORDS.gather((order >= len(added)).astype(np.uint32))
    return vocabulary.decode(rows.take(order, axis=0)).hstack([words])
