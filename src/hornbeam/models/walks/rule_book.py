"""The weighted rules of a model, and their spelling in the rule language."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Self

import numpy as np
import polars as pl

from hornbeam.models.walks.layout import CHAIN, WalkPlan
from hornbeam.models.walks.terms import Terms
from hornbeam.prediction.spelling import plain_rule
from hornbeam.rules.syntax import Different, Edge, Rule, Term, Variable
from hornbeam.runtime.arrays import Ints, Longs, Singles, offsets_of

CONSTANT_RULES = pl.Schema(
    {
        "head": pl.Int32(),
        "answer": pl.String(),
        "body": pl.Int32(),
        "constant": pl.String(),
        "confidence": pl.Float64(),
        "weight": pl.Float64(),
    }
)
"""Each row is the rule `head(?x, answer) :- body(?x, constant)`."""

_X, _Y = Variable("x"), Variable("y")
_BETWEEN = [Variable(name) for name in "abcdefg"]


@dataclass(frozen=True, eq=False)
class RuleBook:
    """The terms of each arc. Arcs are numbered by `relations`, so a book fits any graph."""

    relations: list[str]
    terms: Terms
    starts: Longs
    embedding_weights: Singles
    constant_rules: pl.DataFrame
    """The strongest rules with constants in the training graph. Scoring counts them afresh in its graph."""

    @classmethod
    def of(
        cls, relations: Iterable[str], arcs: Sequence[Terms], constant_rules: Iterable[object] = ()
    ) -> Self:
        starts = offsets_of(np.array([len(terms) for terms in arcs]))
        constants = pl.DataFrame(list(constant_rules), CONSTANT_RULES, orient="row")
        return cls(list(relations), Terms.join(*arcs), starts, np.zeros(len(arcs), np.float32), constants)

    def terms_of(self, arc: int) -> Terms:
        return self.terms[self.starts[arc] : self.starts[arc + 1]]

    def planned(self, arc: int, numbers: Ints) -> tuple[Terms, WalkPlan]:
        """An arc's terms and plan, for a graph that has these numbers for the arcs. Its copies share them."""
        known = self._plans.get(arc)
        if known is None or not np.array_equal(known[0], numbers):
            terms = self.terms_of(arc).renumbered(numbers)
            known = self._plans[arc] = numbers, terms, terms.plan(numbers[arc])
        return known[1:]

    @cached_property
    def _plans(self) -> dict[int, tuple[Ints, Terms, WalkPlan]]:
        return {}

    def rules(self) -> list[Rule]:
        """By falling weight. A rule's weight is its mean over the questions for objects and for subjects."""
        weights: dict[tuple[int, tuple[int, ...]], float] = defaultdict(float)
        listed = (self.terms.kinds == CHAIN) & (self.terms.strength != 0)
        heads, chains = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts)), self.terms[listed]
        for head, padded, strength in zip(
            heads[listed].tolist(), chains.arcs.tolist(), chains.strength.tolist(), strict=True
        ):
            steps = [arc ^ (head & 1) for arc in padded[:: -1 if head & 1 else 1] if arc >= 0]
            weights[head & ~1, tuple(steps)] += strength / 2
        rules = [
            replace(chain_rule(self.relations, *chain), weight=_rounded(weight))
            for chain, weight in weights.items()
        ]
        for arc, answer, body, constant, confidence, weight in self.constant_rules.iter_rows():
            rule = constant_rule(self.relations, arc, answer, body, constant)
            rules.append(replace(rule, confidence=_rounded(confidence), weight=_rounded(weight)))
        return sorted(filter(None, map(plain_rule, rules)), key=lambda rule: -(rule.weight or 0))


def _rounded(number: float) -> float:
    return float(f"{number:.4g}")


def path_rule(relations: list[str], head: int, steps: Sequence[int], nodes: Sequence[Term]) -> Rule:
    """The rule whose body leads through these nodes or variables. It reads from subject to object."""
    body = [step_literal(relations, arc, *ends) for arc, ends in zip(steps, pairwise(nodes), strict=True)]
    return Rule((step_literal(relations, head, nodes[0], nodes[-1]),), tuple(body[:: -1 if head & 1 else 1]))


def chain_rule(relations: list[str], head: int, steps: Sequence[int], distinct: bool = True) -> Rule:
    """A walk repeats no node. `distinct` says so in the rule."""
    variables = [_X, *_BETWEEN[: len(steps) - 1], _Y]
    rule = path_rule(relations, head, steps, variables[:: -1 if head & 1 else 1])
    pairs = combinations(variables if distinct else [], 2)
    return replace(rule, body=(*rule.body, *(Different(*pair) for pair in pairs)))


def constant_rule(
    relations: list[str], head: int, answer: str, body: int, constant: str, source: Term = _X
) -> Rule:
    return Rule(
        (step_literal(relations, head, source, answer),), (step_literal(relations, body, source, constant),)
    )


def step_literal(relations: list[str], arc: int, source: Term, target: Term) -> Edge:
    """The literal for a step along an arc."""
    return Edge(relations[arc >> 1], *((target, source) if arc & 1 else (source, target)))
