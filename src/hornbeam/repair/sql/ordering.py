"""An order of the changed rows in which no unique key or foreign key is broken."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hornbeam.repair.refusals import Refusals
from hornbeam.repair.sql.planning import RowChange
from hornbeam.repair.sql.tables import Cells, Reference, StoredTable, cell_text

Group = list[RowChange]
"""Changes that break a foreign key in any order, and so must be checked together."""


class KeyValue(NamedTuple):
    table: str
    columns: tuple[str, ...]
    texts: tuple[str | None, ...]


def key_value(table: str, columns: tuple[str, ...], cells: Cells, own: Iterable[str] = ()) -> KeyValue:
    """`own` are the columns of a row that refers to it."""
    return KeyValue(table, columns, tuple(map(cell_text, map(cells.get, own or columns))))


def _held(table: StoredTable, cells: Cells | None) -> set[KeyValue]:
    values = [key_value(table.name, columns, cells) for columns in table.unique] if cells else []
    return {value for value in values if None not in value.texts}


def taken_values(change: RowChange) -> set[KeyValue]:
    return _held(change.table, change.new) - _held(change.table, change.old)


def _freed(change: RowChange) -> set[KeyValue]:
    return _held(change.table, change.old) - _held(change.table, change.new)


def _referred(change: RowChange) -> Iterator[tuple[Reference, KeyValue, KeyValue]]:
    """Each foreign key of the row that changes, with its old value and its new one."""
    for key in change.table.references:
        if key.table == change.table.name:
            old, new = (key_value(key.to, key.theirs, k or {}, key.columns) for k in (change.old, change.new))
            if old != new:
                yield key, old, new


def refuse_repeats(changes: list[RowChange], refusals: Refusals) -> None:
    counts = dict[tuple[StoredTable, tuple[str, ...]], Counter[tuple[str | None, ...]]]()
    taken = [(change, value) for change in changes for value in sorted(taken_values(change))]
    for change, (_, columns, texts) in taken:
        if (change.table, columns) not in counts:
            cells = (map(cell_text, change.table.column(name)) for name in columns)
            counts[change.table, columns] = Counter(zip(*cells, strict=True))
        counts[change.table, columns][texts] += 1
    for change in changes:
        for _, columns, texts in _freed(change):
            counts.get((change.table, columns), Counter())[texts] -= 1
    for change, (table, columns, texts) in taken:
        if counts[change.table, columns][texts] > 1:
            cells_text = " and ".join(f"{name} = {text}" for name, text in zip(columns, texts, strict=True))
            cause = (
                f"two rows of {table} would have {cells_text}, which is unique; if they are one, merge them"
            )
            refusals.add(cause, *change.about)


def with_releases(changes: list[RowChange]) -> Iterator[RowChange]:
    """A merged row first gives up the unique cells that its heir takes, so that it can be deleted last."""
    for change in changes:
        if change.heir and change.old:
            table, old, (_, before, after) = change.table, change.old, change.heir
            unique = {name for columns in table.unique for name in columns}
            moved = [
                name
                for name, cell in old.items()
                if cell is not None
                and before[name] is None
                and cell == after[name]
                and (name in unique or table.limits.has_other_unique)
            ]
            if moved:
                yield replace(change, new=(rest := old | dict.fromkeys(moved)), heir=None)
                change = replace(change, old=rest)
        yield change


def in_levels(
    changes: list[RowChange], swept: set[tuple[Reference, KeyValue]], refusals: Refusals
) -> Iterator[list[Group]]:
    """The groups of a level depend only on earlier levels. `swept` references are repointed by a deletion."""
    unique, leaving, joining = _dependencies(changes, swept)
    firsts, thens = np.array([*unique, *leaving, *joining], np.int32).reshape(-1, 2).T
    matrix = coo_array((np.ones(len(firsts)), (firsts, thens)), shape=(len(changes),) * 2)
    group_of = connected_components(matrix, connection="strong")[1].tolist() if changes else []
    members, sorter = defaultdict[int, list[int]](list), TopologicalSorter[int]()
    within = defaultdict[int, tuple[list[tuple[int, int]], ...]](lambda: ([], [], []))
    for at, group in enumerate(group_of):
        members[group].append(at)
        sorter.add(group)
    for kind, pairs in enumerate((unique, leaving, joining)):
        for first, then in pairs:
            if group_of[first] != group_of[then]:
                sorter.add(group_of[then], group_of[first])
            elif first != then:
                within[group_of[first]][kind].append((first, then))
    sorter.prepare()
    while ready := sorter.get_ready():
        sorter.done(*ready)
        groups = sorted(ready, key=lambda group: members[group][0])
        yield [
            _in_order(changes, members[group], within[group][0], within[group][1], refusals)
            for group in groups
        ]


def _dependencies(
    changes: list[RowChange], swept: set[tuple[Reference, KeyValue]]
) -> tuple[list[tuple[int, int]], ...]:
    """Pairs (first, then): a unique value is freed before it is taken, and left before it is freed; and it
    is taken before it is referred to."""
    freers = {value: at for at, change in enumerate(changes) for value in _freed(change)}
    takers = {value: at for at, change in enumerate(changes) for value in taken_values(change)}
    updates = {change.about: at for at, change in enumerate(changes) if change.new}
    unique, leaving, joining = [], [], []
    for value in sorted(freers.keys() & takers.keys()):
        unique.append((freers[value], takers[value]))
        if any(key[2:] == value[:2] for key in changes[takers[value]].table.references):
            joining.append((takers[value], freers[value]))  # Rows refer to it all along.
    for at, change in enumerate(changes):
        for key, old, new in _referred(change):
            is_swept = change.heir and change.table.key and (key, old) in swept
            leaving += [(at, freers[old])] if old in freers and not is_swept else []
            joining += [(takers[new], at)] if new in takers else []
        if change.heir:
            if (release := updates.get(change.about)) is not None:
                unique += [(release, at), (release, updates.get((change.heir.node,), at))]
            joining += [
                (takers[value], at)
                for value in sorted(_held(change.table, change.heir.new))
                if value in takers
            ]
    return unique, leaving, joining


def _in_order(
    changes: list[RowChange],
    members: list[int],
    unique: list[tuple[int, int]],
    leaving: list[tuple[int, int]],
    refusals: Refusals,
) -> Group:
    """Rows leave a value first if they can, so that no `ON UPDATE` or `ON DELETE` action finds them."""
    if len(members) == 1:
        return [changes[members[0]]]
    rows = [(changes[at].table, changes[at].about) for at in members if not changes[at].table.mapped.ends]
    for pairs in (unique + leaving, unique) if len(set(rows)) == len(rows) else ():
        sorter = TopologicalSorter(dict.fromkeys(members, ()))
        for first, then in pairs:
            sorter.add(then, first)
        with suppress(CycleError):
            return [changes[at] for at in sorter.static_order()]
    for change in (changes[at] for at in members):
        refusals.add(
            f"rows of {change.table.name} would exchange unique values; take two steps", *change.about
        )
    return [changes[at] for at in members]
