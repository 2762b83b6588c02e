"""Provenance from ranks: each deduced fact has a match of lower rank. Steps use ids and run in batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, permutations
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.program.backward import (
    SEED_NUMBER,
    Way,
    computed_ways,
    depths_of,
    head_goals,
    plan_backward,
    variable_row,
)
from hornbeam.deduction.program.clauses import Cell, Clause
from hornbeam.deduction.program.predicates import KEYED
from hornbeam.graph.columns import EDGE
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE_KIND
from hornbeam.matching.matches import matches_from
from hornbeam.matching.operations import Aggregation, with_terms
from hornbeam.matching.pattern import NO_LIMIT, POSITIVE
from hornbeam.matching.program import Program
from hornbeam.matching.search import least_rows, search_all, search_least
from hornbeam.matching.triples import facts_behind
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of
from hornbeam.storage.auxiliary import (
    CLASS_NODES,
    EDGE_END,
    EDGE_START,
    FIRST_TOKEN,
    MERGED_INTO,
    TRIPLE_ARCS,
    TRIPLE_NAMES,
    TRIPLES,
)

FACT, EXISTS, ENFORCEMENT, EQUAL, CONFLICT, AGGREGATE = range(6)
_UNSPOKEN = (ANY_NODE_KIND, CLASS_NODES.kind, EDGE_START, EDGE_END, TRIPLE_ARCS.kind, TRIPLE_NAMES.kind)
"""Facts of these kinds say nothing that the other premises do not."""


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
    tally: "TupleList | None" = None


@dataclass(eq=False, slots=True)
class TupleList:
    """What an aggregate ranged over."""

    aggregation: Aggregation
    tuples: list[list[int]] = field(default_factory=list)
    count: int = 0


def _equal(cell: Cell, other: Cell) -> Goal:
    return Goal(EQUAL, *cell, target=other[1], other_arc=other[0])


def _least(rows: Ints) -> Ints:
    return least_rows([rows], rows.shape[1])


class Prover:
    """Builds steps, which proofs share. It is valid until the chase goes on."""

    def __init__(self, chase: Chase, most_tuples: int = NO_LIMIT, most_levels: int = NO_LIMIT) -> None:
        """With `most_levels`, a deduced fact that lies deeper may be left without its premises."""
        self._most_levels = most_levels
        self.chase, self.base, self._most_tuples = chase, chase.base, most_tuples
        self._aggregates: dict[tuple[Aggregation, tuple[int, ...]], ProofStep] = {}
        self._untallied: dict[Aggregation, list[ProofStep]] = defaultdict(list)
        self._steps: dict[Goal, ProofStep] = {}
        self._open: list[ProofStep] = []
        self._toward_first: dict[tuple[int, int], dict[int, tuple[int, int, int]]] = {}
        self._unchained: list[tuple[ProofStep, int]] = []

    def step(self, goal: Goal) -> ProofStep:
        """The step for a goal that holds. It has its premises after `finish`."""
        if goal not in self._steps:
            self._steps[goal] = ProofStep(goal)
            self._open.append(self._steps[goal])
        return self._steps[goal]

    def shallowest(self, clause: Clause, seed: Sequence[int], rows: Ints) -> list[ProofStep | None]:
        """For each row of ids for the terms `seed`, a finished step for the match of lowest rank."""
        variables = variable_row(clause.body)

        def with_depth(matches: Ints) -> Ints:
            matches[:, 1] = depths_of(self.base, clause.body, matches[:, 2:])
            return matches

        matches = map(with_depth, matches_from(self.base, clause.body, seed, rows, [0, *variables]))
        steps: list[ProofStep | None] = [None] * len(rows)
        for number, depth, *binding in least_rows(matches, 2 + len(variables)).tolist():
            steps[number] = self._derive(ProofStep(Goal(CONFLICT, 0, 0)), clause, binding, depth + 1)
        self.finish()
        return steps

    def finish(self) -> None:
        levels = 0
        while self._open or self._unchained or self._untallied:
            if self._untallied and not self._open:
                self._tally(*self._untallied.popitem())
            elif self._open:
                steps, self._open = self._open, []
                if (levels := levels + 1) <= self._most_levels:
                    self._expand(steps)
            else:
                self._chain(*self._unchained.pop())

    def _derive(self, step: ProofStep, clause: Clause, binding: Sequence[int], limit: int) -> ProofStep:
        """Make a step follow from a match whose facts have ranks below `limit`."""
        step.clause, step.binding = clause, binding
        by_token: dict[int, list[Cell]] = defaultdict(list)
        for arc, source, target, _, sense, _ in clause.body.all_links:
            arc, node, value = (binding[~term] if term < 0 else term for term in (arc, source, target))
            predicate = self.base.vocabulary.predicate(arc)
            if value >= FIRST_TOKEN and sense == POSITIVE:
                by_token[target].append((arc, node))
            elif predicate == ANY_EDGE:
                step.premises.append(self.step(Goal(FACT, self._earliest_relation(node, value), node, value)))
            elif sense == POSITIVE and not (
                predicate.kind in _UNSPOKEN or (predicate == MERGED_INTO and node == value)
            ):
                step.premises.append(self.step(Goal(FACT, arc, node, value)))
        for operation in clause.body.operations:
            if isinstance(operation, Aggregation):
                step.premises.append(self._aggregate(operation, clause, binding))
        for cells in by_token.values():
            if cells[0] == cells[-1]:
                step.premises.append(self.step(Goal(EXISTS, *cells[0])))
            else:
                step.premises.append(ProofStep(_equal(cells[0], cells[1])))
                self._unchained.append((step.premises[-1], limit - 1))
        step.premises = list(dict.fromkeys(step.premises))
        return step

    def _aggregate(self, aggregation: Aggregation, clause: Clause, binding: Sequence[int]) -> ProofStep:
        key = aggregation, tuple(binding[~term] for term in aggregation.reads)
        if key not in self._aggregates:
            goal = Goal(AGGREGATE, 0, 0, binding[~aggregation.binds[0]])
            self._aggregates[key] = ProofStep(goal, clause, binding, tally=TupleList(aggregation))
            self._untallied[aggregation].append(self._aggregates[key])
        return self._aggregates[key]

    def _tally(self, aggregation: Aggregation, steps: list[ProofStep]) -> None:
        """List each aggregate's tuples, with the facts of one match for each."""
        body, terms = with_terms(aggregation)
        keys = np.array([[step.binding[~term] for term in aggregation.reads] for step in steps], np.int32)
        row = [*terms, *variable_row(aggregation.body, aggregation.reads)]
        found = map(np.copy, matches_from(self.base, body, aggregation.reads, keys, row))
        rows = distinct_rows(np.concatenate([np.empty((0, 1 + len(row)), np.int32), *found]))
        rows = rows[np.diff(rows[:, : 1 + len(terms)], axis=0, prepend=-1).any(axis=1)]
        starts = np.searchsorted(rows[:, 0], np.arange(len(steps) + 1)).tolist()
        for step, (begin, end) in zip(steps, pairwise(starts), strict=True):
            assert step.tally and step.clause
            step.tally.count = end - begin
            for match in rows[begin:end][: self._most_tuples, 1:].tolist():
                step.tally.tuples.append(match[: len(terms)])
                clause = step.clause._replace(body=aggregation.body)
                step.premises += self._derive(
                    ProofStep(step.goal), clause, match[len(terms) :], NO_LIMIT
                ).premises
            step.premises = list(dict.fromkeys(step.premises))

    def _earliest_relation(self, source: int, target: int) -> int:
        arcs = np.array(self.base.vocabulary.arcs_of(EDGE))
        return int(arcs[self.base.ranks(rows_of(arcs, source, target)).argmin()])

    def _expand(self, steps: list[ProofStep]) -> None:
        goals = np.array([step.goal for step in steps], np.int32)
        kinds, facts = goals[:, 0], goals[:, 1:4]
        if len(triples := np.flatnonzero(self.base.vocabulary.are_of(facts, TRIPLES))):
            facts[triples] = facts_behind(self.base.vocabulary, facts[triples])[:, :RANK]
            for number, fact in zip(triples.tolist(), facts[triples].tolist(), strict=True):
                steps[number].goal = Goal(FACT, *fact)
        if (is_cell := kinds != FACT).any():  # An attribute's rank is the rank of its token fact.
            cells = self.chase.cells().find(facts[is_cell, ARC], facts[is_cell, SOURCE])
            facts[is_cell, TARGET] = FIRST_TOKEN + cells
        limits = self.base.ranks(facts)
        facts[is_cell, ARC] |= 1  # A cell's goal, as in `head_goals`.
        facts[is_cell, TARGET] = kinds[is_cell] == ENFORCEMENT
        limits[kinds == ENFORCEMENT] = NO_LIMIT
        seeds = rows_of(*facts.T, limits, np.arange(len(steps)))[limits > 0]
        if not len(seeds):
            return
        logic = self.chase.logic
        found = [search_least(self.base, self._backward, seeds)]
        for rows in chain(found, map(_least, computed_ways(logic, self._ways, seeds))):
            for number, clause, *binding in rows.tolist():
                if steps[number].clause is None:
                    self._derive(steps[number], logic.deriving[clause], binding, int(limits[number]))
        if logic.is_merging:
            for arc, source, target, limit, number in seeds.tolist():
                if arc == self.base.arc(MERGED_INTO) and steps[number].clause is None:
                    steps[number].premises = list(
                        map(self.step, self._keys_between(source, target, limit - 1))
                    )

    def _keys_between(self, node: int, first: int, rank: int) -> Iterator[Goal]:
        """The matches of keys, all of one rank, that lead from a node to its group's first name."""
        if (first, rank) not in self._toward_first:  # A breadth-first tree, which serves the whole group.
            toward, reached = {first: (first, first, first)}, [first]
            for member in reached:
                for pair in self._keyed[member, rank]:
                    if (other := sum(pair) - member) not in toward:
                        toward[other] = member, *pair
                        reached.append(other)
            self._toward_first[first, rank] = toward
        while node != first:
            node, *ends = self._toward_first[first, rank][node]
            yield Goal(FACT, self.base.arc(KEYED), *ends)

    @cached_property
    def _keyed(self) -> dict[tuple[int, int], list[tuple[int, int]]]:
        pairs = defaultdict(list)
        for _, source, target, rank in distinct_rows(self.base.rows(self.base.arc(KEYED))).tolist():
            for node in (source, target):
                pairs[node, rank].append((source, target))
        return pairs

    def _match_row(self, number: int) -> list[int]:
        return [number, *variable_row(self.chase.logic.deriving[number].body)]

    @cached_property
    def _ways(self) -> list[Way]:
        """From a goal, rows (seed, clause, variables...)."""
        return [(k, goal, [SEED_NUMBER, *self._match_row(k)]) for k, _, goal in head_goals(self.chase.logic)]

    @cached_property
    def _backward(self) -> Program:
        return plan_backward(self.chase.logic, self._ways)

    @cached_property
    def _merge_ways(self) -> list[Way]:
        """From a cell, rows (seed, other arc, other node, clause, variables...) for each merge with it."""
        return [
            (number, (*cell, 0), [SEED_NUMBER, *other, *self._match_row(number)])
            for number, head, effect in self.chase.logic.heads()
            for cell, other in permutations(effect.cells(*head[1:]) if effect else [], 2)
        ]

    @cached_property
    def _merges(self) -> Program:
        return plan_backward(self.chase.logic, self._merge_ways)

    def _chain(self, step: ProofStep, limit: int) -> None:
        """Give an `EQUAL` step the shortest chain of merges between its cells, by breadth-first search."""
        start, end = (step.goal.arc, step.goal.source), (step.goal.other_arc, step.goal.target)
        came_from: dict[Cell, tuple[Cell, list[int]]] = {start: (start, [])}
        frontier = [start]
        while frontier and end not in came_from:
            seeds = rows_of(*np.array(frontier).T, 0, limit, np.arange(len(frontier)))
            found = [
                search_all(self.base, self._merges, seeds),
                *computed_ways(self.chase.logic, self._merge_ways, seeds),
            ]
            reached = []
            for number, arc, node, *match in chain(*(distinct_rows(rows).tolist() for rows in found)):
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
