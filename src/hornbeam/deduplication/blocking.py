"""The pairs that are worth comparing: for each node, the few others that share the most rare keys with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduplication.fields import Field, Role
from hornbeam.deduplication.lists import Lists, lists_of, place_in
from hornbeam.deduplication.words import CONNECTIVE, OPTIONAL
from hornbeam.runtime.arrays import Ints, Ints2D, Longs, Singles, run_starts
from hornbeam.runtime.kernels import kernel
from hornbeam.runtime.sorted_keys import Ids, pair_keys
from hornbeam.runtime.workers import Workers

_BY_NAME, _BY_ALL = 5, 8
"""How many partners each node gets by its name alone, and by all its fields."""
_WINDOW = 20
"""Of the nodes with a common key, only this many on each side in the order of names are looked at."""
_ITEMS_PER_FIELD, _LONGEST_WORD, _END, _NODES_AT_ONCE = 5, 12, 4, 1 << 14


class _Keys(NamedTuple):
    """Nodes are numbered by their places in the order of names."""

    by_node: Lists
    by_key: Lists
    weights: Singles


class Blocks:
    """An inverted index of the fields' keys. A node's work is bounded, however common its keys are."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._count = count = fields[0].node_count
        texts = [field for field in fields if field.texts is not None]
        firsts = [field.first_forms for field in texts[:3]]
        self._nodes = np.lexsort([np.arange(count, dtype=np.int32), *firsts[::-1]]).astype(np.int32)
        self._places = np.argsort(self._nodes).astype(np.int32)
        by_name, by_all, commonest = [], [], max(count // 10, 2 * _WINDOW)
        for field in fields:
            is_lead = bool(texts) and field is texts[0]
            if field.role not in (Role.LINKS, Role.SHAPE):
                parts = [
                    self._shared(*keys, count if is_lead else commonest) for keys in _keys_of(field, is_lead)
                ]
                by_all += parts
                by_name += parts if is_lead else []
        self._views = [(self._indexed(by_all), _BY_ALL)] if by_all else []
        self._views += [(self._indexed(by_name), _BY_NAME)] if by_name else []

    def _shared(self, nodes: Ids, keys: Ids, most: int) -> tuple[Ints, Ints]:
        """Without the keys that only one node has, and those that too many have."""
        counts = np.bincount(keys)
        is_useful = (counts > 1) & (counts <= most)
        is_kept = is_useful[keys]
        return self._places[nodes[is_kept]], (np.cumsum(is_useful, dtype=np.int32) - 1)[keys[is_kept]]

    def _indexed(self, parts: list[tuple[Ints, Ints]]) -> _Keys:
        offsets = np.cumsum([0, *(keys.max(initial=-1) + 1 for _, keys in parts)], dtype=np.int32)
        nodes = np.concatenate([nodes for nodes, _ in parts])
        keys = np.concatenate([keys + offset for (_, keys), offset in zip(parts, offsets, strict=False)])
        by_key = lists_of(keys, nodes, offsets[-1])
        return _Keys(
            lists_of(nodes, keys, self._count),
            by_key,
            np.log1p(self._count / by_key.sizes).astype(np.float32),
        )

    def partners(self, nodes: Ids, groups: Ints, workers: Workers) -> Ints:
        """The distinct pairs of groups that these nodes lead to."""
        places, by_place = np.sort(self._places[nodes]), groups[self._nodes]

        def work(task: tuple[_Keys, int, int]) -> Longs:
            keys, most, start = task
            asking = places[start : start + _NODES_AT_ONCE]
            found = np.full((len(asking), most), -1, np.int32)
            sums = workers.scratch(f"sums {self._count}", lambda: np.zeros(self._count, np.float32))
            seen = np.empty(keys.by_node.sizes[asking].max() * (2 * _WINDOW + 1), np.int32)
            best_partners(keys, by_place, asking, sums, seen, np.empty(most, np.float32), found)
            rows, columns = np.nonzero(found >= 0)
            return unordered(by_place[asking[rows]], by_place[found[rows, columns]])

        tasks = [(*view, start) for view in self._views for start in range(0, len(places), _NODES_AT_ONCE)]
        return distinct_pairs(np.concatenate([np.empty(0, np.int64), *workers.map(work, tasks)]))


def unordered(firsts: Ids, seconds: Ids) -> Longs:
    return pair_keys(np.minimum(firsts, seconds), np.maximum(firsts, seconds))


def distinct_pairs(keys: Longs) -> Ints:
    """The two ends of each key, once, unless they are the same."""
    keys = np.sort(keys)
    keys = keys[run_starts(keys) & (keys >> 32 != keys & 0xFFFFFFFF)]
    return np.array([(keys >> 32).astype(np.int32), keys.astype(np.int32)])


def _keys_of(field: Field, is_lead: bool) -> Iterator[tuple[Ids, Ids]]:
    """Pairs of a node and a key, for each sort of key: a rare item or word, a whole text, parts of a name."""
    bag = field.bags.by_node
    owners, items = bag.owners, bag.items
    if field.texts is None or field.words is None:
        assert field.mates is not None
        yield _rarest_shared(owners, np.minimum(items, field.mates[items]))
        return
    texts, owners_of_texts = field.texts, field.held.owners
    if not is_lead:
        yield owners_of_texts, texts.forms[field.held.items]
        if len(texts.words) > 1.2 * len(texts.forms):
            yield _rarest_shared(owners, items)
        return
    usual = _usual_spellings(field.words)
    yield owners, items
    yield owners, usual[items]
    words = pl.DataFrame({"text": np.repeat(np.arange(len(texts.forms)), np.diff(texts.starts))})
    words = words.with_columns(
        word=field.words.gather(texts.words), usual=usual[texts.words], role=texts.roles
    )
    word = pl.col("word")
    whole = words.group_by("text", maintain_order=True).agg(
        sorted=pl.col("usual").filter(pl.col("role") != OPTIONAL).hash().sum(),
        joined=word.str.join(""),
        initials=word.filter(pl.col("role") < CONNECTIVE).str.head(1).str.join(""),
        short=pl.concat_str(word.first().str.head(1), word.last()),
        size=pl.len(),
    )
    acronyms = pl.when(pl.col("size") == 1).then("joined").otherwise("initials")
    whole = whole.with_columns(initials=acronyms).with_columns(
        is_word=(pl.col("size") == 1).any().over("initials")
    )
    whole = whole.with_columns(head=pl.col("joined").str.head(_END), tail=pl.col("joined").str.tail(_END))
    for name in ("sorted", "joined", "head", "tail", "short", "initials"):
        keys = whole[name].rank("dense").to_numpy()[field.held.items]
        is_kept = whole["is_word"].to_numpy()[field.held.items] | (name != "initials")
        yield owners_of_texts[is_kept], keys[is_kept]


def _rarest_shared(owners: Ints, items: Ints) -> tuple[Ids, Ids]:
    is_shared = np.bincount(items)[items] > 1
    owners, items = owners[is_shared], items[is_shared]
    is_kept = np.ones(len(owners), np.bool_)
    is_kept[_ITEMS_PER_FIELD:] = owners[_ITEMS_PER_FIELD:] != owners[:-_ITEMS_PER_FIELD]
    return owners[is_kept], items[is_kept]


def _usual_spellings(words: pl.Series) -> Ints:
    """For each word, the commonest that is the same once each has lost a letter or none, as in SymSpell."""
    table = words.to_frame("word").with_row_index("item").filter(pl.col("word").str.len_chars() >= 4)
    word = pl.col("word").str.head(_LONGEST_WORD)
    variants = (
        table.filter(word.str.len_chars() >= cut).select(
            "item", key=(word.str.head(cut) + word.str.slice(cut + 1)).hash()
        )
        for cut in range(_LONGEST_WORD + 1)
    )
    found = pl.concat(variants).select("item", usual=pl.col("item").max().over("key"))
    usual = np.arange(len(words), dtype=np.int32)
    np.maximum.at(usual, found["item"].to_numpy(), found["usual"].to_numpy().astype(np.int32))
    return usual


@kernel
def best_partners(
    keys: _Keys, groups: Ints, nodes: Ints, sums: Singles, seen: Ints, best: Singles, found: Ints2D
) -> None:
    """Fill each node's row of `found` with the nodes of other groups whose shared keys weigh the most."""
    by_node, by_key, weights = keys
    last = len(best) - 1
    for row in range(len(nodes)):
        node, count = nodes[row], 0
        for entry in range(by_node.starts[node], by_node.starts[node + 1]):
            key = by_node.items[entry]
            begin, end = by_key.starts[key], by_key.starts[key + 1]
            if end - begin > 2 * _WINDOW + 1:
                begin = max(begin, min(place_in(by_key, key, node) - _WINDOW, end - 2 * _WINDOW - 1))
                end = begin + 2 * _WINDOW + 1
            for place in range(begin, end):
                other = by_key.items[place]
                if sums[other] == 0:
                    seen[count], count = other, count + 1
                sums[other] += weights[key]
        for rank in range(last + 1):
            best[rank] = 0
        for place in range(count):
            other = seen[place]
            weight, sums[other] = sums[other], 0
            if weight > best[last] and groups[other] != groups[node]:
                # Of equals, the node with the fewest keys has the least that is not shared.
                weight -= 0.01 * min(by_node.starts[other + 1] - by_node.starts[other], 50)
                rank = last + 1
                while rank > 0 and best[rank - 1] < weight:
                    rank -= 1
                for lower in range(last, rank, -1):
                    best[lower], found[row, lower] = best[lower - 1], found[row, lower - 1]
                if rank <= last:
                    best[rank], found[row, rank] = weight, other
