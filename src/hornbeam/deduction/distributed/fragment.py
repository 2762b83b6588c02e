"""One member's fragment of the graph, and its part in the chase."""

import platform
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.chase.chase import COMPUTING_ROUNDS, endless_error, runaway_error
from hornbeam.deduction.chase.engine import Engine
from hornbeam.deduction.chase.runner import output_rows
from hornbeam.deduction.distributed.copies import fetch_copies, fetch_ghosts, find_interior, weigh_borders
from hornbeam.deduction.distributed.flow import DEDUCED, Flow
from hornbeam.deduction.distributed.loading import Loaded, load
from hornbeam.deduction.distributed.merges import Merges
from hornbeam.deduction.distributed.placement import Pairs, Placement, joined_pairs, unary_pairs
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.distributed.source import TeamSource
from hornbeam.deduction.distributed.stages import StagePlanner, Stages
from hornbeam.deduction.distributed.statistics import TeamStatistics, shared_statistics, symmetric_among
from hornbeam.deduction.distributed.support import SupportMarking
from hornbeam.deduction.distributed.value_keys import keys_of, shared_ordering, values_of
from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.forward import ForwardPlans
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import RULE
from hornbeam.deduction.program.specialising import specialised, worth_checking
from hornbeam.graph.adjacency import Adjacency, build_adjacency
from hornbeam.graph.columns import EDGE, LABEL, NODE
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, where
from hornbeam.graph.vocabulary import (
    ANY_EDGE,
    ANY_NODE,
    ANY_NODE_KIND,
    ATTRIBUTE,
    LISTED,
    PREDICTED,
    Predicate,
    Vocabulary,
    names_in,
)
from hornbeam.matching.evaluation import Bindings, Evaluator
from hornbeam.matching.pattern import NO_LIMIT, Pattern, variables_in
from hornbeam.matching.undecided import taken_faults
from hornbeam.rules.syntax import Assignment, Attribute, Comparison, Rule, parts_in
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.machine import memory_limit
from hornbeam.storage.fact_base import FactBase

QUESTION_SCHEMA = pl.Schema(dict.fromkeys(["predictor", "relation", "subject", "object"], pl.String()))

_REPLICATED_SHARE = 1 / 32
"""The smallest arcs are replicated on every member, up to this share of the graph."""
_BYTES_PER_FACT = 240
"""A deduced fact's bytes in the indexes at their sparsest, with its copy."""


@dataclass(frozen=True)
class Task:
    rules: Sequence[Rule]
    asked_lazily: Collection[str]
    max_facts: int | None
    """For all members together. The default is what their machines' memory holds."""
    partition: str | None


class _FragmentBase(FactBase):
    is_whole = False

    def rebase(self, adjacency: Adjacency) -> None:
        """Take the stored facts. They arrive after planning, which decides what is copied."""
        self.graph = replace(self.graph, adjacency=adjacency)
        self._facts = self._facts._replace(adjacency=adjacency)


