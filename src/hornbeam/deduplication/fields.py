"""What is compared of two nodes: a name, an attribute, or the neighbours along some relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.deduplication.lists import Bags, Lists, bags_of, lists_of
from hornbeam.deduplication.set_levels import NONE, OVERLAPS, compare_sets
from hornbeam.deduplication.shape_levels import CLASHING, FITTING, ArcFit, compare_shapes
from hornbeam.deduplication.text_levels import DIFFERENT, GARBLED, RESPELLED, TYPO, compare_texts
from hornbeam.deduplication.words import Texts
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Ints, Singles2D
from hornbeam.runtime.sorted_keys import Ids
from hornbeam.runtime.workers import Workers

_PAIRS_AT_ONCE = 1 << 17


class Role(Enum):
    """A field's role picks its priors. The first two hold texts, and the others sets."""

    NAME = auto()
    VALUE = auto()
    TERMS = auto()
    """The words of long texts, the many values of an attribute, or labels."""
    NEIGHBOURS = auto()
    LINKS = auto()
    """Edges, whatever their relation. Two nodes share one if it joins them."""
    HALVES = auto()
    """Edges that lack their usual companion."""
    SHAPE = auto()
    """Which edges a node has, whatever they lead to."""


@dataclass(frozen=True)
class Field:
    name: str
    role: Role
    held: Lists
    """The texts, or the items, of each node."""
    bags: Bags
    texts: Texts | None = None
    words: pl.Series | None = None
    """With `texts`, the spelling of each item of `bags`."""
    shown: pl.Series | None = None
    """With `texts`, one text of each node, as it was written."""
    is_sequence: bool = False
    """Whether a text that is nearly another is the next in a series, and no typing error."""
    copies: Ints | None = None
    """In the first field: for each node, how many have all the same texts, if those are several."""
    mates: Ints | None = None
    """In a field of sets, the item that matches each: itself, or its other half."""
    shape: ArcFit | None = None

    @property
    def node_count(self) -> int:
        return len(self.held.starts) - 1

    @property
    def first_forms(self) -> Ints:
        """The form of each node's first text, or -1. Forms are numbered in alphabetical order."""
        assert self.texts is not None
        forms = np.append(self.texts.forms[self.held.items], np.int32(-1))
        return forms[np.where(self.held.sizes, self.held.starts[:-1], -1)]


class Comparisons(NamedTuple):
    """Each array is (fields, pairs)."""

    levels: Annotated[NDArray[np.int8], 2]
    others: Singles2D
    support: Singles2D

    def take(self, pairs: np.ndarray) -> "Comparisons":
        return Comparisons._make(np.take(table, pairs, axis=1) for table in self)


def compare(
    fields: Sequence[Field], pairs: Ints, workers: Workers, groups: Ints | None = None
) -> Comparisons:
    """Compare (2, pairs) of nodes, or of `groups`, which have all that their nodes have."""
    firsts, seconds = np.ascontiguousarray(pairs)
    count, shape = fields[0].node_count, (len(fields), len(firsts))
    found = Comparisons(np.empty(shape, np.int8), np.empty(shape, np.float32), np.empty(shape, np.float32))
    held = [field.held for field in fields]
    if groups is not None:
        is_asked = np.zeros(count, np.bool_)
        is_asked[firsts] = is_asked[seconds] = True
        members = np.flatnonzero(is_asked[groups])
        gathered = (lists.of(members) for lists in held)
        held = [lists_of(groups[members][positions], items, count) for positions, items in gathered]
    numbers = np.arange(count, dtype=np.int32) if groups is None else groups

    def work(task: tuple[int, int]) -> None:
        row, span = task[0], slice(task[1], task[1] + _PAIRS_AT_ONCE)
        arguments: tuple[Any, ...] = (
            held[row],
            numbers,
            firsts[span],
            seconds[span],
            *(table[row, span] for table in found),
        )
        field, levels = fields[row], found.levels[row, span]
        if field.texts is not None:
            compare_texts(field.texts, *arguments)
        elif field.shape is not None:
            compare_shapes(field.shape, *arguments)
        elif field.mates is not None:
            compare_sets(field.bags, field.mates, *arguments)
        if field.is_sequence:
            levels[(levels >= TYPO) & (levels <= GARBLED)] = DIFFERENT
        if field.role == Role.LINKS:
            levels[:] = np.where((levels >= 0) & (levels % OVERLAPS != NONE), CLASHING, FITTING)

    workers.map(
        work, [(row, at) for row in range(len(fields)) for at in range(0, len(firsts), _PAIRS_AT_ONCE)]
    )
    if groups is None and (copies := fields[0].copies) is not None:
        # Copies of a record do not show that its values are common, if nothing else has its name.
        texts = sum(field.texts is not None for field in fields)
        rows = np.flatnonzero((copies[firsts] > 2) & (copies[firsts] == found.others[0] + 2))
        rows = rows[(found.levels[:texts, rows] <= RESPELLED).all(axis=0)]
        found.others[:texts, rows] = (found.others[:texts, rows] + 2 - copies[firsts[rows]]).clip(0)
    return found


def positions_of(graph: Graph, nodes: Ints) -> Ints:
    """For each node of the graph, its position among these, or -1."""
    positions = np.full(len(graph.nodes), -1, np.int32)
    positions[nodes] = np.arange(len(nodes))
    return positions


def pairs_of(graph: Graph, arc: int, positions: Ints) -> tuple[Ints, Ints]:
    """The facts of an arc whose source has a position: that position, and the target."""
    sources, targets = graph.adjacency.pairs(arc)
    is_ours = positions[sources] >= 0
    return positions[sources[is_ours]], targets[is_ours]


def set_field(name: str, role: Role, owners: Ids, items: Ids, count: int) -> Field:
    bags, _ = bags_of(owners, np.unique(items, return_inverse=True)[1], count)
    return Field(name, role, bags.by_node, bags, mates=np.arange(len(bags.weights), dtype=np.int32))
