"""The mapping between attribute values and int32 ids."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.graph.datatypes import canonical_value
from hornbeam.graph.names import Names
from hornbeam.graph.ordering import order_values
from hornbeam.graph.values import UNKNOWN, Value
from hornbeam.runtime.arrays import Ints

# A key is `kind text`. No kind contains a space.
_SEPARATOR = " "


class ValueTable:
    """Canonical values, numbered from 0. Like names, they are only ever appended."""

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
        return self.keys.add(_SEPARATOR.join(canonical_value(value)))

    def encode(self, kinds: pl.Series, texts: pl.Series, add: bool) -> Ints:
        """The id of each value. A new one is appended, or without `add` gives `ABSENT`."""
        keys = kinds.cast(pl.String) + _SEPARATOR + texts.cast(pl.String)
        return self.keys.add_all(keys) if add else self.keys.encode(keys)

    def decode(self, ids: NDArray[Any]) -> pl.DataFrame:
        parts = self.keys.decode(ids).str.splitn(_SEPARATOR, 2)
        return parts.struct.rename_fields(["kind", "text"]).struct.unnest()

    def unknown_ids(self) -> Ints:
        if not len(self):
            return np.empty(0, np.int32)
        return self.keys.series.str.starts_with(UNKNOWN + _SEPARATOR).arg_true().to_numpy().astype(np.int32)

    def ordering(self) -> Ints:
        return order_values(self.decode(np.arange(len(self))))
