"""The chase: enforce every rule on every match, in rounds, until nothing changes."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.chase.cells import Cells
from hornbeam.deduction.chase.engine import Engine, TooManyFacts
from hornbeam.deduction.chase.merging import merge_nodes, number_deduced_edges
from hornbeam.deduction.chase.rounds import SMALL_ROUND
from hornbeam.deduction.chase.runner import Runner
from hornbeam.deduction.chase.seeds import NO_FILTER, make_seed_filter
from hornbeam.deduction.chase.watch import ConflictWatch
from hornbeam.deduction.program.clauses import WRITING_OUT, Clause
from hornbeam.deduction.program.forward import ForwardPlans
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predictions import Predictions
from hornbeam.deduction.program.specialising import specialised_to_facts
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, NO_ROWS, RANK
from hornbeam.graph.vocabulary import ANY_NODE
from hornbeam.matching.pattern import NO_LIMIT
from hornbeam.matching.program import Program
from hornbeam.matching.triples import list_deduced_triples
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.selection import RuleSelection, select_rules
from hornbeam.rules.strata import uses_of
from hornbeam.rules.syntax import Rule, place_of
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase, Statistics
from hornbeam.storage.facts import ABSENT_RANK

_BYTES_PER_FACT = 160
"""A deduced fact's bytes in the indexes at their sparsest, and in a result."""
COMPUTING_ROUNDS = 1000
"""Without `max_facts`, a recursion that computes values may take this many rounds, and one for each node."""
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
        rules: Sequence[Rule] | RuleSelection,
        predictors: Mapping[str, Predictor],
        max_facts: int | None = None,
        threads: int = 1,
        statistics: Statistics | None = None,
    ) -> None:
        require(max_facts is None or max_facts >= 1, "`max_facts=` must be at least 1.")
        self.max_facts = max_facts or memory_limit() // _BYTES_PER_FACT
        self.given_max_facts = max_facts
        self.base = base = FactBase(graph, threads)
        if statistics:
            base.assume(statistics)
        self.selection = rules if isinstance(rules, RuleSelection) else RuleSelection(rules, rules)
        self.predictions = Predictions(self.selection.active, predictors)
        self.logic = LogicProgram(base, self.selection.active, self.predictions.lazy)
        self.rules = self.logic.rules
        base.add(self.predictions.listed(base))
        if ANY_NODE in base.vocabulary:
            base.add(rows_of(base.arc(ANY_NODE), self.logic.fact_nodes(), 0, 0))
        self._engine = Engine(base, self.logic.effects, self.logic.no_rule + 1, self.max_facts)
        self.watch = ConflictWatch(self.logic, self._engine.cells)
        self._round = 1
        """The next round. Every rank is below it."""
        self._clauses: Sequence[Clause] = self.logic.deriving
        self._first = self._deriving, self._asking = self._runners([0])
        self._follow(self.logic.derivable(0))
        self._is_at_start, self._is_written_out = True, False
        _ = self._deriving.opening  # Its indexes are among those that `forget` keeps.
        self._mirrored_at_start = np.flatnonzero(base.facts.mirrored).tolist()
        self.names_at_start = base.vocabulary.sizes()

    def needs_merging(self) -> bool:
        """Whether a `@merge` rule that was only watched for has a match, so that this chase will not do."""
        rules = (clause.rule for clause, *_ in self.logic.denials)
        return any(self.watch.matches(k) for k, rule in enumerate(rules) if rule in self.selection.watching)

    def cells(self) -> Cells:
        return self._engine.cells()

    @property
    def state(self) -> ChaseState:
        cells = self.cells().table
        return ChaseState(self._round, cells, len(cells), int(self._engine.added.sum()))

    def restore(self, state: ChaseState) -> None:
        """Continue from a saved state. The fact base must have adopted its facts."""
        self._round, engine = state.round, self._engine
        engine.classes = engine.classes._replace(cells=state.cells, filled=np.array([state.cell_count]))
        engine.facts_by_rule[0, self.logic.no_rule] = state.deduced_count

    def _runners(self, strata: Container[int]) -> tuple[Runner, Runner]:
        deriving, asking = (
            Runner(self._engine, [clause for clause in clauses if clause.stratum in strata])
            for clauses in (self._clauses, self.logic.asking)
        )
        return deriving, asking

    def _follow(self, arcs: Collection[int], every_fact: bool = False) -> None:
        """Plan for deltas of these arcs. With `every_fact`, deltas also list facts that no rule reads."""
        read = self._deriving.follow(arcs) | self._asking.follow(arcs)
        wanted = np.full(len(self.base.facts.mirrored), every_fact)
        wanted[[*read, *(clause.outputs[0][ARC] for clause in self._asking.clauses)]] = True
        self._engine.wanted, self._growing, self._expects_updates = wanted, arcs, every_fact
        self._is_at_start = False

    def run(self, workers: Workers) -> None:
        self.watch.forget()
        with self._working():
            self._round, self._clauses = 1, specialised_to_facts(self.logic)
            if self._clauses is not self.logic.deriving:
                self._begin(0)
            self._run_stratum(workers)
            while self.logic.merging and len(delta := merge_nodes(self.logic, self._round, self.max_facts)):
                self._round += 2
                self._settle([delta], workers)
            list_deduced_triples(self.base, 1)
            for stratum in range(1, self.logic.stratum_count):
                number_deduced_edges(self.base)
                self._begin(stratum)
                first_round = self._round
                self._run_stratum(workers)
                list_deduced_triples(self.base, first_round)
        if self._engine.added.sum() > _FEW_FACTS:
            mirrored = self.base.facts.mirrored
            self.base.costly_to_mirror = {arc for arc in self.logic.derivable() if not mirrored[arc]}

    def _begin(self, stratum: int) -> None:
        self._deriving, self._asking = self._runners([stratum])
        self._follow(self.logic.derivable(stratum))

    def _run_stratum(self, workers: Workers) -> None:
        if self._asking.clauses:
            self._ask(self._answers(self._asking.open(self._round, 0, workers)), workers)
        delta = self._deriving.open(self._round, self._round, workers)
        self._round += 1
        self._settle(delta, workers)

    def write_out(self, threads: int | None) -> None:
        """Give every name of a merged node the facts of its group. No rule reads these copies."""
        if self.logic.is_merging and not self._is_written_out:
            with Workers(threads) as workers, self._working():
                self._begin(WRITING_OUT)
                self._run_stratum(workers)
            self._is_written_out = True

    def forget(self) -> None:
        """Drop every appended fact and every class, and the indexes that only updates and queries need."""
        self.base.clear(self._mirrored_at_start)
        self._engine.classes.filled[0] = 0
        if not self._is_at_start:
            self._deriving, self._asking = self._first
            self._follow(self.logic.derivable(0))
            self._is_at_start = True

    def restart(self, enabled: Iterable[int]) -> None:
        """Forget what was deduced, and switch off all other rules. Only for rules on an empty graph."""
        self.forget()
        self._engine.facts_by_rule[:] = -1
        self._engine.facts_by_rule[:, list(enabled)] = 0

    def expect_updates(self) -> ForwardPlans:
        """Plan for a change to any predicate that no negation or operation depends on.

        Such a change needs no strata. It needs indexes in both directions.
        """
        self._deriving, self._asking = (
            Runner(self._engine, [k for k in clauses if k.stratum >= 0 and not k.body.operations])
            for clauses in (self.logic.deriving, self.logic.asking)
        )
        self.base.costly_to_mirror = set()
        self._follow(range(0, 2 * len(self.base.vocabulary.predicates), 2), every_fact=True)
        return self._deriving.plain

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
        engine, deriving, ids = self._engine, self._deriving, len(self.base.vocabulary.nodes)
        stays_in_kernel = deriving.stays_in_kernel and not self._asking.clauses
        may_filter = stays_in_kernel and not self._expects_updates
        is_bounded = self.given_max_facts or not deriving.computes_values
        last_round = ABSENT_RANK if is_bounded else self._round + COMPUTING_ROUNDS + ids
        try:
            while size := sum(map(len, delta)):
                started: list[Ints] = []
                if self._asking.clauses:
                    delta += self._ask(list(delta), workers)
                elif stays_in_kernel and size <= SMALL_ROUND:
                    before = self._round
                    self._round, rows, seeds = engine.run_small(
                        deriving.triggered, np.concatenate(delta), before
                    )
                    delta, started = [rows[seeds]], [rows[seeds.stop :]]
                    if log is not None:
                        log.append(rows[size : seeds.stop])
                    if self._round > before and not len(started[0]):
                        continue
                if may_filter and engine.seed_filter is NO_FILTER and size * _IDS_PER_SEED > ids:
                    woken = deriving.plain.woken(self._growing)
                    engine.seed_filter = make_seed_filter(self.base, woken, self._growing)
                if self._round > last_round:
                    raise endless_error(self.rules, deriving.clauses, self._round)
                delta = started + deriving.step(
                    delta, (max(self._round - 1, 1), self._round), self._round, workers
                )
                self._round += 1
                if log is not None:
                    log += delta
        finally:
            engine.seed_filter = NO_FILTER

    def _ask(self, delta: list[Ints], workers: Workers) -> list[Ints]:
        """Ask the questions that new facts raise, before the round that needs the answers."""
        answers: list[Ints] = []
        while sum(map(len, delta)):
            delta = self._answers(self._asking.step(delta, (self._round, self._round), 0, workers))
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
    merging = [rule for rule in rules if rule.merges and added.argmax() == len(rules)]
    rule = place_of(merging[0] if merging else rules[int(added[: len(rules)].argmax())])
    return HornbeamError(f"{rule}\nDeduction stopped at {amount}, and most came from this rule. {remedy}")


def endless_error(rules: Sequence[Rule], clauses: Sequence[Clause], rounds: int) -> HornbeamError:
    """Names a rule that computes values, and one that reads what it writes if there is one."""
    computing = [rules[k.rule] for k in clauses if k.computes_values]
    rule = max(computing, key=lambda rule: not uses_of(rule).writes.isdisjoint(uses_of(rule).reads))
    return HornbeamError(
        f"{place_of(rule)}\nDeduction stopped, since this rule still computes new values after {rounds:,} "
        "rounds. Give it a bound, or set `max_facts=` to let it run on."
    )


def chased(
    graph: Graph,
    rules: Sequence[Rule],
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    threads: int | None,
) -> Chase:
    with Workers(threads) as workers:
        chase = Chase(graph, select_rules(graph, rules, False), predictors, max_facts, workers.threads)
        if not chase.needs_merging():
            chase.run(workers)
        if chase.needs_merging():
            chase = Chase(graph, select_rules(graph, rules), predictors, max_facts, workers.threads)
            chase.run(workers)
    return chase
