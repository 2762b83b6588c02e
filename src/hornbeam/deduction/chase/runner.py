"""One round of some clauses: the plain ones in the kernel alone, and the others through their operations."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from hornbeam.deduction.chase.engine import Engine
from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.forward import ForwardPlans, inputs_of
from hornbeam.graph.rows import ARC
from hornbeam.matching.matches import batched, evaluated
from hornbeam.matching.pattern import POSITIVE, variables_in
from hornbeam.matching.program import FIRST_PLAN, Program
from hornbeam.runtime.arrays import Ints, distinct_rows, rows_of
from hornbeam.runtime.workers import Workers

_SEEDS_PER_BATCH = 1 << 18
_UNCHECKED_ROWS = 1 << 23


class Runner:
    """Plans are made for the clauses as a stratum begins, when the sizes of the earlier ones are known."""

    def __init__(self, engine: Engine, clauses: Sequence[Clause]) -> None:
        self.engine, self.base, self.clauses = engine, engine.base, clauses
        self.plain = ForwardPlans(self.base, [clause for clause in clauses if not clause.body.operations])
        self._computing = [ForwardPlans(self.base, [clause]) for clause in clauses if clause.body.operations]

    @cached_property
    def opening(self) -> tuple[Program, list[int]]:
        return self.plain.opening()

    def follow(self, arcs: Collection[int]) -> set[int]:
        """Plan for deltas of these arcs, and return those that a clause reads."""
        self.triggered = self.plain.triggered(arcs)
        self._woken = [
            (plans, read)
            for plans in self._computing
            if (
                read := {
                    k.arc for k in plans.clauses[0].body.all_links if k.arc in arcs and k.sense == POSITIVE
                }
            )
        ]
        read = set(np.flatnonzero(np.diff(self.triggered.groups[:, FIRST_PLAN])).tolist())
        return read.union(*(arcs for _, arcs in self._woken))

    @property
    def stays_in_kernel(self) -> bool:
        """Whether the rounds after the first need no operations."""
        return not self._woken

    @property
    def computes_values(self) -> bool:
        """Whether those rounds can give an attribute a value that is new."""
        return any(plans.clauses[0].computes_values for plans, _ in self._woken)

    def open(self, limit: int, rank: int, workers: Workers) -> list[Ints]:
        """Match all facts below a rank limit, and return the delta."""
        heads = self._heads(((plans, None) for plans in self._computing), (limit, limit), workers)
        program, groups = self.opening
        seeds = batched(self.plain.seeds(groups, limit), _SEEDS_PER_BATCH, _SEEDS_PER_BATCH // 4)
        return self.engine.run(program, seeds, (limit, limit), rank, workers) + self.engine.add(
            heads, rank, workers
        )

    def step(self, delta: list[Ints], limits: tuple[int, int], rank: int, workers: Workers) -> list[Ints]:
        """Match from a delta, which is emptied, and return the next one."""
        heads = self._heads(self._seeded(delta), limits, workers) if self._woken else []
        seeds = batched(_drained(delta), _SEEDS_PER_BATCH, _SEEDS_PER_BATCH // 4)
        return self.engine.run(self.triggered, seeds, limits, rank, workers) + self.engine.add(
            heads, rank, workers
        )

    def _seeded(self, delta: list[Ints]) -> Iterator[tuple[ForwardPlans, Ints | None]]:
        """Each clause that a delta wakes, with its seeds. One whose joins read new facts starts afresh."""
        rows = np.concatenate(delta)
        present = set(np.flatnonzero(np.bincount(rows[:, ARC])).tolist())
        for plans, read in self._woken:
            if read & present:
                body = plans.clauses[0].body
                joined = {link.arc for link in body.all_links[len(body.links) :]}
                yield plans, None if joined & present else rows

    def _heads(
        self, work: Iterable[tuple[ForwardPlans, Ints | None]], limits: tuple[int, int], workers: Workers
    ) -> list[Ints]:
        """Output rows. They are all found before the round adds any, since operations know no rank limits."""
        heads: list[Ints] = []
        unchecked = 0
        for plans, delta in work:
            [clause] = plans.clauses
            terms = variables_in(term for output in clause.outputs for term in output)
            found = self._matches(plans, delta, limits, workers)
            for rows in evaluated(self.base, clause.body, inputs_of(clause), found, terms, workers):
                heads += output_rows(clause, terms, rows)
                if (unchecked := unchecked + len(rows)) > _UNCHECKED_ROWS:
                    heads, unchecked = [distinct_rows(np.concatenate(heads))], 0
                    self.engine.expect(clause.rule, len(heads[0]))
        return heads

    def _matches(
        self, plans: ForwardPlans, delta: Ints | None, limits: tuple[int, int], workers: Workers
    ) -> Iterator[Ints]:
        if delta is None:
            program, groups = plans.opening()
            batches, limits = plans.seeds(groups, limits[1]), (limits[1], limits[1])
        else:
            program, batches = (
                plans.triggered(next(read for own, read in self._woken if own is plans)),
                iter([delta]),
            )
        for seeds in batches:
            yield from map(np.concatenate, self.engine.matches(program, seeds, limits, workers))


def output_rows(clause: Clause, terms: Sequence[int], rows: Ints) -> list[Ints]:
    """A clause's rows (arc or effect, source, target, rule), from rows of ids for the `terms` in them."""
    return [
        rows_of(
            np.full(len(rows), arc), *(rows[:, terms.index(k)] if k < 0 else k for k in ends), clause.rule
        )
        for arc, *ends in clause.outputs
    ]


def _drained(parts: list[Ints]) -> Iterator[Ints]:
    """Pop the arrays in order, so that a round's seeds are freed as it runs."""
    parts.reverse()
    while parts:
        yield parts.pop()
