"""Values as names for a directory. Unknown ones sort last and by number, so an id tells which it is."""

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.distributed.directory import Directory
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.values import NUMBER, UNKNOWN

_KNOWN, UNKNOWN_KEY = "k", "u"
_DIGITS = 20


def keys_of(values: pl.DataFrame) -> pl.Series:
    """The key for each row of `kind` and `text`."""
    unknown = UNKNOWN_KEY + pl.col("text").str.slice(1).str.zfill(_DIGITS)
    known = pl.concat_str(pl.lit(_KNOWN), "kind", pl.lit(" "), "text")
    return values.select(name=pl.when(kind=UNKNOWN).then(unknown).otherwise(known)).to_series()


def values_of(keys: pl.Series) -> pl.DataFrame:
    """The `kind` and `text` of each key."""
    key = pl.col(keys.name)
    unknown = pl.format(UNKNOWN + " #{}", key.str.slice(1).cast(pl.Int64, strict=False))
    spelled = pl.when(key.str.starts_with(_KNOWN)).then(key.str.slice(1)).otherwise(unknown)
    parts = keys.to_frame().select(spelled.str.splitn(" ", 2)).to_series()
    return parts.struct.rename_fields(["kind", "text"]).struct.unnest()


def shared_ordering(seat: Seat, values: Directory) -> Exchanges[Ints]:
    """`ValueTable.ordering` of all members' values. Only numbers are not in order by their ids."""
    own = values_of(values.own)
    parts = yield from seat.gather((own["kind"].rle().struct.unnest(), own.filter(kind=NUMBER)))
    runs, numbers = (pl.concat(column) for column in zip(*parts, strict=True))
    codes = np.where((runs["value"] == UNKNOWN).to_numpy(), -1, runs["value"].rank("dense").cast(pl.Int32))
    lengths = runs["len"].to_numpy()
    ordering = rows_of(np.repeat(codes, lengths), np.arange(values.bounds[-1]))
    table, ids = ValueTable.of(numbers["kind"], numbers["text"])
    ordering[np.repeat((runs["value"] == NUMBER).to_numpy(), lengths), 1] = table.ordering()[ids, 1]
    return ordering
