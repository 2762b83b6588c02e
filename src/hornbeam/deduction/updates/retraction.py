"""Taking back what rested on removed facts.

A deduced fact is only *suspected* when one of its premises goes, and only if its rank is above that
premise's. It stays if it still follows from facts of lower rank, since such a proof cannot lean on the fact
itself. Few facts are then removed needlessly, and those come back when the chase goes on.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from hornbeam.deduction.chase.cells import Cells
from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.chase.classes import (
    CELL_ARC,
    CELL_NODE,
    ENFORCED,
    FIRST,
    FIRST_EFFECT,
    FIRST_TOKEN,
    NEXT_MEMBER,
    PARENT,
    SIZE,
)
from hornbeam.graph.rows import NO_ROWS, distinct_facts, where
from hornbeam.graph.vocabulary import ANY_EDGE
from hornbeam.matching.pattern import NO_LIMIT
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.facts import ABSENT_RANK

_LIMIT, _NUMBER = -(2**29), -(2**29) - 1


class Retraction:
    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        self._backward = self._plan_backwards()

    def _plan_backwards(self) -> Program:
        """From a seed (arc, source, target, limit, number), the fact again with that number, if it follows.

        Under the inverse of an attribute's arc, a seed gives the effects that heads have on that cell.
        """
        groups: dict[int, list[Plan]] = defaultdict(list)
        for _, clause, output, effect in self.chase.clauses.heads():
            ways = [(arc | 1, node, 0) for arc, node in effect.cells(*output[1:])] if effect else [output]
            for group, *ends in ways:
                seed, row = [*ends, _LIMIT, _NUMBER], [*output, _NUMBER]
                groups[group].append(plan(clause.body.below(_LIMIT), seed, [row], self.base.fanout))
        return prepare_by_arc(self.base, groups)

    def waves(self, removed: Ints, workers: Workers) -> Iterator[Ints]:
        """Remove these facts, then whatever rested on them. Yield each wave, with ranks, before it goes."""
        while len(removed):
            yield removed
            seeds = removed + np.array([0, 0, 0, 1], np.int32)
            consequences = self._search(self.chase.program, seeds, workers)
            self.base.rerank(removed, ABSENT_RANK)
            is_effect = consequences[:, 0] >= FIRST_EFFECT
            removed = self._unsupported(distinct_facts(where(consequences, ~is_effect)), workers)
            if is_effect.any():
                removed = np.concatenate([removed, self._dissolve(consequences[is_effect])])

    def _search(self, program: Program, seeds: Ints, workers: Workers) -> Ints:
        if not len(program.plans):
            return NO_ROWS
        found = self.chase.engine.matches(program, seeds, (NO_LIMIT, NO_LIMIT), workers)
        return np.concatenate([NO_ROWS, *map(np.concatenate, found)])

    def _unsupported(self, suspects: Ints, workers: Workers) -> Ints:
        suspects[:, 3] = ranks = self.base.ranks(suspects)
        suspects = where(suspects, (ranks > 0) & (ranks < ABSENT_RANK))
        seeds = rows_of(*suspects.T, np.arange(len(suspects)))
        if ANY_EDGE in self.base.vocabulary:  # Its proof goes through a real edge, whose rank may be higher.
            seeds = seeds[seeds[:, 0] != self.base.arc(ANY_EDGE)]
        lacks_proof = np.ones(len(suspects), np.bool_)
        lacks_proof[self._search(self._backward, seeds, workers)[:, 3]] = False
        return where(suspects, lacks_proof)

    def _dissolve(self, effects: Ints) -> Ints:
        """Break up the classes that these effects built, and return their tokens, to be removed."""
        cells = Cells(self.chase)
        arcs = self.chase.engine.classes.effects[effects[:, 0] - FIRST_EFFECT]
        # Both cells of a merge that was applied are in one class.
        touched = cells.find(arcs[:, FIRST], effects[:, 1])
        members = cells.members(np.unique(cells.roots(touched[touched >= 0])))
        contents = cells.contents(members)
        places, tokens = contents[contents[:, 1] >= FIRST_TOKEN].T
        rows = rows_of(*cells.table[members[places]][:, [CELL_ARC, CELL_NODE]].T, tokens, 0)
        rows[:, 3] = self.base.ranks(rows)
        cells.table[members, PARENT] = cells.table[members, NEXT_MEMBER] = members
        cells.table[members, SIZE] = cells.table[members, ENFORCED] = 0
        return rows

    def rederive(self, lost: Ints, workers: Workers) -> list[Ints]:
        """Add again what still follows among the facts that were removed, as this round's first news."""
        is_token = lost[:, 2] >= FIRST_TOKEN
        cells = distinct_facts(rows_of(lost[is_token, 0] | 1, lost[is_token, 1], 0, 0))
        seeds = rows_of(*np.concatenate([where(lost, ~is_token), cells]).T[:3], self.chase.round, 0)
        return self.chase.engine.run(
            self._backward, [seeds] * bool(len(seeds)), (0, 0), self.chase.round, workers
        )
