"""Rebuilding proofs from ranks: a fact follows from premises of lower rank. All in ids, and in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import SEED_NUMBER, Way, goals_of, plan_backward
from hornbeam.deduction.program.clauses import Clause, Effect, Output
from hornbeam.deduction.program.predicates import FIRST_TOKEN
from hornbeam.graph.columns import EDGE
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE
from hornbeam.matching.pattern import NO_LIMIT, POSITIVE, Pattern
from hornbeam.matching.program import Program
from hornbeam.matching.search import least_rows, query, search, search_all, search_least
from hornbeam.runtime.arrays import Ints, rows_of

FACT, EXISTS, ENFORCEMENT, EQUAL, CONFLICT = range(5)


class Goal(NamedTuple):
    """A fact; that an attribute exists, or that a head enforced `=` on it; or that two are in one class."""

    kind: int
    arc: int
    source: int
    target: int = 0
    other_arc: int = 0


@dataclass(eq=False, slots=True)
class ProofStep:
    goal: Goal
    clause: Clause | None = None
    """None for a stored fact, and for a chain of merges."""
    binding: Sequence[int] = ()
    """The id of each of the clause's variables."""
    premises: list["ProofStep"] = field(default_factory=list)


def variable_row(body: Pattern) -> list[int]:
    """An output with each variable at its own number."""
    variables = set(body.variables)
    return [~number if ~number in variables else 0 for number in range(-min(variables, default=0))]


