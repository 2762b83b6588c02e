"""Assembling the deduced facts: each member sorts those whose subjects are in its range of names."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.directory import numbered
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.distributed.loading import are_known_values
from hornbeam.deduction.distributed.value_keys import values_of
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, fact_rows
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, where
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.search import find_targets
from hornbeam.runtime.arrays import Ints, Longs, distinct_rows, rows_of
from hornbeam.storage.auxiliary import FIRST_TOKEN

_FACTS_PER_PART = 1 << 17
_IS_UNKNOWN = RANK
"""In an assembly, this column is 1 for an unknown value, whose target is then a position in `numbers`."""


@dataclass
class Assembly:
    """A member's rows, in parts. The parts of all members in turn are the sorted result."""

    fragment: Fragment
    parts: list[Ints]
    numbers: Longs

    def table(self, part: int | None) -> Exchanges[pl.DataFrame]:
        """Decode a part. A member without one must call this too, to serve names to the others."""
        fragment = self.fragment
        rows = self.parts[part] if part is not None and part < len(self.parts) else NO_ROWS
        unknown, rows = rows[rows[:, _IS_UNKNOWN] == 1], where(rows, rows[:, _IS_UNKNOWN] == 0)
        relations = fragment.base.vocabulary.relation_names()
        # Ids are in the order of their names, and sorting them is far quicker.
        by_name = relations.arg_sort().to_numpy()
        keys = distinct_rows(
            rows_of(rows[:, SOURCE], np.argsort(by_name)[rows[:, ARC] >> 1], rows[:, TARGET])
        )
        facts = yield from fragment.decode(rows_of(2 * by_name[keys[:, 1]], keys[:, 0], keys[:, 2]))
        subjects = yield from fragment.loaded.nodes.decode(unknown[:, SOURCE])
        if not len(unknown) and not len(fragment.loaded.nodes.added) and (facts["kind"] == EDGE).all():
            return facts
        numbers = "#" + pl.Series(self.numbers[unknown[:, TARGET]]).cast(pl.String)
        others = fact_rows(subjects, relations.gather(unknown[:, ARC] >> 1), numbers, UNKNOWN)
        return pl.concat([facts, others]).sort(FACT_COLUMNS)


def assemble_result(fragment: Fragment) -> Exchanges[Assembly]:
    nodes = fragment.loaded.nodes
    unknown, numbers = yield from _still_unknown(fragment)
    rows = np.concatenate([_deduced_rows(fragment), unknown])
    places = nodes.places(rows[:, SOURCE])
    order = np.argsort(places)
    parcels = [rows.take(order[part], axis=0) for part in nodes.cut(places[order])]
    del rows, places, order
    received = yield [(part, numbers[part[part[:, _IS_UNKNOWN] == 1, TARGET]]) for part in parcels]
    del parcels
    rows, numbers = (np.concatenate(column) for column in zip(*received, strict=True))
    del received
    rows[rows[:, _IS_UNKNOWN] == 1, TARGET] = np.arange(len(numbers))
    places = nodes.places(rows[:, SOURCE])
    order = np.argsort(places, kind="stable")
    rows, places = rows.take(order, axis=0), places[order]
    cuts = np.unique([*np.searchsorted(places, places[::_FACTS_PER_PART]), len(rows)])
    return Assembly(fragment, [rows[begin:end] for begin, end in pairwise(cuts.tolist())], numbers)


def _deduced_rows(fragment: Fragment) -> Ints:
    """This member's deduced edges, labels and known values."""
    base, parts = fragment.base, [NO_ROWS]
    for arc in base.vocabulary.arcs_of(EDGE, LABEL, ATTRIBUTE):
        rows = base.appended(arc)
        is_chosen = (rows[:, RANK] > 0) & fragment.placement.owns(arc, rows[:, SOURCE])
        if arc in fragment.merges.touched:
            is_chosen &= are_known_values(fragment.loaded, rows[:, TARGET])
        parts.append(where(rows, is_chosen))
        parts[-1][:, _IS_UNKNOWN] = 0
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
    chosen = np.delete(np.arange(len(tokens)), cells[is_stored | are_known_values(loaded, values)])
    roots = roots[chosen]
    # A class that holds one of the graph's own unknown values keeps that number.
    is_new, numbers = roots >= FIRST_TOKEN, np.empty(len(chosen), np.int64)
    stored = values_of((yield from loaded.values.decode(roots[~is_new])))
    numbers[~is_new] = stored["text"].str.slice(1).cast(pl.Int64)
    _, places = yield from numbered(fragment.seat, pl.Series(roots[is_new]))
    numbers[is_new] = places.astype(np.int64) + loaded.highest_unknown + 1
    return rows_of(attributes[chosen], nodes[chosen], np.arange(len(chosen)), 1), numbers
