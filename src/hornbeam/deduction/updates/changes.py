"""The table of what an update changed."""

import numpy as np
import polars as pl

from hornbeam.deduction.chase.results import relation_names
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS, fact_rows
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
    nodes, relations = base.vocabulary.nodes, relation_names(base)
    arcs, subjects, objects = np.concatenate([added.T[:3], removed.T[:3]], axis=1)
    if not len(arcs):
        return NO_CHANGES
    kinds = {base.vocabulary.predicate(arc).kind for arc in np.flatnonzero(np.bincount(arcs)).tolist()}
    if kinds != {EDGE} or len(nodes) ** 2 * len(relations) >= 2**63:
        return None
    places = nodes.places(np.concatenate([subjects, objects]))
    relation_places = relations.rank("ordinal").to_numpy() - 1
    keys = places[: len(arcs)] * np.int64(len(relations)) + relation_places[arcs >> 1]
    order = np.argsort(keys * len(nodes) + places[len(arcs) :])
    table = fact_rows(
        nodes.decode(subjects[order]),
        relations.gather(arcs[order] >> 1),
        nodes.decode(objects[order]),
        EDGE,
    )
    return table.hstack([_WORDS.gather((order >= len(added)).astype(np.uint32))])