class Prover:
    """Steps are shared between proofs. Make a new prover after the chase has gone on."""

    def __init__(self, chase: Chase) -> None:
        self.chase, self.base = chase, chase.base
        self._steps: dict[Goal, ProofStep] = {}
        self._open: list[ProofStep] = []
        self._unchained: list[tuple[ProofStep, int]] = []

    def step(self, goal: Goal) -> ProofStep:
        """The step for a goal that holds. It has its premises after `finish`."""
        if goal not in self._steps:
            self._steps[goal] = ProofStep(goal)
            self._open.append(self._steps[goal])
        return self._steps[goal]

    def shallowest(
        self, clause: Clause, seed: Sequence[int], rows: Ints, goal: Goal
    ) -> list[ProofStep | None]:
        """For each row of ids for the terms `seed`, a step for the clause's match with the lowest ranks."""
        variables = variable_row(clause.body)
        program = query(self.base, clause.body, [SEED_NUMBER, *seed], [SEED_NUMBER, 0, *variables])

        def with_depth(matches: Ints) -> Ints:
            for link in clause.body.links if len(matches) else ():
                if link.sense == POSITIVE:
                    ends = (matches[:, 2 + ~end] if end < 0 else end for end in link[1:3])
                    ranks = self.base.ranks(rows_of(np.full(len(matches), link.arc), *ends))
                    matches[:, 1] = np.maximum(matches[:, 1], ranks)
            return matches

        matches = map(with_depth, search(self.base, program, rows_of(0, np.arange(len(rows)), *rows.T)))
        steps: list[ProofStep | None] = [None] * len(rows)
        for number, depth, *binding in least_rows(matches, 2 + len(variables)).tolist():
            steps[number] = self._derive(ProofStep(goal), clause, binding, depth + 1)
        return steps

    def finish(self) -> None:
        while self._open or self._unchained:
            if self._open:
                steps, self._open = self._open, []
                self._expand(steps)
            else:
                self._chain(*self._unchained.pop())

    def _derive(self, step: ProofStep, clause: Clause, binding: Sequence[int], limit: int) -> ProofStep:
        """Make a step follow from a match whose facts have ranks below `limit`."""
        step.clause, step.binding = clause, binding
        by_token: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for arc, source, target, _, sense, _ in clause.body.links:
            node, value = (
                binding[~source] if source < 0 else source,
                binding[~target] if target < 0 else target,
            )
            predicate = self.base.vocabulary.predicate(arc)
            if value >= FIRST_TOKEN and sense == POSITIVE:
                by_token[target].append((arc, node))
            elif predicate == ANY_EDGE:
                step.premises.append(self.step(Goal(FACT, self._earliest_relation(node, value), node, value)))
            elif sense == POSITIVE and predicate != ANY_NODE:
                step.premises.append(self.step(Goal(FACT, arc, node, value)))
        for cells in by_token.values():
            if cells[0] == cells[-1]:
                step.premises.append(self.step(Goal(EXISTS, *cells[0])))
            else:
                step.premises.append(ProofStep(Goal(EQUAL, *cells[0], cells[1][1], cells[1][0])))
                self._unchained.append((step.premises[-1], limit - 1))
        step.premises = list(dict.fromkeys(step.premises))
        return step

    def _earliest_relation(self, source: int, target: int) -> int:
        arcs = np.array(self.base.vocabulary.arcs_of(EDGE))
        return int(arcs[self.base.ranks(rows_of(arcs, source, target)).argmin()])

    def _expand(self, steps: list[ProofStep]) -> None:
        goals = np.array([step.goal for step in steps], np.int32)
        kinds, facts = goals[:, 0], goals[:, 1:4]
        if (touched := kinds != FACT).any():  # An attribute is as old as its own token.
            facts[touched, 2] = FIRST_TOKEN + self.chase.cells().find(facts[touched, 0], facts[touched, 1])
        limits = self.base.ranks(facts)
        facts[touched, 0] |= 1
        facts[touched, 2] = kinds[touched] == ENFORCEMENT
        limits[kinds == ENFORCEMENT] = NO_LIMIT
        seeds = rows_of(*facts.T, limits, np.arange(len(steps)))[limits > 0]
        if len(seeds):
            clauses = self.chase.logic.deriving
            for number, clause, *binding in search_least(self.base, self._backward, seeds).tolist():
                self._derive(steps[number], clauses[clause], binding, int(limits[number]))

    @cached_property
    def _backward(self) -> Program:
        """From a goal, rows (seed, clause, variables...)."""

        def ways(number: int, clause: Clause, output: Output, effect: Effect | None) -> Iterator[Way]:
            return (
                (*goal, [SEED_NUMBER, number, *variable_row(clause.body)])
                for goal in goals_of(output, effect)
            )

        return plan_backward(self.chase.logic, ways)

    @cached_property
    def _merges(self) -> Program:
        """From a cell, rows (seed, other arc, other node, clause, variables...) for each merge with it."""

        def ways(number: int, clause: Clause, output: Output, effect: Effect | None) -> Iterator[Way]:
            for cell, other in permutations(effect.cells(*output[1:]) if effect else [], 2):
                yield *cell, 0, [SEED_NUMBER, *other, number, *variable_row(clause.body)]

        return plan_backward(self.chase.logic, ways)

    def _chain(self, step: ProofStep, limit: int) -> None:
        """Give an `EQUAL` step the shortest chain of merges between its two cells."""
        _, arc, source, target, other_arc = step.goal
        merges = [
            self._derive(
                ProofStep(Goal(EQUAL, *start, end[1], end[0])),
                self.chase.logic.deriving[row[0]],
                row[1:],
                limit,
            )
            for start, end, row in self._path((arc, source), (other_arc, target), limit)
        ][::-1]
        if len(merges) == 1:
            step.clause, step.binding, step.premises = merges[0].clause, merges[0].binding, merges[0].premises
        else:
            step.premises = merges

    def _path(
        self, start: tuple[int, int], end: tuple[int, int], limit: int
    ) -> Iterator[tuple[tuple[int, int], tuple[int, int], list[int]]]:
        """Breadth-first search; yields (cell, next cell, clause and binding) from the end backwards."""
        came_from: dict[tuple[int, int], tuple[tuple[int, int], list[int]]] = {start: (start, [])}
        frontier = [start]
        while frontier and end not in came_from:
            cells = np.array(frontier, np.int32)
            rows = search_all(self.base, self._merges, rows_of(*cells.T, 0, limit, np.arange(len(cells))))
            reached = []
            for number, arc, node, *match in rows[np.lexsort(rows.T[::-1])].tolist():
                if (arc, node) not in came_from:
                    came_from[arc, node] = frontier[number], match
                    reached.append((arc, node))
            frontier = reached
        while end != start:
            previous, match = came_from[end]
            yield previous, end, match
            end = previous
