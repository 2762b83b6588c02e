"""Assembling the deduced facts: each member sorts those whose subjects are in its range of names."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.directory import numbered
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.distributed.value_keys import values_of
from hornbeam.deduction.program.predicates import FIRST_TOKEN
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, fact_rows
from hornbeam.graph.rows import NO_ROWS, where
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.search import find_targets
from hornbeam.runtime.arrays import Ints, Longs, rows_of

_FACTS_PER_PART = 1 << 17


@dataclass
class Assembly:
    """A member's rows, in parts. The parts of all members in turn are the sorted result."""

    fragment: Fragment
    parts: list[Ints]
    """Rows (arc, source, target, 0), and for an unknown value (arc, source, place in `numbers`, 1)."""
    numbers: Longs

    def table(self, part: int | None) -> Exchanges[pl.DataFrame]:
        """A part by name. A member that has no such part still tells the others the names they need."""
        fragment = self.fragment
        rows = self.parts[part] if part is not None and part < len(self.parts) else NO_ROWS
        unknown, rows = rows[rows[:, 3] == 1], where(rows, rows[:, 3] == 0)
        relations = fragment.base.vocabulary.relation_names()
        # Ids are in the order of their names, and sorting them is far quicker.
        keys = pl.DataFrame([rows[:, 1], relations.rank().to_numpy()[rows[:, 0] >> 1], rows[:, 2]])
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
        facts = yield from fragment.decode(rows.take(order, axis=0))
        subjects = yield from fragment.loaded.nodes.decode(unknown[:, 1])
        if not len(unknown) and not len(fragment.loaded.nodes.added) and (facts["kind"] == EDGE).all():
            return facts
        numbers = "#" + pl.Series(self.numbers[unknown[:, 2]]).cast(pl.String)
        others = fact_rows(subjects, relations.gather(unknown[:, 0] >> 1), numbers, UNKNOWN)
        return pl.concat([facts, others]).sort(FACT_COLUMNS)


def assemble_result(fragment: Fragment) -> Exchanges[Assembly]:
    nodes = fragment.loaded.nodes
    unknown, numbers = yield from _still_unknown(fragment)
    rows = np.concatenate([deduced_rows(fragment), unknown])
    places = nodes.places(rows[:, 1])
    order = np.argsort(places)
    parcels = [rows.take(order[part], axis=0) for part in nodes.cut(places[order])]
    del rows, places, order
    received = yield [_with_numbers(parcel, numbers) for parcel in parcels]
    del parcels
    rows, numbers = (np.concatenate(column) for column in zip(*received, strict=True))
    del received
    rows[rows[:, 3] == 1, 2] = np.arange(len(numbers))
    places = nodes.places(rows[:, 1])
    order = np.argsort(places, kind="stable")
    rows, places = rows.take(order, axis=0), places[order]
    cuts = np.unique([*np.searchsorted(places, places[::_FACTS_PER_PART]), len(rows)])
    return Assembly(fragment, [rows[begin:end] for begin, end in pairwise(cuts.tolist())], numbers)


def _with_numbers(rows: Ints, numbers: Longs) -> tuple[Ints, Longs]:
    return rows, numbers[rows[rows[:, 3] == 1, 2]]


def deduced_rows(fragment: Fragment) -> Ints:
    """This member's deduced edges, labels and known values."""
    base, parts = fragment.base, [NO_ROWS]
    for arc in base.vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE):
        rows = base.appended(arc)
        is_chosen = (rows[:, 3] > 0) & fragment.placement.owns(arc, rows[:, 1])
        if arc in fragment.merges.touched:
            is_chosen &= rows[:, 2] < fragment.loaded.first_unknown
        parts.append(where(rows, is_chosen))
        parts[-1][:, 3] = 0
    return np.concatenate(parts)


def _still_unknown(fragment: Fragment) -> Exchanges[tuple[Ints, Longs]]:
    """The attributes that a head created and that have no value, with their classes' numbers."""
    loaded, base = fragment.loaded, fragment.base
    if not fragment.merges.attributes:
        return NO_ROWS, np.empty(0, np.int64)
    tokens, roots = yield from fragment.merges.classes()
    attributes, nodes = fragment.merges.cells(tokens)
    cells, values = find_targets(base, attributes, nodes).T
    is_stored = base.ranks(rows_of(attributes[cells], nodes[cells], values)) == 0
    chosen = np.delete(np.arange(len(tokens)), cells[is_stored | (values < loaded.first_unknown)])
    roots = roots[chosen]
    # A class that holds one of the graph's own unknown values keeps that number.
    is_new, numbers = roots >= FIRST_TOKEN, np.empty(len(chosen), np.int64)
    stored = values_of((yield from loaded.values.decode(roots[~is_new])))
    numbers[~is_new] = stored["text"].str.slice(1).cast(pl.Int64)
    _, places = yield from numbered(fragment.seat, pl.Series(roots[is_new]))
    numbers[is_new] = places.astype(np.int64) + loaded.highest_unknown + 1
    return rows_of(attributes[chosen], nodes[chosen], np.arange(len(chosen)), 1), numbers
