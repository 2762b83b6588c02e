"""What the names of a fact's two ends say of it, as in `AHU09 hasPoint AHU09.Valve`."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from hornbeam.graph.names import Names
from hornbeam.runtime.arrays import Floats, Ints, Longs
from hornbeam.runtime.sorted_keys import keys_among, occurrences, pair_keys


class _Words(NamedTuple):
    """The words that some names share, but not most. They are sorted by node, and then by word."""

    nodes: Ints
    words: Ints
    rarities: Floats
    keys: Longs


_indexed: WeakKeyDictionary[Names, _Words] = WeakKeyDictionary()
"""A graph and its damaged copies have the same names, and are asked about many times."""


def _words_of(names: Names) -> _Words:
    word = pl.col("name").str.to_lowercase().str.extract_all(r"[\p{L}\p{N}]+").list.unique()
    table = (
        names.series.to_frame("name")
        .select(word=word, node=pl.int_range(pl.len(), dtype=pl.Int32))
        .explode("word")
        .drop_nulls()
        .with_columns(uses=pl.len().over("word"))
        .filter(pl.col("uses").is_between(2, len(names) // 2))
        .select("node", pl.col("word").rank("dense").cast(pl.Int32), "uses")
        .sort("node", "word")
    )
    nodes, words, uses = (column.to_numpy() for column in table)
    return _Words(nodes, words, np.log(len(names) / uses), pair_keys(nodes, words))


def shared_words(names: Names, sources: Ints, targets: Ints) -> Floats:
    """For each pair, minus the log of the share of names that have the rarest word of both; 0 if none."""
    if names not in _indexed:
        _indexed[names] = _words_of(names)
    index = _indexed[names]
    pairs, places = occurrences(index.nodes, sources)
    is_shared = keys_among(index.keys, pair_keys(targets[pairs], index.words[places]))
    is_shared &= (sources != targets)[pairs]
    rarities = np.zeros(len(sources))
    np.maximum.at(rarities, pairs[is_shared], index.rarities[places[is_shared]])
    return rarities
