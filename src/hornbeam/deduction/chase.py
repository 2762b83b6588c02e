"""The chase: enforce every rule on every match, in rounds, until nothing changes."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from hornbeam.deduction.classes import Classes
from hornbeam.deduction.clauses import CELLS, Clauses
from hornbeam.deduction.engine import Engine, TooManyFacts
from hornbeam.deduction.plans import ForwardPlans
from hornbeam.deduction.predictors import Predictions, place_of
from hornbeam.deduction.rounds import SMALL_ROUND
from hornbeam.deduction.seeds import NO_GATES
from hornbeam.graph import Graph
from hornbeam.matching.program import FIRST_PLAN
from hornbeam.matching.store import Store
from hornbeam.matching.vocabulary import ANY_NODE
from hornbeam.rules.syntax import Rule, terms_of
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.predictor import Predictor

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
        self.store = store = Store(graph, threads)
        self.predictions = Predictions(rules, predictors)
        self.clauses = Clauses(store, rules, self.predictions.lazy)
        self.rules = self.clauses.rules
        store.add(self.predictions.listed(store))
        if ANY_NODE in store.vocabulary:
            store.add(rows_of(store.label(ANY_NODE), self.nodes_of_facts(), 0, 0))
        self.deriving = ForwardPlans(store, self.clauses.deriving)
        self.asking = ForwardPlans(store, self.clauses.asking)
        classes = Classes(
            np.empty((64, 6), np.int32),
            np.zeros(1, np.int64),
            self.clauses.effect_table(),
            store.label(CELLS),
        )
        self.engine = Engine(store, classes, len(rules) + 1, self.max_facts)
        self.round = 1
        """The next round. Every rank is below it."""
        self.follow(self.clauses.derivable())
        self._opening = self.deriving.opening()
        self._mirrored_at_start = np.flatnonzero(store.facts.mirrored).tolist()
        self.names_at_start = store.vocabulary.sizes()

    def nodes_of_facts(self) -> Ints:
        """The nodes that rules without a body name. Those rules are facts, so the nodes exist."""
        terms = (
            term
            for rule in self.rules
            if not rule.body
            for literal in rule.head
            for term in terms_of(literal)
        )
        return np.array([self.store.vocabulary.nodes.add(str(term)) for term in terms], np.int32)

    def follow(self, labels: Collection[int], every_fact: bool = False) -> None:
        """Get ready for new facts of these labels. With `every_fact`, all new facts are news."""
        self.program = self.deriving.triggered(labels)
        self.questions = self.asking.triggered(labels)
        wanted = np.full(len(self.store.facts.mirrored), every_fact)
        for program in (self.program, self.questions):
            wanted[np.flatnonzero(np.diff(program.groups[:, FIRST_PLAN]))] = True
        wanted[[clause.outputs[0][0] for clause in self.clauses.asking]] = True
        self.engine.wanted, self.engine.gates = wanted, NO_GATES
        self._may_gate = not (every_fact or self.clauses.asking)

    def run(self, workers: Workers) -> None:
        """Chase the graph from the start."""
        with self.working():
            self.ask_first_questions(workers)
            program, groups = self._opening
            news = self.engine.run(program, batched(self.deriving.seeds(groups)), (1, 1), 1, workers)
            self.round = 2
            self.settle(news, workers)
        if self.engine.added.sum() > _FEW_FACTS:
            self.store.costly_to_mirror = {
                k for k in self.clauses.derivable() if not self.store.facts.mirrored[k]
            }

    def forget(self) -> None:
        """Drop every appended fact and every class, and the indexes that only updates and queries need."""
        self.store.clear(self._mirrored_at_start)
        self.engine.classes.filled[0] = 0

    def restart(self, enabled: Iterable[int]) -> None:
        """Forget what was deduced, and switch off all other rules. Only for rules on an empty graph."""
        self.forget()
        self.engine.credit[:] = -1
        self.engine.credit[:, list(enabled)] = 0

    def ask_first_questions(self, workers: Workers) -> None:
        if self.clauses.asking:
            program, groups = self.asking.opening()
            self._ask(
                self._answers(self.engine.run(program, self.asking.seeds(groups), (1, 1), 0, workers)),
                workers,
            )

    def settle(self, news: list[Ints], workers: Workers, log: list[Ints] | None = None) -> None:
        """Run rounds from these new facts to the fixpoint. `log` collects the wanted facts that are added."""
        ids = len(self.store.vocabulary.nodes)
        while size := sum(map(len, news)):
            started: list[Ints] = []
            if self.clauses.asking:
                news += self._ask(news, workers)
            elif size <= SMALL_ROUND:
                before = self.round
                self.round, rows, seeds = self.engine.run_small(self.program, np.concatenate(news), before)
                news, started = [rows[seeds]], [rows[seeds.stop :]]
                if log is not None:
                    log.append(rows[size : seeds.stop])
                if self.round > before and not len(started[0]):
                    continue
            if self._may_gate and self.engine.gates is NO_GATES and size * _IDS_PER_SEED > ids:
                self.engine.gates = self.deriving.gates(self.clauses.derivable())
            limits = max(self.round - 1, 1), self.round
            news = started + self.engine.run(
                self.program, batched(_drained(news)), limits, self.round, workers
            )
            self.round += 1
            if log is not None:
                log += news
        self.engine.gates = NO_GATES

    def _ask(self, news: list[Ints], workers: Workers) -> list[Ints]:
        """Ask the questions that new facts raise, before the round that needs the answers."""
        answers: list[Ints] = []
        while sum(map(len, news)):
            limits = self.round, self.round
            news = self._answers(self.engine.run(self.questions, batched(news), limits, 0, workers))
            answers += news
        return answers

    def _answers(self, questions: list[Ints]) -> list[Ints]:
        return [self.predictions.answer(self.store, np.concatenate(questions))] if questions else []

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
