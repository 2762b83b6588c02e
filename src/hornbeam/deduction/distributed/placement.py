"""Which members hold a fact."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam.cluster.team import Seat
from hornbeam.deduction.distributed.routing import AT_NODE, AT_VALUE, EVERYWHERE, Addresses, sort_by_member
from hornbeam.deduction.program.predicates import Sort, source_sort
from hornbeam.graph.rows import ARC, SOURCE, TARGET, where
from hornbeam.graph.vocabulary import Predicate
from hornbeam.runtime.arrays import Bytes, Flags, Ints, offsets_of
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

Pairs = tuple[Ints, Ints]
_PLACES = {Sort.NODE: AT_NODE, Sort.VALUE: AT_VALUE, Sort.OTHER: EVERYWHERE}

GHOST, OWN, INTERIOR = 1, 2, 3
"""What a member holds of a node, if anything: its facts under the `ghosted` arcs; all its facts; or those,
and at least a ghost of each of its neighbours along the `joining` arcs."""


def joined_pairs(parts: Sequence[Pairs]) -> Pairs:
    sources, targets = (np.concatenate([np.empty(0, np.int32), *(p[end] for p in parts)]) for end in (0, 1))
    return sources, targets


def unary_pairs(nodes: Ints) -> Pairs:
    return nodes, np.zeros_like(nodes)


@dataclass
class Owners:
    """A node's owner is looked up, and a value's is its id modulo the number of members."""

    seat: Seat
    of_nodes: NDArray[np.uint8]

    def of(self, place: int, ids: Ints) -> NDArray[Any]:
        return self.of_nodes[ids] if place == AT_NODE else ids % self.seat.size

    def are_own(self, nodes: Ints) -> Flags:
        return np.equal(self.of_nodes[nodes], self.seat.number)

    def divided(self, pairs: Pairs, members: NDArray[Any]) -> list[Pairs]:
        order = np.argsort(members.astype(np.uint8), kind="stable")
        bounds = offsets_of(np.bincount(members, minlength=self.seat.size))
        return [(pairs[0][order[b:e]], pairs[1][order[b:e]]) for b, e in pairwise(bounds)]


class Parcels(NamedTuple):
    """Rows for each member, and last those for every member."""

    matches: list[Ints]
    facts: list[Ints]


@dataclass
class Placement:
    """A fact lies with the owner of its source, and under some arcs in more places."""

    base: FactBase
    owners: Owners
    copied: set[int] = field(default_factory=set)
    """Arcs that plans follow backwards, whose facts also lie with the owners of their targets."""
    replicated: set[int] = field(default_factory=set)
    """Small arcs that no rule adds to, whose facts every member has."""
    ghosted: set[int] = field(default_factory=set)
    """Other arcs that no rule adds to, whose facts also lie with the ghosts of their sources."""
    keeps_neighbours: bool = True
    """Whether most edges stay within a member. If not, a match is written out at every stage."""
    joining: set[int] = field(default_factory=set)
    """The arcs from node to node that rules read, less the replicated ones, where borders matter."""

    def __post_init__(self) -> None:
        self.holdings: Bytes = (self.owners.of_nodes == self.owners.seat.number) * np.uint8(OWN)

    def adopt(self, nodes: int) -> None:
        """Assign owners round-robin to the new ids below `nodes`."""
        owners = self.owners
        if len(new := (np.arange(len(owners.of_nodes), nodes) % owners.seat.size).astype(np.uint8)):
            owners.of_nodes = np.concatenate([owners.of_nodes, new])
            self.holdings = np.concatenate([self.holdings, (new == owners.seat.number) * np.uint8(OWN)])

    def note_borders(self, sources: Ints, targets: Ints) -> None:
        """Take account of facts under a `joining` arc that this member now holds."""
        for near, far in ((sources, targets), (targets, sources)):
            nodes = near[self.holdings.take(far) == 0]
            self.holdings[nodes] = np.minimum(self.holdings[nodes], OWN)

    def least_held(self, rows: Ints) -> Bytes:
        """The lesser holding of each fact's two ends. It means something only if both are nodes."""
        return np.minimum(*(self.holdings.take(rows[:, end], mode="clip") for end in (SOURCE, TARGET)))

    def note_facts(self, rows: Ints) -> None:
        if self.joining and len(rows):
            rows = where(rows, self.least_held(rows) == 0)
            rows = where(rows, np.isin(rows[:, ARC], list(self.joining)))
            self.note_borders(rows[:, SOURCE], rows[:, TARGET])

    def add(self, rows: Ints) -> None:
        self.base.add(rows)
        self.note_facts(rows)

    def place(self, arc: int) -> int:
        """Who owns the sources of an arc: `AT_NODE`, `AT_VALUE`, or `EVERYWHERE` if they have no owner."""
        return _PLACES[source_sort(self.base.vocabulary, arc)]

    def owns(self, arc: int, sources: Ints) -> Flags:
        return self.owners.of(self.place(arc), sources) == self.owners.seat.number  # type: ignore[no-any-return]

    def own_rows(self, arc: int) -> Ints:
        rows = self.base.rows(arc)
        is_own = self.owns(arc, rows[:, SOURCE])
        return rows if is_own.all() else where(rows, is_own)

    def holds(self, rows: Ints) -> Flags:
        """Whether each fact belongs here, as this member's own or as a copy."""
        held = np.ones(len(rows), np.bool_)
        for arc in set(rows[:, ARC].tolist()) - self.replicated:
            chosen = rows[:, ARC] == arc
            held[chosen] = self.owns(arc, rows[chosen, SOURCE])
            if arc in self.ghosted:
                held[chosen] |= self.holdings[rows[chosen, SOURCE]] == GHOST
            if arc in self.copied:
                held[chosen] |= self.owns(arc ^ 1, rows[chosen, TARGET])
        return held

    def mark(self, purpose: str, arc: int) -> int:
        """The arc of marks on an arc's facts. A mark lies with its fact."""
        return self.base.arc(Predicate(purpose, about=(arc,)))

    def marks(self, purpose: str) -> dict[int, int]:
        """The arcs of one kind of mark, by the arc that each marks."""
        vocabulary = self.base.vocabulary
        return {vocabulary.predicate(arc).about[0]: arc for arc in vocabulary.arcs_of(purpose)}

    def clear_marks(self, purpose: str) -> None:
        for arc in self.marks(purpose).values():
            if len(marks := self.base.rows(arc)):
                self.base.rerank(marks, ABSENT_RANK)

    def sort(self, rows: Ints, places: Ints, column: int, first_stage: int) -> Parcels:
        seat = self.owners.seat
        ends, ordered = np.zeros(2 * seat.size + 2, np.int64), np.empty(rows.shape, np.int32)
        addresses = Addresses(places, column, first_stage, self.owners.of_nodes, *seat)
        sort_by_member(np.ascontiguousarray(rows), addresses, np.empty(len(rows), np.int32), ends, ordered)
        buckets = [ordered[begin:end] for begin, end in pairwise([0, *ends.tolist()])]
        return Parcels(buckets[::2], buckets[1::2])
