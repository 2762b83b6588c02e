"""Putting the evidence for an answer into words: rules, paths and real names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hornbeam.graph.names import Names
from hornbeam.graph.properties import is_property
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
from hornbeam.prediction.spelling import edge_text, plain_rule, shown_node
from hornbeam.rules.syntax import Rule, Variable, format_literal, format_rule
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.messages import counted

_PATHS_SHOWN = 3
_CHAIN_APPEAL = np.array([0, 50, 50, 4, 1, 0.5, 0.25, 0.25, 0.25])
"""By length."""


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
        owners, found, values = evidence_for(self.index, self.plan, self.scratch, self.question, [answer])
        shares = self.terms.shares(owners, found, values)
        parts = []
        for place, row in enumerate(np.argsort(-np.abs(shares), kind="stable")[: np.count_nonzero(shares)]):
            term, value = found[row], float(shares[row])
            if self.terms.kinds[term] == CHAIN:
                rule = chain_rule(self.relations, self.plan.arc, self._steps(term))
                is_detailed = place < 4 * DETAILED or plain_rule(rule) is None
                matches = self._paths(term, answer, _PATHS_SHOWN) if is_detailed else []
                parts.append(
                    Contribution("rule", _text(rule, *matches[:1]), value, tuple(map(_body, matches)))
                )
            elif self.terms.kinds[term] >= LIKE_SOURCE:
                rules = list(self._constant_rules(term, answer))
                whole = sum(confidence for _, _, confidence, _ in rules)
                for rule, match, confidence, support in rules:
                    path = (
                        f"{_body(match)}; confidence {confidence:.2f}, from {counted(support, 'other fact')}"
                    )
                    parts.append(
                        Contribution("rule", _text(rule, match), value * confidence / whole, (path,))
                    )
            else:
                parts.append(Contribution("prior", self._prior(term, answer), value))
        return parts

    def grounds(self, answers: Ints, readable: bool = False) -> list[tuple[str, str] | None]:
        """For each answer, the best match of the rule that adds most to it, and that rule, if any adds.

        `readable` favours short chains. They show real paths, and add less only since many share a weight.
        """
        owners, terms, values = evidence_for(self.index, self.plan, self.scratch, self.question, answers)
        is_rule = self.terms.kinds[terms] >= LIKE_SOURCE
        shares = np.where(is_rule, self.terms.shares(owners, terms, values), 0)
        if readable:
            shares = shares * np.where(self.terms.kinds == CHAIN, _CHAIN_APPEAL[self.terms.lengths], 1)[terms]
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)]
        grounds: list[tuple[str, str] | None] = [None] * len(answers)
        for owner, first in zip(*np.unique(owners[order], return_index=True), strict=True):
            term, answer = terms[order[first]], answers[owner]
            if self.terms.kinds[term] == CHAIN:
                rule = chain_rule(self.relations, self.plan.arc, self._steps(term), distinct=False)
                (match,) = self._paths(term, answer, 1)
            else:
                rule, match, _, _ = next(self._constant_rules(term, answer))
            grounds[owner] = _text(match), _text(rule, match)
        return grounds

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
        kind, name = self.terms.kinds[term], shown_node(self.nodes[answer])
        if kind == LOOP:
            return "the two ends are one node"
        if kind == LINKED:
            return "an edge already joins the two ends"
        if kind == DEGREE:
            return f"the number of edges at {name}"
        arc = self.plan.arc ^ 1 if kind == TAKEN else self._steps(term)[0]
        edge = step_literal(self.relations, arc, self.nodes[answer], Variable(""))
        return (
            edge_text(edge) if is_property(edge.relation) and not arc & 1 else f"the edges {edge_text(edge)}"
        )


def _text(rule: Rule, match: Rule | None = None) -> str:
    return format_rule(plain_rule(rule, match) or rule)


def _body(match: Rule) -> str:
    return ", ".join(map(format_literal, (plain_rule(match) or match).body))
