"""The mapping between attribute values and int32 ids."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.graph.names import Names
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.values import NUMBER, UNKNOWN, Value, parse_number

# No kind holds a space, so the first one ends it.
_SEPARATOR = " "


class ValueTable:
    """Values numbered from 0. Like names, they are only ever appended."""

    def __init__(self, keys: Names) -> None:
        self.keys = keys

    @classmethod
    def of(cls, kinds: pl.Series, texts: pl.Series) -> tuple[Self, Ints]:
        """The table of these values, and the id of each."""
        keys = kinds + _SEPARATOR + texts
        names = Names.of(keys)
        return cls(names), names.encode(keys)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, number: int) -> Value:
        return Value(*self.keys[number].split(_SEPARATOR, 1))

    def copy(self) -> Self:
        return type(self)(self.keys.copy())

    def add(self, value: Value) -> int:
        return self.keys.add(_SEPARATOR.join(value))

    def encode(self, kinds: pl.Series, texts: pl.Series, add: bool) -> Ints:
        """The id of each value. One that is not here is appended, or else gives `ABSENT`."""
        keys = kinds.cast(pl.String) + _SEPARATOR + texts.cast(pl.String)
        return self.keys.add_all(keys) if add else self.keys.encode(keys)

    def decode(self, ids: NDArray[Any]) -> pl.DataFrame:
        """The columns `kind` and `text` of these values."""
        parts = self.keys.decode(ids).str.splitn(_SEPARATOR, 2)
        return parts.struct.rename_fields(["kind", "text"]).struct.unnest()

    def unknown_ids(self) -> Ints:
        if not len(self):
            return np.empty(0, np.int32)
        return self.keys.series.str.starts_with(UNKNOWN + _SEPARATOR).arg_true().to_numpy().astype(np.int32)

    def ordering(self) -> Ints:
        """A row (kind, position) for each value: values of one kind compare as their positions do.

        An unknown value has the kind -1.
        """
        frame = self.decode(np.arange(len(self)))
        kinds = frame["kind"].rank("dense").cast(pl.Int32).to_numpy(writable=True)
        kinds[self.unknown_ids()] = -1
        positions = frame["text"].rank("dense").cast(pl.Int32).to_numpy(writable=True)
        ids = (frame["kind"] == NUMBER).arg_true().to_numpy()
        texts = frame["text"].gather(ids)
        numbers = texts.cast(pl.Float64).to_numpy()
        if len(numbers) and np.abs(numbers).max() >= 2**53:  # Floats cannot tell such integers apart.
            numbers = np.array([parse_number(text) for text in texts], object)
        positions[ids[np.argsort(numbers)]] = np.arange(len(ids))
        return rows_of(kinds, positions)
