"""Putting the evidence for an answer into words: rules, paths and real names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hornbeam.graph.names import Names
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    CHAIN,
    DEGREE,
    LIKE_SOURCE,
    LINKED,
    LOOP,
    TAKEN,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.rule_book import chain_rule, constant_rule, path_rule, step_literal
from hornbeam.models.walks.terms import Terms
from hornbeam.models.walks.traces import constants_for, evidence_for, paths_to
from hornbeam.prediction.explanation import DETAILED, Contribution
from hornbeam.rules.syntax import Rule, Variable, format_literal, format_name, format_rule
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.messages import counted

_PATHS_SHOWN = 3


@dataclass(frozen=True)
class Explainer:
    """Explains the answers to one question, which is a batch of one."""

    index: WalkIndex
    plan: WalkPlan
    terms: Terms
    scratch: WalkScratch
    question: Ints
    nodes: Names
    relations: list[str]

    def contributions(self, answer: int) -> list[Contribution]:
        found, values = evidence_for(self.index, self.plan, self.scratch, self.question, answer)
        shares = self.terms.shares(np.zeros(len(found), np.int64), found, values)
        parts = []
        for place, row in enumerate(np.argsort(-np.abs(shares), kind="stable")[: np.count_nonzero(shares)]):
            term, value = found[row], float(shares[row])
            if self.terms.kinds[term] == CHAIN:
                matches = self._paths(term, answer, _PATHS_SHOWN) if place < 4 * DETAILED else []
                rule = chain_rule(self.relations, self.plan.arc, self._steps(term))
                parts.append(Contribution("rule", format_rule(rule), value, tuple(map(_body, matches))))
            elif self.terms.kinds[term] >= LIKE_SOURCE:
                rules = list(self._constant_rules(term, answer))
                whole = sum(confidence for _, _, confidence, _ in rules)
                for rule, match, confidence, support in rules:
                    path = (
                        f"{_body(match)}; confidence {confidence:.2f}, from {counted(support, 'other fact')}"
                    )
                    parts.append(Contribution("rule", format_rule(rule), value * confidence / whole, (path,)))
            else:
                parts.append(Contribution("prior", self._prior(term, answer), value))
        return parts

    def reasons(self, answers: Ints) -> list[str]:
        """For each answer, the best match of the rule that adds most to it; empty if none adds anything.

        The scratch must hold the question's evidence.
        """
        found = self.scratch.evidence
        place = np.argsort(answers)
        rows = np.flatnonzero(np.isin(found.nodes[: found.size[0]], answers, kind="table"))
        owners, terms = place[answers.searchsorted(found.nodes[rows], sorter=place)], found.terms[rows]
        shares = self.terms.shares(owners, terms, found.values[rows]) * (
            self.terms.kinds[terms] >= LIKE_SOURCE
        )
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)]
        reasons = [""] * len(answers)
        for owner, first in zip(*np.unique(owners[order], return_index=True), strict=True):
            term, answer = terms[order[first]], answers[owner]
            is_chain = self.terms.kinds[term] == CHAIN
            match = (
                self._paths(term, answer, 1)[0] if is_chain else next(self._constant_rules(term, answer))[1]
            )
            reasons[owner] = format_rule(match)
        return reasons

    def _steps(self, term: int) -> list[int]:
        return [arc for arc in self.terms.arcs[term].tolist() if arc >= 0]

    def _paths(self, term: int, answer: int, most: int) -> list[Rule]:
        steps = self._steps(term)
        paths = paths_to(self.index, self.plan, self.scratch, self.question, steps, answer)[:most]
        return [
            path_rule(self.relations, self.plan.arc, steps, [self.nodes[n] for n in path]) for path in paths
        ]

    def _constant_rules(self, term: int, answer: int) -> Iterator[tuple[Rule, Rule, float, int]]:
        """Each rule of a family that gives the answer, its match, its confidence and its support."""
        head, kind, (body,) = self.plan.arc, int(self.terms.kinds[term]), self._steps(term)
        found = constants_for(self.index, (head, kind, body), self.scratch, self.question, answer)
        free, fixed = self.nodes[self.question[0, 0]], self.nodes[answer]
        if kind != LIKE_SOURCE:
            head, free, fixed = head ^ 1, fixed, free
        for constant, confidence, support in found:
            parts = self.relations, head, fixed, body, self.nodes[constant]
            yield constant_rule(*parts), constant_rule(*parts, free), confidence, support

    def _prior(self, term: int, answer: int) -> str:
        kind, name = self.terms.kinds[term], format_name(self.nodes[answer])
        if kind == LOOP:
            return "the two ends are one node"
        if kind == LINKED:
            return "an edge already joins the two ends"
        if kind == DEGREE:
            return f"the number of edges at {name}"
        arc = self.plan.arc ^ 1 if kind == TAKEN else self._steps(term)[0]
        return (
            f"the edges {format_literal(step_literal(self.relations, arc, self.nodes[answer], Variable('')))}"
        )


def _body(match: Rule) -> str:
    return ", ".join(map(format_literal, match.body))
