"""Which members hold a fact."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam.cluster.team import Seat
from hornbeam.deduction.clauses import ASKED
from hornbeam.deduction.distributed.routing import (
    AT_NODE,
    AT_VALUE,
    EVERYWHERE,
    Addresses,
    sort_by_member,
)
from hornbeam.graph import EDGE
from hornbeam.matching.facts import ABSENT_RANK
from hornbeam.matching.store import Store
from hornbeam.matching.vocabulary import ANY_EDGE_KIND, ATTRIBUTE, PREDICTED, Predicate
from hornbeam.runtime.arrays import Flags, Ints, offsets_of

Pairs = tuple[Ints, Ints]

MERGED = "merged"
"""The kind of the pairs of nodes whose attributes a head has merged."""
STANDS_FOR = "stands for"
"""The kind of (stored unknown value, known value), for an attribute that has both."""
MARK = "mark"
"""The kind of a mark on a fact of another label. Its name is that label, and its predictor says why."""

_PLACES = {
    **dict.fromkeys([EDGE, ANY_EDGE_KIND, PREDICTED, ASKED, MERGED], (AT_NODE, AT_NODE)),
    ATTRIBUTE: (AT_NODE, AT_VALUE),
    STANDS_FOR: (AT_VALUE, AT_VALUE),
}


def joined_pairs(parts: Sequence[Pairs]) -> Pairs:
    sources, targets = (np.concatenate([np.empty(0, np.int32), *(p[end] for p in parts)]) for end in (0, 1))
    return sources, targets


@dataclass
class Owners:
    """A node's owner is looked up, and a value's is its id modulo the number of members."""

    seat: Seat
    of_nodes: NDArray[np.uint8]

    def of(self, place: int, ids: Ints) -> NDArray[Any]:
        return self.of_nodes[ids] if place == AT_NODE else ids % self.seat.size

    def adopt(self, nodes: int) -> None:
        """Deal out the new nodes, up to this number of nodes."""
        new = np.arange(len(self.of_nodes), nodes) % self.seat.size
        self.of_nodes = np.concatenate([self.of_nodes, new.astype(np.uint8)]) if len(new) else self.of_nodes

    def divided(self, pairs: Pairs, members: NDArray[Any]) -> list[Pairs]:
        """The pairs for each member."""
        order = np.argsort(members.astype(np.uint8), kind="stable")
        bounds = offsets_of(np.bincount(members, minlength=self.seat.size))
        return [(pairs[0][order[b:e]], pairs[1][order[b:e]]) for b, e in pairwise(bounds)]


class Parcels(NamedTuple):
    """For each member, and last for all of them."""

    matches: list[Ints]
    facts: list[Ints]


@dataclass
class Placement:
    """A fact lies with the owner of its source, and under some labels in more places."""

    store: Store
    owners: Owners
    copied: set[int] = field(default_factory=set)
    """Labels that plans follow backwards, whose facts also lie with the owners of their targets."""
    replicated: set[int] = field(default_factory=set)
    """Small labels that no rule adds to, whose facts every member has."""

    def place(self, label: int) -> int:
        """What the sources of a directed label are. `EVERYWHERE` stands for ids that have no owner."""
        predicate = self.store.vocabulary.predicate(label)
        if predicate.kind == MARK:
            return self.place(int(predicate.name) | label & 1)
        return _PLACES.get(predicate.kind, (AT_NODE, EVERYWHERE))[label & 1]

    def owns(self, label: int, sources: Ints) -> Flags:
        return self.owners.of(self.place(label), sources) == self.owners.seat.number  # type: ignore[no-any-return]

    def own_rows(self, label: int) -> Ints:
        rows = self.store.rows(label)
        is_own = self.owns(label, rows[:, 1])
        return rows if is_own.all() else rows.compress(is_own, axis=0)

    def holds(self, rows: Ints) -> Flags:
        """Whether each fact belongs here, as this member's own or as a copy."""
        held = np.ones(len(rows), np.bool_)
        for label in set(rows[:, 0].tolist()) - self.replicated:
            chosen = rows[:, 0] == label
            held[chosen] = self.owns(label, rows[chosen, 1])
            if label in self.copied:
                held[chosen] |= self.owns(label ^ 1, rows[chosen, 2])
        return held

    def mark(self, purpose: str, label: int) -> int:
        """The label of marks on a label's facts. A mark lies with its fact."""
        return self.store.label(Predicate(MARK, str(label), purpose))

    def marks(self, purpose: str) -> dict[int, int]:
        """By the label that it marks, each label of this purpose."""
        vocabulary = self.store.vocabulary
        marks = ((vocabulary.predicate(label), label) for label in vocabulary.labels_of(MARK))
        return {int(mark.name): label for mark, label in marks if mark.predictor == purpose}

    def clear_marks(self, purpose: str) -> None:
        for label in self.marks(purpose).values():
            if len(marks := self.store.rows(label)):
                self.store.rerank(marks, ABSENT_RANK)

    def sort(self, rows: Ints, places: Ints, column: int, first_stage: int) -> Parcels:
        seat = self.owners.seat
        ends, ordered = np.zeros(2 * seat.size + 2, np.int64), np.empty(rows.shape, np.int32)
        addresses = Addresses(places, column, first_stage, self.owners.of_nodes, *seat)
        sort_by_member(np.ascontiguousarray(rows), addresses, np.empty(len(rows), np.int32), ends, ordered)
        buckets = [ordered[begin:end] for begin, end in pairwise([0, *ends.tolist()])]
        return Parcels(buckets[::2], buckets[1::2])
