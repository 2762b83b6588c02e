"""Retraction by the Backward/Forward algorithm, with ranks to rule out cycles.

A deduced fact is *suspected* when it loses a premise of lower rank. It stays if it still follows from facts
of lower rank, since such a proof cannot use the fact itself. The few that are overdeleted are rederived.
"""

from collections.abc import Iterator

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import SEED_NUMBER, head_goals, plan_backward
from hornbeam.deduction.program.predicates import FIRST_EFFECT
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET, distinct_facts, where
from hornbeam.graph.vocabulary import ANY_EDGE
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.auxiliary import FIRST_TOKEN
from hornbeam.storage.facts import ABSENT_RANK


class Retraction:
    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        ways = ((number, goal, [*head, SEED_NUMBER]) for number, head, goal in head_goals(chase.logic))
        self._backward = plan_backward(chase.logic, ways)

    def waves(self, removed: Ints, workers: Workers) -> Iterator[Ints]:
        """Remove these facts, then their dependents. Yield each wave, with ranks, before removing it."""
        while len(removed):
            yield removed
            consequences = self.chase.consequences(removed, workers)
            self.base.rerank(removed, ABSENT_RANK)
            is_effect = consequences[:, ARC] >= FIRST_EFFECT
            removed = self._unsupported(distinct_facts(where(consequences, ~is_effect)), workers)
            if is_effect.any():
                removed = np.concatenate([removed, self.chase.cells().dissolve(consequences[is_effect])])

    def _unsupported(self, suspects: Ints, workers: Workers) -> Ints:
        suspects[:, RANK] = ranks = self.base.ranks(suspects)
        suspects = where(suspects, (ranks > 0) & (ranks < ABSENT_RANK))
        seeds = rows_of(*suspects.T, np.arange(len(suspects)))
        if ANY_EDGE in self.base.vocabulary:  # Its proof goes through a real edge, whose rank may be higher.
            seeds = seeds[seeds[:, ARC] != self.base.arc(ANY_EDGE)]
        lacks_proof = np.ones(len(suspects), np.bool_)
        lacks_proof[self.chase.search(self._backward, seeds, workers)[:, -1]] = False
        return where(suspects, lacks_proof)

    def rederive(self, lost: Ints, workers: Workers) -> list[Ints]:
        """Add back the removed facts that still follow in one step, and return them."""
        is_token = lost[:, TARGET] >= FIRST_TOKEN
        cells = distinct_facts(rows_of(lost[is_token, ARC] | 1, lost[is_token, SOURCE], 0, 0))
        return self.chase.derive(self._backward, np.concatenate([where(lost, ~is_token), cells]), workers)
