"""Matches at which a rule is right, and matches at which it seems wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.matching.pattern import NEGATED, Link, is_source
from hornbeam.matching.program import Program
from hornbeam.matching.search import query, search
from hornbeam.matching.translate import Translation
from hornbeam.rules.drawing import Role, Statement, statements_of
from hornbeam.rules.substitution import filled_rule
from hornbeam.rules.syntax import Edge, Rule
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_SHOWN = 3
_SINGLE_VALUED = 0.9
"""The share of its nodes at which a relation must have just one edge."""


class RuleExamples(NamedTuple):
    """Each is the head of a match, and then its body."""

    right: list[list[Statement]]
    wrong: list[list[Statement]] | None
    """The head is absent, and the last statement is what the graph has instead. It is `None` for a relation
    with many values at both ends, where one value does not rule out another."""


def find_examples(graph: Graph, rules: Sequence[Rule], workers: Workers) -> list[RuleExamples]:
    """For rules that each predict an edge of one of the graph's relations."""
    base = FactBase(graph)
    # Planning may extend the fact base, so it is all done before the threads start.
    finders = [_Finder(base, rule) for rule in rules]
    return workers.map(_Finder.examples, finders)


class _Finder:
    def __init__(self, base: FactBase, rule: Rule) -> None:
        self.base, self.rule = base, rule
        translation = Translation(base, rule)
        head = translation.literal(rule.head[0]).links[0]
        subjects, objects = (base.graph.adjacency.distinct_sources(head.arc ^ way) for way in (0, 1))
        self.head = head.turned() if len(subjects) < len(objects) else head
        """A search from the end whose answers PCA takes to be complete."""
        output = [self.head.source, self.head.target, *translation.variables.values()]

        def program(*links: Link) -> Program:
            return query(base, translation.body.with_links(*links), [], output)

        has_another = is_source(head.arc, self.head.source, self.head.inverse)
        self.confirming, self.refuting = program(head), program(head._replace(sense=NEGATED), has_another)

    def examples(self) -> RuleExamples:
        right = [self._statements(row, "known") for row in self._some_matches(self.confirming)]
        sources = self.base.graph.adjacency.pairs(self.head.arc ^ self.head.inverse)[0]
        if (np.unique(sources, return_counts=True)[1] == 1).mean() < _SINGLE_VALUED:
            return RuleExamples(right, None)
        wrong = [
            [*self._statements(row, "absent"), *self._instead(row)]
            for row in self._some_matches(self.refuting)
        ]
        return RuleExamples(right, wrong)

    def _some_matches(self, program: Program) -> Ints:
        """A few matches from the first batch, so that a large rule costs no more than a small one."""
        batches = (rows for rows in search(self.base, program, rows_of(0)) if len(rows))
        rows = next(batches, np.empty((0, 2), np.int32))
        firsts = np.unique(rows[:, :2], axis=0, return_index=True)[1]
        return rows[firsts[np.linspace(0, len(firsts) - 1, min(_SHOWN, len(firsts))).astype(np.int64)]]

    def _statements(self, row: Ints, head_role: Role) -> list[Statement]:
        names = (self.base.vocabulary.nodes[node] for node in row[2:])
        match = filled_rule(self.rule, dict(zip(self.rule.variables, names, strict=True)))
        return statements_of(match.head, head_role) + statements_of(match.body, "known")

    def _instead(self, row: Ints) -> list[Statement]:
        graph, head = self.base.graph, self.head
        other = targets_of(graph, head.arc ^ head.inverse, row[:1])[1][0]
        ends = [graph.nodes[row[0]], graph.nodes[other]][:: -1 if head.inverse else 1]
        return statements_of([Edge(graph.relations[head.arc >> 1], *ends)], "known")
