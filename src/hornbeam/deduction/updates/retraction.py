"""Taking back what rested on removed facts: the Backward/Forward algorithm, with ranks to rule out cycles.

A deduced fact is only *suspected* when one of its premises goes, and only if its rank is above that
premise's. It stays if it still follows from facts of lower rank, since such a proof cannot lean on the fact
itself. Few facts are then removed needlessly, and those come back when the chase goes on.
"""

from collections.abc import Iterator

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import SEED_NUMBER, goals_of, plan_backward
from hornbeam.deduction.program.predicates import FIRST_EFFECT, FIRST_TOKEN
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET, distinct_facts, where
from hornbeam.graph.vocabulary import ANY_EDGE
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.facts import ABSENT_RANK


class Retraction:
    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        self._backward = plan_backward(
            chase.logic,
            lambda _, __, output, effect: (
                (*goal, [*output, SEED_NUMBER]) for goal in goals_of(output, effect)
            ),
        )
        """From a goal, each head that still gives it, with the seed's number."""

    def waves(self, removed: Ints, workers: Workers) -> Iterator[Ints]:
        """Remove these facts, then whatever rested on them. Yield each wave, with ranks, before it goes."""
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
            seeds = seeds[seeds[:, 0] != self.base.arc(ANY_EDGE)]
        lacks_proof = np.ones(len(suspects), np.bool_)
        lacks_proof[self.chase.search(self._backward, seeds, workers)[:, 3]] = False
        return where(suspects, lacks_proof)

    def rederive(self, lost: Ints, workers: Workers) -> list[Ints]:
        """Add again what still follows among the facts that were removed, and return it."""
        is_token = lost[:, TARGET] >= FIRST_TOKEN
        cells = distinct_facts(rows_of(lost[is_token, ARC] | 1, lost[is_token, SOURCE], 0, 0))
        return self.chase.derive(self._backward, np.concatenate([where(lost, ~is_token), cells]), workers)
