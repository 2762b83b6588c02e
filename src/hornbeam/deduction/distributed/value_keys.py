"""Values as directory keys. Unknown values sort first and by number, so an id shows whether one is known."""

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.distributed.directory import Directory
from hornbeam.graph.ordering import PLACE, SORTS_BY_TEXT, order_values
from hornbeam.graph.values import TEXT, UNKNOWN
from hornbeam.runtime.arrays import Ints

_KNOWN, UNKNOWN_KEY = "k", "#"
_DIGITS = 20


def keys_of(values: pl.DataFrame) -> pl.Series:
    unknown = UNKNOWN_KEY + pl.col("text").str.slice(1).str.zfill(_DIGITS)
    known = pl.concat_str(pl.lit(_KNOWN), "kind", pl.lit(" "), "text")
    return values.select(name=pl.when(kind=UNKNOWN).then(unknown).otherwise(known)).to_series()


def values_of(keys: pl.Series) -> pl.DataFrame:
    key = pl.col(keys.name)
    unknown = pl.format(UNKNOWN + " #{}", key.str.slice(1).cast(pl.Int64, strict=False))
    spelled = pl.when(key.str.starts_with(_KNOWN)).then(key.str.slice(1)).otherwise(unknown)
    parts = keys.to_frame().select(spelled.str.splitn(" ", 2)).to_series()
    return parts.struct.rename_fields(["kind", "text"]).struct.unnest()


def shared_ordering(seat: Seat, values: Directory) -> Exchanges[Ints]:
    """`ValueTable.ordering` of all members' values. Those that sort by their text are in order by id."""
    own = values_of(values.own).with_columns(is_textual=SORTS_BY_TEXT)
    own_runs = own.select(pl.struct("kind", "is_textual").rle()).to_series().struct.unnest().unnest("value")
    parts = yield from seat.gather((own_runs, own.remove(pl.col("is_textual") | (pl.col("kind") == UNKNOWN))))
    runs, others = (pl.concat(column) for column in zip(*parts, strict=True))
    # Each run of text-ordered values is ordered as one placeholder, which gives its kind a scale.
    stand_ins = runs.select("kind", text=pl.lit(""))
    is_other = ~(runs["is_textual"] | (runs["kind"] == UNKNOWN)).to_numpy()
    found = order_values(pl.concat([stand_ins.filter(~is_other), others["kind", "text"]]))
    lengths, ids = runs["len"].to_numpy(), np.arange(values.bounds[-1])
    are_others = np.repeat(is_other, lengths)
    ordering = np.empty((len(ids), 3), np.int32)
    ordering[~are_others] = np.repeat(found[: (~is_other).sum()], lengths[~is_other], axis=0)
    ordering[are_others] = found[(~is_other).sum() :]
    is_text = ~are_others | np.repeat((runs["kind"] == TEXT).to_numpy(), lengths)
    ordering[is_text, PLACE] = ids[is_text]
    return ordering
