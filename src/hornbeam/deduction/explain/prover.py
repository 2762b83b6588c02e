"""Provenance from ranks: each deduced fact has a match of lower rank. Steps use ids and run in batches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import SEED_NUMBER, head_goals, plan_backward
from hornbeam.deduction.program.clauses import Cell, Clause
from hornbeam.deduction.program.predicates import FIRST_TOKEN
from hornbeam.graph.columns import EDGE
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE
from hornbeam.matching.pattern import NO_LIMIT, POSITIVE, Pattern
from hornbeam.matching.program import Program
from hornbeam.matching.search import least_rows, query, search, search_all, search_least
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of

FACT, EXISTS, ENFORCEMENT, EQUAL, CONFLICT = range(5)


class Goal(NamedTuple):
    """A fact; or that a cell exists, has `=` enforced on it, or is in one class with another."""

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


def _equal(cell: Cell, other: Cell) -> Goal:
    return Goal(EQUAL, *cell, target=other[1], other_arc=other[0])


def _variable_row(body: Pattern) -> list[int]:
    """An output row with variable `k` in column `k`."""
    variables = set(body.variables)
    return [~number if ~number in variables else 0 for number in range(-min(variables, default=0))]


class Prover:
    """Builds steps, which proofs share. It is valid until the chase goes on."""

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

    def shallowest(self, clause: Clause, seed: Sequence[int], rows: Ints) -> list[ProofStep | None]:
        """For each row of ids for the terms `seed`, a finished step for the match of lowest rank."""
        variables = _variable_row(clause.body)
        program = query(self.base, clause.body, [SEED_NUMBER, *seed], [SEED_NUMBER, 0, *variables])

        def with_depth(matches: Ints) -> Ints:
            depths, bindings = matches[:, 1], matches[:, 2:]
            for link in clause.body.links:
                if link.sense == POSITIVE and len(matches):
                    ends = (bindings[:, ~end] if end < 0 else end for end in (link.source, link.target))
                    ranks = self.base.ranks(rows_of(np.full(len(matches), link.arc), *ends))
                    np.maximum(depths, ranks, out=depths)
            return matches

        matches = map(with_depth, search(self.base, program, rows_of(0, np.arange(len(rows)), *rows.T)))
        steps: list[ProofStep | None] = [None] * len(rows)
        for number, depth, *binding in least_rows(matches, 2 + len(variables)).tolist():
            steps[number] = self._derive(ProofStep(Goal(CONFLICT, 0, 0)), clause, binding, depth + 1)
        self.finish()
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
        by_token: dict[int, list[Cell]] = defaultdict(list)
        for arc, source, target, _, sense, _ in clause.body.links:
            node, value = (binding[~end] if end < 0 else end for end in (source, target))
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
                step.premises.append(ProofStep(_equal(cells[0], cells[1])))
                self._unchained.append((step.premises[-1], limit - 1))
        step.premises = list(dict.fromkeys(step.premises))
        return step

    def _earliest_relation(self, source: int, target: int) -> int:
        arcs = np.array(self.base.vocabulary.arcs_of(EDGE))
        return int(arcs[self.base.ranks(rows_of(arcs, source, target)).argmin()])

    def _expand(self, steps: list[ProofStep]) -> None:
        goals = np.array([step.goal for step in steps], np.int32)
        kinds, facts = goals[:, 0], goals[:, 1:4]
        if (is_cell := kinds != FACT).any():  # An attribute's rank is the rank of its token fact.
            cells = self.chase.cells().find(facts[is_cell, ARC], facts[is_cell, SOURCE])
            facts[is_cell, TARGET] = FIRST_TOKEN + cells
        limits = self.base.ranks(facts)
        facts[is_cell, ARC] |= 1  # A cell's goal, as in `head_goals`.
        facts[is_cell, TARGET] = kinds[is_cell] == ENFORCEMENT
        limits[kinds == ENFORCEMENT] = NO_LIMIT
        seeds = rows_of(*facts.T, limits, np.arange(len(steps)))[limits > 0]
        if len(seeds):
            clauses = self.chase.logic.deriving
            for number, clause, *binding in search_least(self.base, self._backward, seeds).tolist():
                self._derive(steps[number], clauses[clause], binding, int(limits[number]))

    def _match_row(self, number: int) -> list[int]:
        return [number, *_variable_row(self.chase.logic.deriving[number].body)]

    @cached_property
    def _backward(self) -> Program:
        """From a goal, rows (seed, clause, variables...)."""
        ways = ((k, goal, [SEED_NUMBER, *self._match_row(k)]) for k, _, goal in head_goals(self.chase.logic))
        return plan_backward(self.chase.logic, ways)

    @cached_property
    def _merges(self) -> Program:
        """From a cell, rows (seed, other arc, other node, clause, variables...) for each merge with it."""
        ways = (
            (number, (*cell, 0), [SEED_NUMBER, *other, *self._match_row(number)])
            for number, head, effect in self.chase.logic.heads()
            for cell, other in permutations(effect.cells(*head[1:]) if effect else [], 2)
        )
        return plan_backward(self.chase.logic, ways)

    def _chain(self, step: ProofStep, limit: int) -> None:
        """Give an `EQUAL` step the shortest chain of merges between its cells, by breadth-first search."""
        start, end = (step.goal.arc, step.goal.source), (step.goal.other_arc, step.goal.target)
        came_from: dict[Cell, tuple[Cell, list[int]]] = {start: (start, [])}
        frontier = [start]
        while frontier and end not in came_from:
            seeds = rows_of(*np.array(frontier).T, 0, limit, np.arange(len(frontier)))
            rows = search_all(self.base, self._merges, seeds)
            reached = []
            for number, arc, node, *match in distinct_rows(rows).tolist():
                if (arc, node) not in came_from:
                    came_from[arc, node] = frontier[number], match
                    reached.append((arc, node))
            frontier = reached
        merges, clauses = [], self.chase.logic.deriving
        while end != start:
            previous, (number, *binding) = came_from[end]
            merges.append(self._derive(ProofStep(_equal(previous, end)), clauses[number], binding, limit))
            end = previous
        if len(merges) == 1:
            step.clause, step.binding, step.premises = merges[0].clause, merges[0].binding, merges[0].premises
        else:
            step.premises = merges[::-1]
