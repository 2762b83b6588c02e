"""The table of what an update changed, from facts by id.

Each fact becomes one number that sorts as its names do, so a single sort both compares and orders them.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from hornbeam.deduction.updates.changes import CHANGES, NO_CHANGES
from hornbeam.deduction.updates.reindexing import by_name, numbering, used_ids
from hornbeam.graph.columns import EDGE, LABEL, fact_rows
from hornbeam.graph.rows import ARC, SOURCE, TARGET, where
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE, Vocabulary
from hornbeam.runtime.arrays import Ints, Longs, run_starts
from hornbeam.runtime.workers import Workers

_KEY_BITS = 62
_CHUNK, _ROWS_PER_ID = 1 << 16, 16


class _Chunk(NamedTuple):
    sources: Ints
    predicates: Ints
    ends: Ints
    """Targets, where labels are numbered on from the nodes, then values, and last the unknown value."""
    is_old: bool


class _Column(NamedTuple):
    cells: list[pl.Series]
    """The distinct entries of one or two columns of the table, sorted."""
    places: Ints
    """By id, its row in `cells`."""

    @property
    def bits(self) -> int:
        return (len(self.cells[0]) - 1).bit_length()


def change_table(
    vocabulary: Vocabulary, before: list[Ints], after: list[Ints], workers: Workers
) -> pl.DataFrame:
    """`changes_between` for edges, labels and values, which may repeat. A token is an unknown value."""
    nodes, labels = len(vocabulary.nodes), len(vocabulary.labels)
    firsts, unknown = {LABEL: nodes, ATTRIBUTE: nodes + labels}, nodes + labels + len(vocabulary.values)
    starts = np.array([firsts.get(predicate.kind, 0) for predicate in vocabulary.predicates], np.int32)

    def chunk(task: tuple[Ints, bool]) -> _Chunk:
        rows, predicates = task[0], task[0][:, ARC] >> 1
        ends = np.minimum(rows[:, TARGET] + starts.take(predicates), unknown)
        return _Chunk(rows[:, SOURCE].copy(), predicates, ends, task[1])

    tasks = [(rows, parts is before) for parts in (after, before) for part in parts for rows in _cut(part)]
    return _table(vocabulary, workers.share(chunk, tasks), workers, _covering) if tasks else NO_CHANGES


def _cut(array: Ints | Longs) -> list:  # type: ignore[type-arg]
    return [array[start : start + _CHUNK] for start in range(0, len(array), _CHUNK)]


def _table(
    vocabulary: Vocabulary,
    chunks: list[_Chunk],
    workers: Workers,
    sources_in: Callable[[list[Ints], int], Ints],
) -> pl.DataFrame:
    nodes = vocabulary.nodes
    sources = by_name(nodes, sources_in([k.sources for k in chunks], len(nodes)))
    subjects = _Column([nodes.decode(sources)], numbering(sources, len(nodes)))
    relations, is_mixed = _relations(vocabulary, [k.predicates for k in chunks])
    objects = _objects(vocabulary, [k.ends for k in chunks], is_mixed)
    columns = subjects, relations, objects
    if sum(column.bits for column in columns) > _KEY_BITS and len(sources) > 1:
        halves = (_half(chunks, subjects, is_first) for is_first in (True, False))
        return pl.concat(_table(vocabulary, list(half), workers, used_ids) for half in halves)

    def keys_of(chunk: _Chunk) -> Longs:
        keys = subjects.places.take(chunk.sources).astype(np.int64)
        for column, ids in ((relations, chunk.predicates), (objects, chunk.ends)):
            keys <<= column.bits
            keys |= column.places.take(ids)
        return keys << 1 | chunk.is_old

    def rows_for(keys: Longs) -> pl.DataFrame:
        words, cells = CHANGES[(keys & 1).astype(np.uint32)], list[pl.Series | str]()
        keys = keys >> 1
        for column in reversed(columns):
            places = (keys & (1 << column.bits) - 1).astype(np.uint32)
            # A column with one entry stays a scalar, which takes no memory.
            cells[:0] = (k[0] if len(k) == 1 and column is not subjects else k[places] for k in column.cells)
            keys >>= column.bits
        return fact_rows(cast(pl.Series, cells[0]), *cells[1:]).with_columns(words)

    keys = _unpaired(np.concatenate(workers.share(keys_of, chunks)))
    return pl.concat(workers.share(rows_for, _cut(keys))) if len(keys) else NO_CHANGES


def _covering(columns: list[Ints], size: int) -> Ints:
    """The ids in use. Among many rows, a whole range of ids costs less than finding which are not."""
    if sum(map(len, columns)) < _ROWS_PER_ID * size:
        return used_ids(columns, size)
    return np.arange(
        min(k.min(initial=size) for k in columns), max(k.max(initial=0) for k in columns) + 1, dtype=np.int32
    )


def _unpaired(keys: Longs) -> Longs:
    """The distinct keys in order, without those that occur with both values of their lowest bit."""
    keys.sort()
    if (is_alone := run_starts(keys >> 1)).all():
        return keys
    keys = keys[run_starts(keys)]
    is_alone = run_starts(keys >> 1)
    is_alone[:-1] &= is_alone[1:]
    return keys[is_alone]


def _half(chunks: list[_Chunk], subjects: _Column, is_first: bool) -> Iterable[_Chunk]:
    for chunk in chunks:
        chosen = (subjects.places.take(chunk.sources) < len(subjects.cells[0]) // 2) == is_first
        yield _Chunk(*(where(ids, chosen) for ids in chunk[:3]), chunk.is_old)  # type: ignore[arg-type, call-arg]


def _relations(vocabulary: Vocabulary, predicates: list[Ints]) -> tuple[_Column, bool]:
    """Also whether edges share a name with labels or values."""
    used = used_ids(predicates, len(vocabulary.predicates))
    names = vocabulary.relation_names()[used].to_list()
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    column = _Column([pl.Series(list(places))], np.empty(len(vocabulary.predicates), np.int32))
    column.places[used] = [places[name] for name in names]
    sorts = {(name, vocabulary.predicates[k].kind == EDGE) for name, k in zip(names, used, strict=True)}
    return column, len(sorts) > len(places)


def _objects(vocabulary: Vocabulary, ends: list[Ints], is_mixed: bool) -> _Column:
    """Nodes are in order already, and are compared with the others only if some relation has both."""
    nodes, labels, values = np.cumsum([len(vocabulary.nodes), len(vocabulary.labels), len(vocabulary.values)])
    used = _covering(ends, values + 1)
    used_nodes, used_labels, used_values, unknown = np.split(
        used, np.searchsorted(used, [nodes, labels, values])
    )
    ids = by_name(vocabulary.nodes, used_nodes)
    names = vocabulary.nodes.decode(ids)
    if len(ids) == len(used):
        return _Column([names, pl.Series([EDGE])], numbering(ids, nodes))
    others = [
        vocabulary.labels.decode(used_labels - nodes)
        .to_frame("text")
        .select(kind=pl.lit(LABEL), text="text"),
        vocabulary.values.decode(used_values - labels),
        pl.DataFrame({"kind": UNKNOWN, "text": "#"})[: len(unknown)],
    ]
    table = pl.concat([names.to_frame("text").select(kind=pl.lit(EDGE), text="text"), *others])
    table = table.with_columns(id=np.concatenate([ids, used[len(ids) :]]))
    first = 0 if is_mixed else len(ids)
    table = pl.concat([table[:first], table[first:].sort("text", "kind")], rechunk=True)
    return _Column([table["text"], table["kind"]], numbering(table["id"].to_numpy(), values + 1))
