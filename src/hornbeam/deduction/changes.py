"""The table of what an update changed."""

import numpy as np
import polars as pl

from hornbeam.deduction.facts_table import relation_names
from hornbeam.graph import EDGE, FACT_COLUMNS, NO_FACTS, fact_rows
from hornbeam.matching.store import Store
from hornbeam.runtime.arrays import Ints

NO_CHANGES = NO_FACTS.with_columns(change=pl.lit(""))
_WORDS = pl.Series("change", ["added", "removed"])


def change_table(added: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    parts = [
        rows.with_columns(change=pl.lit(word))
        for word, rows in zip(_WORDS, (added, removed), strict=True)
        if len(rows)
    ]
    return pl.concat(parts).sort(FACT_COLUMNS) if parts else NO_CHANGES


def edge_changes(store: Store, added: Ints, removed: Ints) -> pl.DataFrame | None:
    """The same table from rows of ids, which sort far faster than names. `None` unless all are edges."""
    nodes, relations = store.vocabulary.nodes, relation_names(store)
    labels, subjects, objects = np.concatenate([added.T[:3], removed.T[:3]], axis=1)
    if not len(labels):
        return NO_CHANGES
    kinds = {store.vocabulary.predicate(label).kind for label in np.flatnonzero(np.bincount(labels)).tolist()}
    if kinds != {EDGE} or len(nodes) ** 2 * len(relations) >= 2**63:
        return None
    places = nodes.places(np.concatenate([subjects, objects]))
    relation_places = relations.rank("ordinal").to_numpy() - 1
    keys = places[: len(labels)] * np.int64(len(relations)) + relation_places[labels >> 1]
    order = np.argsort(keys * len(nodes) + places[len(labels) :])
    table = fact_rows(
        nodes.decode(subjects[order]),
        relations.gather(labels[order] >> 1),
        nodes.decode(objects[order]),
        EDGE,
    )
    return table.hstack([_WORDS.gather((order >= len(added)).astype(np.uint32))])
