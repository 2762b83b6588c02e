"""Applying rules with confidences to questions such as `livesIn(Ava, ?)`."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.graph.rows import ARC, SOURCE, TARGET, forwards, positions_in
from hornbeam.matching.pattern import fresh_variable
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan
from hornbeam.matching.search import prepare, search, search_least
from hornbeam.measures.families import group_in_families, predicts_an_edge
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.evidence import ANSWER, FIRST_RULE, QUESTION, Answers, add_evidence, new_ledger
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.scorer import Queue, Scored, Scorer
from hornbeam.prediction.triggers import Triggers
from hornbeam.rules.substitution import filled_rule
from hornbeam.rules.syntax import Label, Rule, format_rule
from hornbeam.runtime.arrays import Floats, Ints, offsets_of, rows_of, run_starts
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

Combine = Literal["noisy-or", "max"]

_CERTAIN = 40.0
"""The evidence of a confidence of 1. It gives a score of exactly 1, and still adds up."""
_QUESTION, _RULE = fresh_variable(), fresh_variable()
_LARGEST_BATCH = 1 << 16
_SEEDS_PER_TURN = 1 << 14
_SEEDS_AT_ONCE = 1 << 18
_LAST_ROW = rows_of(-1, 0, 0)

# Each family has a plan for each of these jobs.
_FIND_OBJECTS, _FIND_SUBJECTS, _LIST_SUBJECTS, _FILL_IN = range(4)
_JOBS = 4

BEST_RULE, RULE_COUNT = 3, 4


def evidence_of(confidences: Floats) -> Floats:
    """`-log(1 - confidence)`, which noisy-or adds up."""
    with np.errstate(divide="ignore"):
        return np.minimum(-np.log1p(-confidences), _CERTAIN)


def noisy_or(evidence: Floats) -> Floats:
    return -np.expm1(-evidence)


class RuleScorer(Scorer):
    """Rules with confidences. A node that no rule gives scores 0, and is never listed among the best.

    Only rules that predict one edge take part, priors among them. `rules` holds those, most confident
    first. A candidate's row also has its `BEST_RULE` by that numbering, and its `RULE_COUNT`.
    """

    def __init__(
        self,
        query_graph: QueryGraph,
        rules: Sequence[Rule],
        confidences: Floats,
        combine: Combine = "noisy-or",
    ) -> None:
        """`confidences` has a row for each rule. Every column is added up, and the first one ranks."""
        self.query_graph, self.graph, self.combine = query_graph, query_graph.graph, combine
        self.base = FactBase(self.graph, vocabulary=query_graph.vocabulary)
        table = np.asarray(confidences, np.float64).reshape(len(rules), -1 if len(rules) else 1)
        bodied = [_with_body(rule) for rule in rules]
        order = [n for n in np.argsort(-table[:, 0], kind="stable") if predicts_an_edge(bodied[n])]
        self.rules = [rules[n] for n in order]
        self.confidences = table[order]
        self.weights = evidence_of(self.confidences)

        self.no_candidates = Scored(np.empty((0, 5), np.int32), self.weights[:0])
        self._families = families = group_in_families(self.base, enumerate(bodied[n] for n in order))
        width = max((members.family.parameters for members in families), default=1)
        self._members = np.zeros((len(order), 1 + width), np.int32)
        """Each rule's first plan, and its parameters."""
        groups: list[list[Plan]] = []
        for family, rows, positions, variables in families:
            self._members[positions, : 1 + family.parameters] = rows_of(len(groups), *rows.T)
            subject, target, body = family.head.source, family.head.target, family.body
            seed = [_QUESTION, _RULE]
            groups += [
                [plan(body, [*seed, subject, 0, *family.seed], [[*seed, target]])],
                [plan(body, [*seed, target, 0, *family.seed], [[*seed, subject]])],
                [plan(body, [*seed, 0, 0, *family.seed], [[*seed, subject]], first=subject)],
                [plan(body, [*seed, subject, target, *family.seed], [[_QUESTION, *variables]])],
            ]
        self._program = prepare(self.base, [[] if n % _JOBS == _FILL_IN else g for n, g in enumerate(groups)])
        self._filling = prepare(self.base, [g if n % _JOBS == _FILL_IN else [] for n, g in enumerate(groups)])
        heads = self._members[:, 1] >> 1
        self._by_head = np.argsort(heads, kind="stable").astype(np.int32)
        self.rule_counts = np.bincount(heads, minlength=len(self.base.facts.mirrored) // 2 + 1)
        """The number of rules for each relation."""
        self._head_starts = offsets_of(self.rule_counts)
        self._local = threading.local()

    @cached_property
    def _triggers(self) -> Triggers:
        return Triggers(self.graph, self._families)

    def _seeds(self, job: Ints | int, questions: Ints | int, rules: Ints, *ends: Ints | int) -> Ints:
        members = self._members[rules]
        return rows_of(members[:, 0] + job, questions, rules, *ends, *members[:, 1:].T)

    def _answers(self, arcs: Ints, nodes: Ints, floor: float = 0.0) -> Iterator[Answers]:
        """Yield the answers whose evidence reaches `floor`, in batches. The next batch overwrites each."""
        size = len(self.base.vocabulary.nodes)
        # A search that was abandoned leaves its ledger behind, so it is only kept after a whole one.
        ledger = vars(self._local).pop("ledger", None) or new_ledger(size, self.weights.shape[1])
        room = size + _LARGEST_BATCH
        out = Answers(np.empty((room, 4), np.int32), np.empty((room, self.weights.shape[1])))
        batches = (
            rows for seeds in self._ask(arcs, nodes) for rows in search(self.base, self._program, seeds)
        )
        for matches in chain(batches, [_LAST_ROW]):
            if filled := add_evidence(matches, self.weights, ledger, float(floor), out):
                yield Answers(out.rows[:filled], out.sums[:filled])
        self._local.ledger = ledger

    def _ask(self, arcs: Ints, nodes: Ints) -> Iterator[Ints]:
        """A seed for each question and each rule that could answer it."""
        known = np.flatnonzero((arcs >= 0) & (arcs >> 1 < len(self.rule_counts)) & (nodes >= 0))
        batches = offsets_of(self.rule_counts[arcs[known] >> 1])[:-1] // _SEEDS_AT_ONCE
        for batch in np.split(known, np.flatnonzero(run_starts(batches))[1:]):
            places, rules = self._triggers.rules_for(arcs[batch], nodes[batch])
            questions = batch[places].astype(np.int32)
            yield self._seeds(arcs[questions] & 1, questions, rules, nodes[questions], 0)

    def scores(self, arc: int, batch: Ints) -> np.ndarray:
        scores = np.zeros((len(batch), len(self.base.vocabulary.nodes)))
        for rows, sums in self._answers(np.full(len(batch), arc, np.int32), batch[:, 0]):
            values = (
                self.confidences[rows[:, FIRST_RULE], 0] if self.combine == "max" else noisy_or(sums[:, 0])
            )
            scores[rows[:, QUESTION], rows[:, ANSWER]] = values
        scores[:, len(self.graph.nodes) :] = 0
        return scores[:, : len(self.query_graph.nodes)]

    def best(self, arc: int, batch: Ints, top: int) -> tuple[Ints, np.ndarray]:
        nodes, scores = super().best(arc, batch, top)
        return nodes, np.where(scores > 0, scores, -np.inf)

    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        found = np.concatenate([rows for rows, _ in self.candidates(rows_of(arc, source), 0)])
        return self._filled(found[positions_in(forwards(rows_of(arc, source, answers)), found)])

    def candidates(self, questions: Ints, floor: float) -> Iterator[Scored]:
        for rows, sums in self._answers(questions[:, ARC], questions[:, SOURCE], floor):
            facts = forwards(rows_of(*questions[rows[:, QUESTION]].T, rows[:, ANSWER]))
            yield Scored(np.hstack([facts, rows[:, FIRST_RULE:]]), sums)

    def score_of(self, strengths: Floats) -> Floats:
        return noisy_or(strengths)

    def queues(
        self, relations: Sequence[int], admission: Admission, budget: float, workers: Workers
    ) -> list[Queue]:
        """Subjects in order of the most evidence that they could get, in queues of one turn each."""

        def bound(arc: int) -> tuple[Ints, Floats]:
            subjects, bounds = self._bounds(arc >> 1)
            fitting = admission.fits(arc, subjects)
            advance(1)
            return rows_of(arc, subjects[fitting]), bounds[fitting]

        with progress("Applying rules", len(relations)) as advance:
            questions, bounds = map(np.concatenate, zip(*workers.map(bound, relations), strict=True))
        order = np.argsort(-bounds, kind="stable")
        seeds = offsets_of(self.rule_counts[questions[order, ARC] >> 1])[:-1]
        turns = np.split(order, np.flatnonzero(run_starts(seeds // _SEEDS_PER_TURN))[1:])
        return [Queue(questions[turn], bounds[turn], len(turn)) for turn in turns]

    def explain(self, rows: Ints, workers: Workers) -> pl.DataFrame:
        rules = rows[:, BEST_RULE].tolist()
        texts = {rule: format_rule(self.rules[rule], annotations=False) for rule in set(rules)}
        return self.base.vocabulary.decode(rows)[TRIPLE].with_columns(
            reason=pl.Series(self._filled(rows), dtype=pl.String),
            rule=pl.Series([texts[rule] for rule in rules], dtype=pl.String),
        )

    def _bounds(self, relation: int) -> tuple[Ints, Floats]:
        """The subjects that a relation's rules apply to, and the most evidence an answer could have."""
        rules = self._by_head[self._head_starts[relation] : self._head_starts[relation + 1]]
        totals = np.zeros(len(self.base.vocabulary.nodes))
        for rows in search(self.base, self._program, self._seeds(_LIST_SUBJECTS, 0, rules, 0, 0)):
            np.add.at(totals, rows[:, 2], self.weights[rows[:, 1], 0])
        subjects = np.flatnonzero(totals).astype(np.int32)
        return subjects, totals[subjects]

    def _filled(self, rows: Ints) -> list[str]:
        """Each candidate's best rule, with its variables filled in by a match that gives the candidate."""
        subjects, objects, rules = rows[:, SOURCE], rows[:, TARGET], rows[:, BEST_RULE]
        seeds = self._seeds(_FILL_IN, np.arange(len(rules), dtype=np.int32), rules, subjects, objects)
        matches = search_least(self.base, self._filling, seeds)
        names = self.base.vocabulary.nodes.decode(matches[:, 1:].ravel()).to_list()
        width = matches.shape[1] - 1
        reasons = [""] * len(rules)
        for row, question in enumerate(matches[:, 0].tolist()):
            rule = self.rules[rules[question]]
            binding = dict(zip(rule.variables, names[row * width : (row + 1) * width], strict=False))
            reasons[question] = str(filled_rule(rule, binding))
        return reasons


def _with_body(rule: Rule) -> Rule:
    """A prior holds for every node."""
    return replace(rule, body=tuple(Label(None, v) for v in rule.variables)) if rule.is_prior else rule
