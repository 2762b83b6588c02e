"""Deduced facts as a facts table: ids become names here."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from hornbeam.deduction.chase.cells import is_known
from hornbeam.deduction.chase.chase import Chase
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NO_FACTS
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.runtime.arrays import Ints, Longs, offsets_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.runtime.workers import Workers
from hornbeam.storage.auxiliary import FIRST_TOKEN

_FACTS_PER_BATCH = 1 << 18


def still_unknown(chase: Chase, chosen: Ints | None = None) -> Ints:
    """The cells, among all or the chosen, that a head created and that have no value."""
    cells = chase.cells()
    chosen = cells.every() if chosen is None else chosen
    positions, ids = cells.contents(chosen)
    return np.delete(chosen, positions[ids < FIRST_TOKEN])


def _unknown_rows(chase: Chase, places: Ints) -> tuple[Ints, pl.DataFrame]:
    """The subjects' places, and the rows of unknown values. Classes are numbered in order of appearance."""
    base, cells = chase.base, chase.cells()
    unknown = still_unknown(chase)
    if not len(unknown):
        return unknown, NO_FACTS
    attributes, nodes = cells.keys(unknown).T
    frame = pl.DataFrame(
        {
            "place": places[nodes],
            "subject": base.vocabulary.nodes.decode(nodes),
            "relation": base.vocabulary.relation_names().gather(attributes >> 1),
            "root": cells.roots(unknown),
        }
    ).sort("place", "relation")
    # A class that holds one of the graph's own unknown values keeps that number.
    every = cells.every() if len(base.unknown_values) else unknown[:0]
    contents = cells.contents(every)
    positions, ids = contents[:, np.isin(contents[1], base.unknown_values)]
    numbers = pl.col("text").str.slice(1).cast(pl.Int64, strict=False)
    stored = base.graph.values.decode(ids).with_columns(root=cells.roots(every[positions]))
    highest = base.graph.values.decode(base.unknown_values).select(numbers.max()).item() or 0
    classes = frame.select(pl.col("root").unique(maintain_order=True))
    classes = classes.join(
        stored.group_by("root").agg(number=numbers.min()), "root", "left", maintain_order="left"
    )
    classes = classes.with_columns(pl.col("number").fill_null(highest + pl.col("number").is_null().cum_sum()))
    frame = frame.join(classes, "root", "left", maintain_order="left")
    rows = frame.select("subject", "relation", object=pl.format("#{}", "number"), kind=pl.lit(UNKNOWN))
    return frame["place"].to_numpy(), rows


def deduced_facts(chase: Chase, threads: int | None = 1) -> Iterator[pl.DataFrame]:
    """What the input did not hold, sorted, in one batch or more."""
    base, nodes = chase.base, chase.base.vocabulary.nodes
    places = nodes.places(np.arange(len(nodes), dtype=np.int32))
    shown = base.vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE)
    arcs = [arc for arc in shown if base.facts.directories[arc].any()]
    tables = np.concatenate([np.empty((0, 4), np.int64), *map(base.tables, arcs)])
    relation_places = base.vocabulary.relation_names().rank("ordinal").to_numpy()
    tables = tables[np.argsort(pair_keys(places[tables[:, SOURCE]], relation_places[tables[:, ARC] >> 1]))]
    table_places, sizes = places[tables[:, SOURCE]], offsets_of(tables[:, 3])
    unknown_places, unknown = _unknown_rows(chase, places)
    only_edges = all(base.vocabulary.predicate(arc).kind == EDGE for arc in arcs)
    batch_starts = np.arange(_FACTS_PER_BATCH, sizes[-1], _FACTS_PER_BATCH)
    cuts = table_places[np.searchsorted(sizes, batch_starts, "right") - 1]
    by_place = np.empty_like(places)
    by_place[places] = np.arange(len(places))

    def batches() -> Iterator[tuple[Ints, pl.DataFrame]]:
        for bounds in pairwise([0, *np.unique(cuts).tolist(), len(places)]):
            begin, end = np.searchsorted(table_places, np.array(bounds, np.int32))
            yield base.facts_in(tables[begin:end]), unknown[slice(*np.searchsorted(unknown_places, bounds))]

    def table(batch: tuple[Ints, pl.DataFrame]) -> pl.DataFrame:
        rows, unknown_rows = batch
        rows = rows if rows[:, RANK].all() else rows[rows[:, RANK] > 0]
        if only_edges:
            return base.vocabulary.decode(_by_object(rows, places, by_place))
        is_value = base.vocabulary.are_of(rows, ATTRIBUTE)
        known = base.vocabulary.decode(rows[~is_value | is_known(base, rows[:, TARGET])])
        return pl.concat([known, unknown_rows]).sort(FACT_COLUMNS)

    with Workers(threads) as workers:
        yield from workers.stream(table, batches())


def _by_object(rows: Ints, places: Ints, by_place: Ints) -> Ints:
    """Sort the objects within each run of one arc and subject, far quicker than sorting names."""
    keys: Longs = np.cumsum(run_starts(rows[:, ARC]) | run_starts(rows[:, SOURCE])) << 32
    keys |= places[rows[:, TARGET]]
    keys.sort()
    rows[:, TARGET] = by_place[keys & 0xFFFFFFFF]
    return rows
