"""The table of what an update changed."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, NO_FACTS
from hornbeam.graph.rows import ARC, RANK, SOURCE
from hornbeam.graph.values import UNKNOWN
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.messages import counted, notice
from hornbeam.storage.fact_base import FactBase

_NO_CHANGES = NO_FACTS.with_columns(change=pl.lit(""))
_WORDS = pl.Series("change", ["added", "removed"])


def change_table(added: pl.DataFrame, removed: pl.DataFrame) -> pl.DataFrame:
    named = zip(_WORDS, (added, removed), strict=True)
    parts = [rows.with_columns(change=pl.lit(word)) for word, rows in named if len(rows)]
    return pl.concat(parts).sort(FACT_COLUMNS) if parts else _NO_CHANGES


def changes_between(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    return change_table(without(after, before), without(before, after))


def without(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return table.join(other, FACT_COLUMNS, "anti")


def unnumbered(facts: pl.DataFrame) -> pl.DataFrame:
    """Write each unknown value as `#`, since two chases number them differently."""
    return facts.with_columns(object=pl.when(kind=UNKNOWN).then(pl.lit("#")).otherwise("object"))


def notice_absent(count: int) -> None:
    if count:
        notice(f"Ignored {counted(count, 'fact')} to remove that the graph does not store.")


def edge_changes(base: FactBase, added: Ints, removed: Ints) -> pl.DataFrame | None:
    """`change_table` from ids, which sort far faster than names. `None` unless all facts are edges."""
    vocabulary, rows = base.vocabulary, np.concatenate([added, removed])
    if not len(rows):
        return _NO_CHANGES
    nodes, relations = len(vocabulary.nodes), len(vocabulary.predicates)
    if not vocabulary.are_of(rows, EDGE).all() or nodes**2 * relations >= 2**63:
        return None
    subjects, objects = vocabulary.nodes.places(np.concatenate(rows.T[SOURCE:RANK])).reshape(2, -1)
    relation_places = vocabulary.relation_names().rank("ordinal").to_numpy() - 1
    keys = (subjects * np.int64(relations) + relation_places[rows[:, ARC] >> 1]) * nodes + objects
    order = np.argsort(keys)
    words = _WORDS.gather((order >= len(added)).astype(np.uint32))
    return vocabulary.decode(rows.take(order, axis=0)).hstack([words])