class Fragment:
    def __init__(self, loaded: Loaded, task: Task, unknown: Iterable[Predicate]) -> None:
        """`unknown` is the attributes that store unknown values."""
        self.loaded, self.task, self.seat = loaded, task, loaded.seat
        self.base = base = _FragmentBase(loaded.outline)
        base.first_known = loaded.first_known
        self.placement = Placement(base, loaded.owners)
        self.logic = LogicProgram(base, task.rules, task.asked_lazily)
        self.merges = Merges(loaded, self.placement, self.logic, sorted(map(base.arc, unknown)))
        self.forward = self.merges.heads + self.merges.copying + self.logic.asking
        self._stratum = self._computing_rounds = 0
        self.marking = SupportMarking(self.placement, self.logic, self.merges)
        self.engine = Engine(base, (), self.logic.no_rule + 1, 2**62)  # `_watch` enforces `max_facts`.
        self.growing = self.logic.derivable() | {
            row[ARC] for clause in self.forward for row in clause.outputs
        }
        self._equates = bool(self.merges.attributes) and any(map(_equates_attributes, task.rules))
        self._asked = sorted({clause.outputs[0][ARC] for clause in self.logic.asking})
        self._questions: list[Ints] = []
        self._merges_seen = -1
        self.existing: list[str] = []
        """The nodes that rules name, and that the graph has."""

    @classmethod
    def loaded_from(cls, seat: Seat, share: Share, task: Task) -> Exchanges[Self]:
        loaded, facts = yield from load(seat, share, task.rules, task.partition)
        unknown = {
            p for p, (_, ids) in facts.items() if p.kind == ATTRIBUTE and (ids < loaded.first_known).any()
        }
        named = loaded.outline.nodes.ids
        told = yield from seat.gather(
            (unknown, np.isin(np.fromiter(named.values(), np.int32), facts[ANY_NODE][0]))
        )
        fragment = cls(loaded, task, set().union(*(unknown for unknown, _ in told)))
        fragment.existing = [name for at, name in enumerate(named) if any(has[at] for _, has in told)]
        yield from fragment._index(fragment._by_arc(facts))
        return fragment

    def _by_arc(self, facts: dict[Predicate, Pairs]) -> dict[int, Pairs]:
        vocabulary = self.base.vocabulary
        vocabulary.arc(LISTED)
        if ANY_EDGE in vocabulary:
            facts[ANY_EDGE] = joined_pairs([pairs for key, pairs in facts.items() if key.kind == EDGE])
        if ANY_NODE in vocabulary:
            ids = self.logic.fact_nodes()
            own = unary_pairs(ids[self.loaded.owners.are_own(ids)])
            facts[ANY_NODE] = joined_pairs([facts[ANY_NODE], own])
        by_arc = {vocabulary.arc(key): pairs for key, pairs in facts.items() if key in vocabulary}
        facts.clear()
        return by_arc

    def _index(self, facts: dict[int, Pairs]) -> Exchanges[None]:
        """Plan the stages, fetch the copies that they read, and index the stored facts."""
        base, placement = self.base, self.placement
        read = {link.arc for clause in self.forward + self.marking.denials for link in clause.body.links}
        arcs = 2 * len(base.vocabulary.predicates)
        statistics = yield from shared_statistics(self.seat, facts, read, arcs)
        placement.replicated = _smallest(read - self.growing, statistics)
        yield from weigh_borders(placement, facts, read)
        self.planner = StagePlanner(placement, statistics, read - self.growing)
        fixed, halving = worth_checking(self.logic, statistics.total)
        self._functional = {arc for arc in fixed if statistics.fanout(arc) == 1}
        self._symmetric = yield from symmetric_among(self.loaded.owners, facts, halving)
        self._strata = list(map(self._plan_stratum, range(self.logic.stratum_count)))
        self.denying = self.planner.plan(self.marking.denials)
        self.planner.may_copy = False
        yield from fetch_copies(placement, facts)
        yield from fetch_ghosts(placement, facts)
        find_interior(placement, facts)
        base.rebase(build_adjacency([facts.pop(arc, joined_pairs([])) for arc in range(0, arcs, 2)]))
        memory = dict((yield from self.seat.gather((platform.node(), memory_limit()))))
        self._max_facts = self.task.max_facts or sum(memory.values()) // _BYTES_PER_FACT
        if base.compares_values:
            self.loaded.outline.values.order = yield from shared_ordering(self.seat, self.loaded.values)
        self._source = TeamSource(self.loaded, self.planner, self.new_flow)
        self._begin_stratum()

    def _plan_stratum(self, stratum: int) -> tuple[Stages, list[Clause], set[int]]:
        """The stages of its clauses without operations, those clauses, and the arcs that can grow in it."""
        own = [
            *(k for k in self.merges.heads + self.logic.asking if k.stratum == stratum),
            *self.merges.copying,
        ]
        growing = self.logic.derivable(stratum) | {row[ARC] for clause in own for row in clause.outputs}
        growing |= {*self.merges.attributes, *self.merges.touched.values()}
        plain = [specialised(k, self._functional, self._symmetric) for k in own if not k.body.operations]
        return self.planner.plan(plain, growing, NO_LIMIT if stratum else DEDUCED), plain, growing

    def _begin_stratum(self) -> None:
        self.flow = self.deriving_flow(*self._strata[self._stratum])
        self.flow.open()

    def own_matches(self, pattern: Pattern, terms: Sequence[int]) -> Exchanges[Ints]:
        """This member's part of a pattern's matches, as rows of `terms`."""
        evaluator, inputs = Evaluator(self._source), pattern.inputs(terms)
        found = Bindings.of(inputs, (yield from self._source.scan(pattern.bare, inputs)))
        return (yield from evaluator.id_rows((yield from evaluator.finish(pattern, found)), terms))

    def _compute(self, clauses: Sequence[Clause]) -> Exchanges[bool]:
        """Run the stratum's clauses that have operations, afresh, and say whether anyone gained a fact."""
        before = self.engine.added.sum()
        for clause in (computing := [k for k in clauses if k.stratum == self._stratum and k.body.operations]):
            terms = variables_in(term for output in clause.outputs for term in output)
            for rows in output_rows(clause, terms, (yield from self.own_matches(clause.body, terms))):
                self.flow.offer(rows)
        if not computing:
            return False
        yield from self.flow.settle()
        return any((yield from self.seat.gather(self.engine.added.sum() > before)))

    def decode(self, rows: Ints) -> Exchanges[pl.DataFrame]:
        """`Vocabulary.decode`, with the names that the other members hold."""
        vocabulary = self.base.vocabulary
        rows = where(rows, vocabulary.are_of(rows, EDGE, LABEL, ATTRIBUTE, NODE, ANY_NODE_KIND))
        nodes, values = vocabulary.ids_in(rows)
        names = yield from self.loaded.nodes.decode(nodes)
        return vocabulary.table_with(rows, names, values_of((yield from self.loaded.values.decode(values))))

    def encode(self, facts: pl.DataFrame, add: bool) -> Exchanges[Ints]:
        """Encode a table that every member is given. Without `add`, rows with new names are dropped."""
        names, values = names_in(facts)
        nodes = yield from self.loaded.nodes.encode(names, add)
        self.placement.adopt(len(self.loaded.nodes))
        value_ids = yield from self.loaded.values.encode(keys_of(values.rename({"object": "text"})), add)
        rows = self.base.vocabulary.rows_with(facts, nodes, value_ids, add)
        return where(rows, rows.min(axis=1) >= 0)

    def new_flow(self, stages: Stages) -> Flow:
        return Flow(self.placement, self.engine, stages)

    def deriving_flow(self, stages: Stages, clauses: Sequence[Clause], growing: Collection[int]) -> Flow:
        flow = self.new_flow(stages)
        flow.on_new, flow.on_exchange = self.take_note, self._watch
        flow.shortcut = cache(lambda: ForwardPlans(self.base, clauses).triggered(growing))
        return flow

    def take_note(self, delta: Ints) -> None:
        if self._asked and len(questions := delta[np.isin(delta[:, ARC], self._asked)]):
            self._questions.append(questions)
        for tokens in self.merges.own_tokens(delta):
            self._offer(tokens)

    def _offer(self, rows: Ints) -> None:
        rows[:, RULE] = self.logic.no_rule
        self.flow.offer(rows)

    def _watch(self, added: Longs) -> None:
        if added.sum() > self._max_facts:
            raise runaway_error(self.task.rules, added, self._max_facts)

    def settle(self, yeses: pl.DataFrame) -> Exchanges[pl.DataFrame | None]:
        """Take the predictors' answers and chase on. Return this member's questions, or `None` at the end."""
        if len(yeses):
            ends = yield from self.loaded.nodes.encode(pl.concat([yeses["subject"], yeses["object"]]))
            keys = yeses.select("relation", "predictor").iter_rows()
            arcs = np.array([self.base.arc(Predicate(PREDICTED, *key)) for key in keys])
            rows = rows_of(arcs, *ends.reshape(2, -1), 0)
            self._offer(rows[self.loaded.owners.are_own(rows[:, SOURCE])])
        while True:
            yield from self.flow.settle()
            if self._equates and (yield from self._hand_out_tokens()):
                continue
            yield from self._compute(self.logic.asking)
            if self._asked and any((yield from self.seat.gather(bool(self._questions)))):
                return (yield from self._take_questions())
            if (yield from self._compute(self.merges.heads)):
                self._watch_rounds()
            elif self._stratum + 1 < len(self._strata):
                self._stratum += 1
                self._begin_stratum()
            else:
                return None

    def _watch_rounds(self) -> None:
        self._computing_rounds += 1
        clauses = [clause for clause in self.merges.heads if clause.stratum == self._stratum]
        is_bounded = self.task.max_facts or not any(clause.computes_values for clause in clauses)
        if not is_bounded and self._computing_rounds > COMPUTING_ROUNDS + len(self.loaded.nodes):
            raise endless_error(self.task.rules, clauses, self._computing_rounds)

    def _take_questions(self) -> Exchanges[pl.DataFrame]:
        rows, self._questions = np.concatenate([NO_ROWS, *self._questions]), []
        names = yield from self.loaded.nodes.decode(rows[:, SOURCE:RANK].T.ravel())
        return question_table(self.base.vocabulary, rows, names)

    def _hand_out_tokens(self) -> Exchanges[bool]:
        """Give each cell its class's token, so that a class matches as equal. False without new merges."""
        merges = sum((yield from self.seat.gather(sum(map(self.base.size, self.merges.pairs.values())))))
        if merges == self._merges_seen:
            return False
        self._merges_seen = merges
        tokens, roots = yield from self.merges.classes()
        self._offer(rows_of(*self.merges.cells(tokens), roots, 0))
        return True


def question_table(vocabulary: Vocabulary, rows: Ints, names: pl.Series) -> pl.DataFrame:
    """Questions or answers by name. `names` is the rows' sources, and then their targets."""
    names_by_predicate = [(key.predictor, key.name) for key in vocabulary.predicates]
    asked = pl.DataFrame(names_by_predicate, ["predictor", "relation"], orient="row")[rows[:, ARC] >> 1]
    return asked.with_columns(subject=names[: len(rows)], object=names[len(rows) :])


def _equates_attributes(rule: Rule) -> bool:
    values = (literal.value for literal in rule.head if isinstance(literal, Assignment))
    comparisons = (literal for literal in parts_in([*rule.body, *values]) if isinstance(literal, Comparison))
    return any(k.operator == "=" and isinstance(k.right, Attribute) for k in comparisons)


def _smallest(arcs: Iterable[int], statistics: TeamStatistics) -> set[int]:
    by_size = sorted(arcs, key=lambda arc: (statistics.size(arc), arc))
    fits = np.cumsum([statistics.size(arc) for arc in by_size]) <= _REPLICATED_SHARE * statistics.total
    return set(by_size[: fits.sum()])


def faults_of(fragment: Fragment) -> list[str]:
    return taken_faults(fragment.logic.translations)
