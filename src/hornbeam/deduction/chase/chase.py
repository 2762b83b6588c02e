"""The chase: enforce every rule on every match, in rounds, until nothing changes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.cells import Cells
from hornbeam.deduction.chase.engine import Engine, TooManyFacts
from hornbeam.deduction.chase.rounds import SMALL_ROUND
from hornbeam.deduction.chase.seeds import NO_FILTER, make_seed_filter
from hornbeam.deduction.program.clauses import LogicProgram
from hornbeam.deduction.program.forward import ForwardPlans
from hornbeam.deduction.program.predictions import Predictions
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, NO_ROWS, RANK
from hornbeam.graph.vocabulary import ANY_NODE
from hornbeam.matching.pattern import NO_LIMIT
from hornbeam.matching.program import FIRST_PLAN, Program
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Rule, place_of
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_BYTES_PER_FACT = 160
"""A deduced fact's bytes in the indexes at their sparsest, and in a result."""
_SEEDS_PER_BATCH = 1 << 18
_FEW_FACTS = 1 << 21
_IDS_PER_SEED = 8
"""Making a seed filter costs as much for this many nodes as it saves on one seed."""


class ChaseState(NamedTuple):
    """What a chase holds beside its fact base."""

    round: int
    cells: Ints
    cell_count: int
    deduced_count: int


class Chase:
    """A graph, its compiled rules and what they deduced. A fact's rank is its round, or 0 if stored."""

    def __init__(
        self,
        graph: Graph,
        rules: Sequence[Rule],
        predictors: Mapping[str, Predictor],
        max_facts: int | None = None,
        threads: int = 1,
    ) -> None:
        require(max_facts is None or max_facts >= 1, "`max_facts=` must be at least 1.")
        self.max_facts = max_facts or memory_limit() // _BYTES_PER_FACT
        self.given_max_facts = max_facts
        self.base = base = FactBase(graph, threads)
        self.predictions = Predictions(rules, predictors)
        self.logic = LogicProgram(base, rules, self.predictions.lazy)
        self.rules = self.logic.rules
        base.add(self.predictions.listed(base))
        if ANY_NODE in base.vocabulary:
            base.add(rows_of(base.arc(ANY_NODE), self.logic.fact_nodes(), 0, 0))
        self._deriving = ForwardPlans(base, self.logic.deriving)
        self._asking = ForwardPlans(base, self.logic.asking)
        self._engine = Engine(base, self.logic.effects, self.logic.no_rule + 1, self.max_facts)
        self._round = 1
        """The next round. Every rank is below it."""
        self._follow(self.logic.derivable())
        self._opening = self._deriving.opening()
        self._mirrored_at_start = np.flatnonzero(base.facts.mirrored).tolist()
        self.names_at_start = base.vocabulary.sizes()

    def cells(self) -> Cells:
        return Cells(self.base, self._engine.classes)

    @property
    def state(self) -> ChaseState:
        cells = self.cells().table
        return ChaseState(self._round, cells, len(cells), int(self._engine.added.sum()))

    def restore(self, state: ChaseState) -> None:
        """Continue from a saved state. The fact base must have adopted its facts."""
        self._round, engine = state.round, self._engine
        engine.classes = engine.classes._replace(cells=state.cells, filled=np.array([state.cell_count]))
        engine.facts_by_rule[0, self.logic.no_rule] = state.deduced_count

    def _follow(self, arcs: Collection[int], every_fact: bool = False) -> None:
        """Plan for deltas of these arcs. With `every_fact`, deltas also list facts that no rule reads."""
        self._triggered, self._questions = self._deriving.triggered(arcs), self._asking.triggered(arcs)
        wanted = np.full(len(self.base.facts.mirrored), every_fact)
        for program in (self._triggered, self._questions):
            wanted[np.flatnonzero(np.diff(program.groups[:, FIRST_PLAN]))] = True
        wanted[[clause.outputs[0][ARC] for clause in self.logic.asking]] = True
        self._engine.wanted, self._expects_updates = wanted, every_fact

    def run(self, workers: Workers) -> None:
        with self._working():
            if self.logic.asking:
                program, groups = self._asking.opening()
                questions = self._engine.run(program, self._asking.seeds(groups), (1, 1), 0, workers)
                self._ask(self._answers(questions), workers)
            program, groups = self._opening
            delta = self._engine.run(program, batched(self._deriving.seeds(groups)), (1, 1), 1, workers)
            self._round = 2
            self._settle(delta, workers)
        if self._engine.added.sum() > _FEW_FACTS:
            mirrored = self.base.facts.mirrored
            self.base.costly_to_mirror = {arc for arc in self.logic.derivable() if not mirrored[arc]}

    def forget(self) -> None:
        """Drop every appended fact and every class, and the indexes that only updates and queries need."""
        self.base.clear(self._mirrored_at_start)
        self._engine.classes.filled[0] = 0
        if self._expects_updates:
            self._follow(self.logic.derivable())

    def restart(self, enabled: Iterable[int]) -> None:
        """Forget what was deduced, and switch off all other rules. Only for rules on an empty graph."""
        self.forget()
        self._engine.facts_by_rule[:] = -1
        self._engine.facts_by_rule[:, list(enabled)] = 0

    def expect_updates(self) -> None:
        """Plan for a change to any predicate, which needs indexes in both directions."""
        self.base.costly_to_mirror = set()
        self._follow(range(0, 2 * len(self.base.vocabulary.predicates), 2), every_fact=True)

    @contextmanager
    def updating(self) -> Iterator[None]:
        """The scope of one batch, to which `max_facts` applies afresh."""
        self._engine.facts_by_rule[:] = 0
        with self._working():
            yield

    def search(self, program: Program, seeds: Ints, workers: Workers) -> Ints:
        """All of a program's output rows. Nothing is added."""
        if not len(program.plans):
            return NO_ROWS
        found = self._engine.matches(program, seeds, (NO_LIMIT, NO_LIMIT), workers)
        return np.concatenate([NO_ROWS, *map(np.concatenate, found)])

    def consequences(self, facts: Ints, workers: Workers) -> Ints:
        """The heads of matches that use these facts. Those ranked no higher than the fact may be omitted."""
        return self.search(self._triggered, facts + np.array([0, 0, 0, 1], np.int32), workers)

    def derive(self, backward: Program, goals: Ints, workers: Workers) -> list[Ints]:
        """Add the goals that follow in one step, in the current round, and return them."""
        seeds = [rows_of(*goals.T[:RANK], self._round, 0)] if len(goals) else []
        return self._engine.run(backward, seeds, (0, 0), self._round, workers)

    def resume(self, delta: list[Ints], workers: Workers) -> list[Ints]:
        """Run from a delta to the next fixpoint, and return every fact that is derived."""
        self._round += 1
        log: list[Ints] = []
        self._settle(delta, workers, log)
        return log

    def _settle(self, delta: list[Ints], workers: Workers, log: list[Ints] | None = None) -> None:
        """Run rounds from a delta to the fixpoint. `log` collects each round's delta."""
        engine, ids = self._engine, len(self.base.vocabulary.nodes)
        may_filter = not (self._expects_updates or self.logic.asking)
        try:
            while size := sum(map(len, delta)):
                started: list[Ints] = []
                if self.logic.asking:
                    delta += self._ask(delta, workers)
                elif size <= SMALL_ROUND:
                    before = self._round
                    self._round, rows, seeds = engine.run_small(
                        self._triggered, np.concatenate(delta), before
                    )
                    delta, started = [rows[seeds]], [rows[seeds.stop :]]
                    if log is not None:
                        log.append(rows[size : seeds.stop])
                    if self._round > before and not len(started[0]):
                        continue
                if may_filter and engine.seed_filter is NO_FILTER and size * _IDS_PER_SEED > ids:
                    growing = self.logic.derivable()
                    engine.seed_filter = make_seed_filter(self.base, self._deriving.woken(growing), growing)
                limits, batches = (max(self._round - 1, 1), self._round), batched(_drained(delta))
                delta = started + engine.run(self._triggered, batches, limits, self._round, workers)
                self._round += 1
                if log is not None:
                    log += delta
        finally:
            engine.seed_filter = NO_FILTER

    def _ask(self, delta: list[Ints], workers: Workers) -> list[Ints]:
        """Ask the questions that new facts raise, before the round that needs the answers."""
        answers: list[Ints] = []
        while sum(map(len, delta)):
            limits = self._round, self._round
            delta = self._answers(self._engine.run(self._questions, batched(delta), limits, 0, workers))
            answers += delta
        return answers

    def _answers(self, questions: list[Ints]) -> list[Ints]:
        return [self.predictions.answer(self.base, np.concatenate(questions))] if questions else []

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with progress("Deducing", None) as self._engine.advance:
                yield
        except TooManyFacts:
            raise runaway_error(self.rules, self._engine.added, self.max_facts) from None
        except MemoryError:
            raise runaway_error(self.rules, self._engine.added, None) from None


