"""Updating fragments in place, by Delete and Rederive (DRed)."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.distributed.fragment import Fragment
from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.predicates import DOOMED, SUSPECT
from hornbeam.graph.columns import EDGE, LABEL, NODE
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, where
from hornbeam.graph.values import UNKNOWN
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, LISTED, PREDICTED
from hornbeam.matching.pattern import Link
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.facts import ABSENT_RANK

_LARGE_SHARE, _SMALL_BATCH = 0.05, 1000
"""Past this share of the stored facts, a batch that is not small costs more than a new chase."""


def can_revise(fragment: Fragment, kinds: set[str], size: int) -> bool:
    """Whether DRed suits a batch that adds these kinds.

    It handles no classes, operations, wildcards or predicted heads.
    """
    vocabulary = fragment.base.vocabulary
    heads = {
        vocabulary.predicate(row[ARC]).kind for clause in fragment.merges.heads for row in clause.outputs
    }
    return not (
        size > max(_LARGE_SHARE * fragment.planner.statistics.total, _SMALL_BATCH)
        or fragment.merges.attributes
        or fragment.logic.has_operations
        or PREDICTED in heads
        or ANY_EDGE in vocabulary
        or ANY_NODE in vocabulary
        or UNKNOWN in kinds
        or (fragment.base.compares_values and kinds - {EDGE, LABEL, NODE})
    )


class Reviser:
    def __init__(self, fragment: Fragment) -> None:
        self.fragment, self.placement, self.base = fragment, fragment.placement, fragment.base
        planner = fragment.planner
        doubting, rederiving = list(self._doubting()), list(self._rederiving())
        self._suspect, self._doomed = self.placement.marks(SUSPECT), self.placement.marks(DOOMED)
        doomed = set(self._doomed.values())
        self._doubt = fragment.new_flow(planner.plan(doubting, doomed, None))
        self._doubt.on_new = self._doom_deduced
        self._rederive = fragment.new_flow(planner.plan(rederiving, doomed, None))
        self._rederive.on_new = self._take_note
        read = {link.arc for clause in fragment.forward for link in clause.body.links}
        fragment.flow = fragment.deriving_flow(
            planner.plan(fragment.forward, read, None), fragment.forward, read
        )
        fragment.flow.on_new = self._take_note
        self._lost: list[Ints] = []
        self._delta: list[Ints] = []

    def _doubting(self) -> Iterator[Clause]:
        mark, no_rule = self.placement.mark, self.fragment.logic.no_rule
        for clause in self.fragment.merges.heads:
            outputs = tuple((mark(SUSPECT, arc), source, target) for arc, source, target in clause.outputs)
            for link in clause.body.links:
                links = (k._replace(arc=mark(DOOMED, k.arc)) if k == link else k for k in clause.body.links)
                yield Clause(no_rule, clause.body._replace(links=tuple(links)), outputs)

    def _rederiving(self) -> Iterator[Clause]:
        for clause in self.fragment.merges.heads:
            for arc, source, target in clause.outputs:
                doomed = Link(self.placement.mark(DOOMED, arc), source, target)
                yield Clause(clause.rule, clause.body.with_links(doomed), ((arc, source, target),))

    def _doom_deduced(self, delta: Ints) -> None:
        for arc, mark in self._suspect.items():
            rows = rows_of(arc, *delta[delta[:, ARC] == mark, SOURCE:RANK].T, 0)
            self._lost.append(rows[self.base.ranks(rows) > 0])
            self._doom(self._lost[-1])

    def _doom(self, rows: Ints) -> None:
        for arc, mark in self._doomed.items() if len(rows) else ():
            ends = rows[rows[:, ARC] == arc, SOURCE:RANK].T
            self._doubt.offer(rows_of(mark, *ends, self.fragment.logic.no_rule))

    def _take_note(self, delta: Ints) -> None:
        self._delta.append(delta)
        self.fragment.take_note(delta)

    def begin(self, add: pl.DataFrame, remove: pl.DataFrame) -> Exchanges[int]:
        """Change the stored facts, and return how many were removed here. The fragment must then settle."""
        base, placement, fragment = self.base, self.placement, self.fragment
        added, removed = (yield from fragment.encode(add, True)), (yield from fragment.encode(remove, False))
        removed = self._own(removed)
        removed = removed[base.ranks(removed) == 0]
        self._doom(removed)
        yield from self._doubt.settle()
        gone = np.concatenate((yield from fragment.seat.gather(np.concatenate([removed, *self._lost]))))
        ranks = base.ranks(own := self._own(added))
        self._lost.append(own[(ranks > 0) & (ranks < ABSENT_RANK)])
        base.rerank(gone, ABSENT_RANK)
        is_new = base.ranks(own) == ABSENT_RANK
        placement.add(held := added[placement.holds(added)])
        base.rerank(held, 0)
        yield from fragment.seat.gather(None)  # A barrier: every member needs its copies before any searches.
        self._rederive.wake(np.concatenate([NO_ROWS, *map(placement.own_rows, self._doomed.values())]))
        yield from self._rederive.settle()
        placement.clear_marks(SUSPECT)
        placement.clear_marks(DOOMED)
        fragment.flow.wake(np.concatenate([own[is_new], *self._delta]))
        return int((removed[:, ARC] != base.arc(LISTED)).sum())

    def finish(self) -> Exchanges[tuple[pl.DataFrame, pl.DataFrame]]:
        """The deduced facts that this member removed, and those that it derived. A fact may be in both."""
        lost, delta = (np.concatenate([NO_ROWS, *parts]) for parts in (self._lost, self._delta))
        self._lost, self._delta = [], []
        return (yield from self.fragment.decode(lost)), (yield from self.fragment.decode(delta))

    def _own(self, rows: Ints) -> Ints:
        return where(rows, self.placement.owners.are_own(rows[:, SOURCE]))
