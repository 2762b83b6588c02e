"""The mapping between names and int32 ids."""

from collections.abc import Iterator
from itertools import count
from os.path import commonprefix
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.runtime.arrays import Ints, Longs

ABSENT = -1

_FEW_NAMES, _FEW_FOR_A_JOIN = 8, 1000
_FEW_TO_SORT, _CACHED_ROWS = 4096, 1 << 15
_SEARCH_COST = 20
"""Searching for a name costs about as much as hashing this many."""


def distinct(column: pl.Series) -> pl.Series:
    """Each entry once. Categories are small integers, so marking them is quicker than Polars' hashing."""
    if column.dtype != pl.Categorical or column.has_nulls() or len(column) < 1000:
        return column.unique()
    codes = column.to_physical().to_numpy()
    present = np.zeros(int(codes.max()) + 1, np.bool_)
    for start in range(0, len(codes), _CACHED_ROWS):  # NumPy is slow to index by any other type.
        present[codes[start : start + _CACHED_ROWS].astype(np.intp)] = True
    return pl.Series(column.name, np.flatnonzero(present), pl.UInt32).cat.to(column.dtype)


def name_order(names: pl.Series) -> NDArray[Any]:
    """`arg_sort`, which is several times quicker once the names are ordered by their first distinct bytes."""
    if len(names) < _FEW_TO_SORT:
        return names.arg_sort().to_numpy()
    shared = len(commonprefix([str(names.min()).encode(), str(names.max()).encode()]))  # noqa: RUF071 (not paths)
    starts = (names.cast(pl.Binary).bin.slice(shared, 8) + pl.Series([bytes(8)])).bin.head(8)
    order = np.argsort(starts.bin.reinterpret(dtype=pl.UInt64, endianness="big").to_numpy())
    return order.take(names[order].arg_sort().to_numpy())


def sorted_distinct(column: pl.Series) -> tuple[pl.Series, Ints]:
    """Each entry once, sorted, and the position of each row's entry among those."""
    ranks = column.rank("dense").to_numpy().astype(np.int32) - 1
    rows = np.empty(ranks.max(initial=-1) + 1, np.int64)
    rows[ranks] = np.arange(len(ranks))
    return column.gather(rows), ranks


def _slots(names: pl.Series, size: int) -> Longs:
    return names.hash().to_numpy().view(np.int64) & size - 1


def _positions(sought: pl.Series, names: pl.Series, first: int) -> Ints:
    numbered = names.to_frame("name").with_row_index("id", first)
    found = sought.to_frame("name").join(numbered, "name", "left", maintain_order="left")["id"]
    return found.cast(pl.Int32).fill_null(ABSENT).to_numpy()