def runaway_error(rules: Sequence[Rule], added: Longs, max_facts: int | None) -> HornbeamError:
    """Names the rule that added the most facts. `max_facts` is `None` if memory ran out first."""
    amount = "more facts than memory holds" if max_facts is None else f"over {max_facts:,} facts"
    remedy = "Narrow the rule." if max_facts is None else "Narrow the rule, or raise `max_facts=`."
    rule = place_of(rules[int(added[: len(rules)].argmax())])
    return HornbeamError(f"{rule}\nDeduction stopped at {amount}, and most came from this rule. {remedy}")


def chased(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    threads: int | None,
) -> Chase:
    with Workers(threads) as workers:
        chase = Chase(graph, rules, predictors, max_facts, workers.threads)
        chase.run(workers)
    return chase


def batched(parts: Iterable[Ints]) -> Iterator[Ints]:
    """Join small arrays of seeds, since each batch wakes the threads."""
    waiting: list[Ints] = []
    for part in parts:
        if len(part) >= _SEEDS_PER_BATCH // 4:
            yield part
        elif len(part):
            waiting.append(part)
            if sum(map(len, waiting)) >= _SEEDS_PER_BATCH:
                yield np.concatenate(waiting)
                waiting = []
    if waiting:
        yield np.concatenate(waiting) if len(waiting) > 1 else waiting[0]


def _drained(parts: list[Ints]) -> Iterator[Ints]:
    """Pop the arrays in order, so that a round's seeds are freed as it runs."""
    parts.reverse()
    while parts:
        yield parts.pop()
