"""The chase: enforce every rule on every match, in rounds, until nothing changes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from hornbeam.deduction.chase.classes import Classes
from hornbeam.deduction.chase.engine import Engine, TooManyFacts
from hornbeam.deduction.chase.rounds import SMALL_ROUND
from hornbeam.deduction.chase.seeds import NO_FILTER
from hornbeam.deduction.program.clauses import CELLS, LogicProgram
from hornbeam.deduction.program.forward import ForwardPlans
from hornbeam.deduction.program.predictions import Predictions, place_of
from hornbeam.graph.graph import Graph
from hornbeam.graph.vocabulary import ANY_NODE
from hornbeam.matching.program import FIRST_PLAN
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.syntax import Rule, terms_of
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_BYTES_PER_FACT = 160
"""A deduced fact's share of the indexes at their sparsest, and its row in a result."""
_SEEDS_PER_BATCH = 1 << 18
_FEW_FACTS = 1 << 21
_IDS_PER_SEED = 8
"""Making gates costs as much for this many nodes as they save on one seed."""


class Chase:
    """A graph, rules compiled for it, and what they have deduced. A fact's rank is its round."""

    def __init__(
        self,
        graph: Graph,
        rules: Sequence[Rule],
        predictors: Mapping[str, Predictor],
        max_facts: int | None = None,
        threads: int = 1,
    ) -> None:
        require(max_facts is None or max_facts >= 1, "--max-facts must be at least 1.")
        self.max_facts = max_facts or memory_limit() // _BYTES_PER_FACT
        self.max_facts_is_set = max_facts is not None
        self.base = base = FactBase(graph, threads)
        self.predictions = Predictions(rules, predictors)
        self.clauses = LogicProgram(base, rules, self.predictions.lazy)
        self.rules = self.clauses.rules
        base.add(self.predictions.listed(base))
        if ANY_NODE in base.vocabulary:
            base.add(rows_of(base.arc(ANY_NODE), self.nodes_of_facts(), 0, 0))
        self.deriving = ForwardPlans(base, self.clauses.deriving)
        self.asking = ForwardPlans(base, self.clauses.asking)
        classes = Classes(
            np.empty((64, 6), np.int32),
            np.zeros(1, np.int64),
            self.clauses.effect_table(),
            base.arc(CELLS),
        )
        self.engine = Engine(base, classes, len(rules) + 1, self.max_facts)
        self.round = 1
        """The next round. Every rank is below it."""
        self.follow(self.clauses.derivable())
        self._opening = self.deriving.opening()
        self._mirrored_at_start = np.flatnonzero(base.facts.mirrored).tolist()
        self.names_at_start = base.vocabulary.sizes()

    def nodes_of_facts(self) -> Ints:
        """The nodes that rules without a body name. Those rules are facts, so the nodes exist."""
        terms = (
            term
            for rule in self.rules
            if not rule.body
            for literal in rule.head
            for term in terms_of(literal)
        )
        return np.array([self.base.vocabulary.nodes.add(str(term)) for term in terms], np.int32)

    def follow(self, arcs: Collection[int], every_fact: bool = False) -> None:
        """Get ready for new facts of these arcs. With `every_fact`, all new facts are news."""
        self.program = self.deriving.triggered(arcs)
        self.questions = self.asking.triggered(arcs)
        wanted = np.full(len(self.base.facts.mirrored), every_fact)
        for program in (self.program, self.questions):
            wanted[np.flatnonzero(np.diff(program.groups[:, FIRST_PLAN]))] = True
        wanted[[clause.outputs[0][0] for clause in self.clauses.asking]] = True
        self.engine.wanted, self.engine.seed_filter = wanted, NO_FILTER
        self._may_filter = not (every_fact or self.clauses.asking)

    def run(self, workers: Workers) -> None:
        """Chase the graph from the start."""
        with self.working():
            self.ask_first_questions(workers)
            program, groups = self._opening
            delta = self.engine.run(program, batched(self.deriving.seeds(groups)), (1, 1), 1, workers)
            self.round = 2
            self.settle(delta, workers)
        if self.engine.added.sum() > _FEW_FACTS:
            self.base.costly_to_mirror = {
                k for k in self.clauses.derivable() if not self.base.facts.mirrored[k]
            }

    def forget(self) -> None:
        """Drop every appended fact and every class, and the indexes that only updates and queries need."""
        self.base.clear(self._mirrored_at_start)
        self.engine.classes.filled[0] = 0

    def restart(self, enabled: Iterable[int]) -> None:
        """Forget what was deduced, and switch off all other rules. Only for rules on an empty graph."""
        self.forget()
        self.engine.facts_by_rule[:] = -1
        self.engine.facts_by_rule[:, list(enabled)] = 0

    def ask_first_questions(self, workers: Workers) -> None:
        if self.clauses.asking:
            program, groups = self.asking.opening()
            self._ask(
                self._answers(self.engine.run(program, self.asking.seeds(groups), (1, 1), 0, workers)),
                workers,
            )

    def settle(self, delta: list[Ints], workers: Workers, log: list[Ints] | None = None) -> None:
        """Run rounds from these new facts to the fixpoint. `log` collects the wanted facts that are added."""
        ids = len(self.base.vocabulary.nodes)
        while size := sum(map(len, delta)):
            started: list[Ints] = []
            if self.clauses.asking:
                delta += self._ask(delta, workers)
            elif size <= SMALL_ROUND:
                before = self.round
                self.round, rows, seeds = self.engine.run_small(self.program, np.concatenate(delta), before)
                delta, started = [rows[seeds]], [rows[seeds.stop :]]
                if log is not None:
                    log.append(rows[size : seeds.stop])
                if self.round > before and not len(started[0]):
                    continue
            if self._may_filter and self.engine.seed_filter is NO_FILTER and size * _IDS_PER_SEED > ids:
                self.engine.seed_filter = self.deriving.seed_filter(self.clauses.derivable())
            limits = max(self.round - 1, 1), self.round
            delta = started + self.engine.run(
                self.program, batched(_drained(delta)), limits, self.round, workers
            )
            self.round += 1
            if log is not None:
                log += delta
        self.engine.seed_filter = NO_FILTER

    def _ask(self, delta: list[Ints], workers: Workers) -> list[Ints]:
        """Ask the questions that new facts raise, before the round that needs the answers."""
        answers: list[Ints] = []
        while sum(map(len, delta)):
            limits = self.round, self.round
            delta = self._answers(self.engine.run(self.questions, batched(delta), limits, 0, workers))
            answers += delta
        return answers

    def _answers(self, questions: list[Ints]) -> list[Ints]:
        return [self.predictions.answer(self.base, np.concatenate(questions))] if questions else []

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            with progress("Deducing", None) as self.engine.advance:
                yield
        except TooManyFacts:
            raise self._runaway(
                f"over {self.max_facts:,} facts", "Narrow the rule, or raise --max-facts."
            ) from None
        except MemoryError:
            raise self._runaway("more facts than memory holds", "Narrow the rule.") from None

    def _runaway(self, amount: str, remedy: str) -> HornbeamError:
        added = self.engine.added[: len(self.rules)]
        rule = place_of(self.rules[int(added.argmax())])
        return HornbeamError(f"{rule}\nDeduction stopped at {amount}, and most came from this rule. {remedy}")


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
    """Hand over each array and let go of it, so that a round's seeds are freed as it goes."""
    parts.reverse()
    while parts:
        yield parts.pop()