class Names:
    """Names numbered from 0: a sorted base, then any that were added. An id never changes."""

    def __init__(self, base: pl.Series) -> None:
        """`base` is sorted and has no repeats."""
        self._base = base.rename("name").rechunk()
        self._all = self._base
        self._latest: list[str] = []
        """Names that were added one at a time, and are not in `_all` yet."""
        self._added_ids: dict[str, int] = {}
        """Of the first added names. A large batch is joined instead, so this is filled only on demand."""
        self._by_hash: Ints | None = None

    @classmethod
    def of(cls, *columns: pl.Series) -> Self:
        """The distinct names in these columns. Sorting makes the ids independent of the order of rows."""
        return cls(pl.concat([column.unique() for column in columns]).unique().sort())

    @classmethod
    def numbered(cls, *columns: pl.Series) -> tuple[Self, list[Ints]]:
        """Like `of`, with the ids of each column. Categorical columns need no hashing."""
        columns = tuple(column.cast(pl.Categorical) for column in columns)
        present = distinct(pl.concat([distinct(column) for column in columns]))
        names, codes = present.cast(pl.String), present.to_physical().to_numpy()
        order = name_order(names)
        by_code = np.empty(int(codes.max(initial=0)) + 1, np.int32)
        by_code[codes[order]] = np.arange(len(codes), dtype=np.int32)
        return cls(names[order]), [by_code.take(column.to_physical().to_numpy()) for column in columns]

    def __len__(self) -> int:
        return len(self._all) + len(self._latest)

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    def __getitem__(self, number: int) -> str:
        return str(self.series[int(number)])

    def __contains__(self, name: str) -> bool:
        return self.find(name) != ABSENT

    @property
    def series(self) -> pl.Series:
        """Every name, by id."""
        if self._latest:
            self.extend(self._base.clear())
        return self._all

    def copy(self) -> Self:
        """A copy to add names to. It shares the base."""
        twin = type(self)(self._base)
        twin._all, twin._by_hash = self.series, self._by_hash
        return twin

    def find(self, name: str) -> int:
        low, high = 0, len(self._base)
        while low < high:  # A Polars query costs more than these few lookups.
            middle = (low + high) // 2
            found = self._base[middle]
            if found == name:
                return middle
            low, high = (middle + 1, high) if found < name else (low, middle)
        return self._ids_of_added().get(name, ABSENT)

    def _ids_of_added(self) -> dict[str, int]:
        if (indexed := len(self._base) + len(self._added_ids)) < len(self):
            self._added_ids.update(zip(self.series[indexed:].to_list(), count(indexed), strict=False))
        return self._added_ids

    def add(self, name: str) -> int:
        """The id of a name, which is appended if it is new."""
        if (number := self.find(name)) == ABSENT:
            number = self._added_ids[name] = len(self)
            self._latest.append(name)
        return number

    def encode(self, names: pl.Series) -> Ints:
        """The id of each name, or `ABSENT`."""
        names = names.cast(pl.String)
        if len(names) <= _FEW_NAMES:
            return np.array([self.find(name) for name in names.to_list()], np.int32)
        found, unsure = self._guess(names)
        if len(unsure):
            sought = names.gather(unsure)
            found[unsure] = self._verified(sought, self._base.search_sorted(sought).to_numpy())
        if len(self) > len(self._base) and len(missed := np.flatnonzero(found == ABSENT)):
            if len(missed) * _SEARCH_COST < len(self) - len(self._base) or len(missed) < _FEW_FOR_A_JOIN:
                added = self._ids_of_added()
                found[missed] = [added.get(name, ABSENT) for name in names.gather(missed).to_list()]
            else:
                found[missed] = _positions(
                    names.gather(missed), self.series[len(self._base) :], len(self._base)
                )
        return found

    def _guess(self, names: pl.Series) -> tuple[Ints, Longs]:
        """Ids from a direct-mapped hash table, built for the first large batch, and the rows that collide."""
        if self._by_hash is None:
            if len(names) * _SEARCH_COST < len(self._base) or self._base.is_empty():
                return np.full(len(names), ABSENT, np.int32), np.arange(len(names) if len(self._base) else 0)
            by_hash = np.full(1 << (8 * len(self._base)).bit_length(), ABSENT, np.int32)
            by_hash[_slots(self._base, len(by_hash))] = np.arange(len(self._base))
            self._by_hash = by_hash
        guesses = self._by_hash[_slots(names, len(self._by_hash))]
        found = self._verified(names, np.maximum(guesses, 0))
        return found, np.flatnonzero((found == ABSENT) & (guesses != ABSENT))

    def _verified(self, names: pl.Series, ids: NDArray[Any]) -> Ints:
        ids = np.minimum(ids, len(self._base) - 1).astype(np.int32)
        return np.where(self._base.gather(ids).eq_missing(names).to_numpy(), ids, ABSENT)

    def add_all(self, names: pl.Series) -> Ints:
        """The id of each name, after appending the new ones."""
        ids = self.encode(names)
        if len(missed := np.flatnonzero(ids == ABSENT)):
            new, ranks = sorted_distinct(names.cast(pl.String).gather(missed))
            ids[missed] = len(self) + ranks
            self.extend(new)
        return ids

    def extend(self, new: pl.Series) -> None:
        """Append names that are new and distinct, in their order."""
        added = [self._all[len(self._base) :], pl.Series("name", self._latest, pl.String), new.rename("name")]
        self._all, self._latest = pl.concat([self._base, pl.concat(added, rechunk=True)]), []

    def places(self, ids: Ints) -> Ints:
        """Sort keys below `len(self)` that order these ids by name."""
        is_added = ids >= len(self._base)
        if not is_added.any():
            return ids
        added, numbers = np.unique(ids[is_added], return_inverse=True)
        names = self.decode(added)
        order = names.arg_sort().to_numpy()
        before = self._base.search_sorted(names.gather(order)).to_numpy().astype(np.int32)
        if len(ids) * _SEARCH_COST < len(self):
            places = ids + np.searchsorted(before, ids, "right")
        else:
            places = ids + np.cumsum(np.bincount(before, minlength=len(self)), dtype=np.int32)[ids]
        added[order] = before + np.arange(len(added))
        places[is_added] = added[numbers]
        return places.astype(np.int32, copy=False)

    def decode(self, ids: NDArray[Any]) -> pl.Series:
        return self.series[np.ascontiguousarray(ids)]  # Indexing spares the query that `gather` runs.
