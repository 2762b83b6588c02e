"""Retraction by the Backward/Forward algorithm, with ranks to rule out cycles.

A deduced fact is *suspected* when it loses a premise of lower rank. It stays if it still follows from facts
of lower rank, since such a proof cannot use the fact itself. The few that are overdeleted are rederived.
"""

from collections.abc import Callable

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import SEED_NUMBER, head_goals, plan_backward
from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.forward import SETTLED, ForwardPlans
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import FIRST_EFFECT
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, distinct_facts, where
from hornbeam.graph.vocabulary import ANY_EDGE, TYPES
from hornbeam.matching.pattern import NEGATED, Link, Pattern
from hornbeam.matching.planner import plan
from hornbeam.matching.program import FIRST_PLAN, Plan
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.facts import ABSENT_RANK

_FEW_SUSPECTS, _MOST_TURNS = 2048, 4


class _SuspectingPlans(ForwardPlans):
    """A clause that reads its own head looks only at the heads that hold, and rank above the seed."""

    def __init__(self, forward: ForwardPlans) -> None:
        super().__init__(forward.base, forward.clauses)
        self._forward = forward

    def _from_link(self, number: int, position: int) -> Plan:
        (arc, *_), *others = self.clauses[number].outputs
        links = self.clauses[number].body.links
        is_own = not others and len(links) > 2 and any(link.arc == arc for link in links)
        return super()._from_link(number, position) if is_own else self._forward._from_link(number, position)

    def _plan(self, clause: Clause, body: Pattern, seed: list[int]) -> Plan:
        [head] = clause.outputs
        body = body.with_links(Link(*head), Link(*head, SETTLED, NEGATED))
        return plan(body, seed, [(*head, clause.rule)], self.base.fanout)


def _reading_deduced(logic: LogicProgram) -> set[int]:
    """The positions of the clauses that may have a premise which is not stored."""
    types, arcs = logic.base.vocabulary.arc(TYPES), logic.derivable()
    labels = {target for _, (arc, _, target), _ in logic.heads() if arc == types}
    are_named = min(labels, default=0) >= 0

    def may_be_deduced(link: Link) -> bool:
        is_stored_label = link.arc == types and are_named and link.target >= 0 and link.target not in labels
        return link.arc in arcs and not is_stored_label

    return {k for k, clause in enumerate(logic.deriving) if any(map(may_be_deduced, clause.body.links))}


def _by_rank(suspects: Ints) -> tuple[Ints, Ints]:
    """Those to check now, and the rest. Low ranks go first, since their loss may suspect the others again."""
    if len(suspects) <= _FEW_SUSPECTS:
        return suspects, NO_ROWS
    turn = max(len(suspects) // _MOST_TURNS, _FEW_SUSPECTS)
    is_due = suspects[:, RANK] <= np.partition(suspects[:, RANK], turn)[turn]
    return where(suspects, is_due), where(suspects, ~is_due)


class Retraction:
    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        forward, arcs = chase.expect_updates(), range(0, 2 * len(self.base.vocabulary.predicates), 2)
        self._suspecting = _SuspectingPlans(forward).triggered(arcs)
        self._is_read = np.append(np.diff(self._suspecting.groups[:, FIRST_PLAN]) > 0, False)
        ways = [(number, goal, [*head, SEED_NUMBER]) for number, head, goal in head_goals(chase.logic)]
        self._backward = plan_backward(chase.logic, ways)
        deep = _reading_deduced(chase.logic)
        self._is_deep = np.zeros(2 * len(arcs), np.bool_)
        """By arc, whether a fact may have a proof that the check of a suspect passes over."""
        self._is_deep[[goal[ARC] for number, goal, _ in ways if number in deep]] = True
        self._any_edge = self.base.vocabulary.arc(ANY_EDGE, add=False)

    def retract(
        self, removed: Ints, affords: Callable[[int], bool], workers: Workers
    ) -> tuple[list[Ints], bool]:
        """Remove these facts and their dependents. Return them with their ranks, and whether that is all.

        `affords` is told of the searches of each step before it is taken, and may call a halt.
        """
        lost, suspects = list[Ints](), NO_ROWS
        while len(removed) or len(suspects):
            arcs = removed[:, ARC]
            if not affords(sum(int(k.take(arcs, mode="clip").sum()) for k in (self._is_read, self._is_deep))):
                return lost, False
            found = self.chase.search(self._suspecting, removed + np.array([0, 0, 0, 1], np.int32), workers)
            self.base.rerank(removed, ABSENT_RANK)
            lost.append(removed)
            is_effect = found[:, ARC] >= FIRST_EFFECT
            tokens = self.chase.cells().dissolve(found[is_effect]) if is_effect.any() else NO_ROWS
            is_merged, new = len(suspects) > 0, self._deduced(where(found, ~is_effect))
            if not affords(len(new)):
                return lost, False
            due, suspects = _by_rank(np.concatenate([suspects, new]))
            removed = np.concatenate(
                [self._unsupported(self._deduced(due) if is_merged else due, workers), tokens]
            )
        return lost, True

    def _deduced(self, rows: Ints) -> Ints:
        """The distinct facts that hold and are not stored, with their ranks."""
        rows = distinct_facts(rows)
        rows[:, RANK] = ranks = self.base.ranks(rows)
        return where(rows, (ranks > 0) & (ranks < ABSENT_RANK))

    def _unsupported(self, suspects: Ints, workers: Workers) -> Ints:
        seeds = rows_of(*suspects.T, np.arange(len(suspects)))
        if self._any_edge >= 0:  # Its proof goes through a real edge, whose rank may be higher.
            seeds = seeds[seeds[:, ARC] != self._any_edge]
        lacks_proof = np.ones(len(suspects), np.bool_)
        lacks_proof[self.chase.search(self._backward, seeds, workers)[:, -1]] = False
        return where(suspects, lacks_proof)

    def rederive(self, lost: Ints, workers: Workers) -> list[Ints]:
        """Add back the removed facts that still follow in one step, and return them."""
        is_token, arcs = lost[:, TARGET] >= FIRST_TOKEN, lost[:, ARC]
        cells = distinct_facts(rows_of(arcs[is_token] | 1, lost[is_token, SOURCE], 0, 0))
        is_unchecked = (lost[:, RANK] == 0) | (arcs == self._any_edge)
        goals = where(lost, ~is_token & (is_unchecked | self._is_deep.take(arcs, mode="clip")))
        return self.chase.derive(self._backward, np.concatenate([goals, cells]), workers)
