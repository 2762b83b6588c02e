"""The weighted rules of a model, and their spelling in the rule language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Self

import numpy as np
import polars as pl

from hornbeam.learning.scene import edge
from hornbeam.learning.walks.layout import CHAIN, LIKE_ANSWER, LIKE_SOURCE, Singles
from hornbeam.learning.walks.terms import Terms
from hornbeam.rules.syntax import Different, Rule, Term, Variable
from hornbeam.runtime.arrays import Longs, offsets_of

CONSTANT_RULES = pl.Schema(
    {
        "label": pl.Int32(),
        "answer": pl.String(),
        "body": pl.Int32(),
        "constant": pl.String(),
        "confidence": pl.Float64(),
        "weight": pl.Float64(),
    }
)
"""Each row is the rule `label(?x, answer) :- body(?x, constant)`."""

_X, _Y = Variable("x"), Variable("y")
_BETWEEN = [Variable(name) for name in "abcdefg"]


@dataclass(frozen=True, eq=False)
class RuleBook:
    """The terms of each directed label. Labels are numbered by `relations`, so a book fits any graph."""

    relations: list[str]
    terms: Terms
    starts: Longs
    embedding_weights: Singles
    constant_rules: pl.DataFrame
    """The strongest rules with constants in the training graph. Scoring counts them afresh in its graph."""

    @classmethod
    def of(
        cls, relations: Iterable[str], labels: Sequence[Terms], constant_rules: Iterable[object] = ()
    ) -> Self:
        starts = offsets_of(np.array([len(terms) for terms in labels]))
        constants = pl.DataFrame(list(constant_rules), CONSTANT_RULES, orient="row")
        return cls(list(relations), Terms.join(*labels), starts, np.zeros(len(labels), np.float32), constants)

    def terms_of(self, label: int) -> Terms:
        return self.terms[self.starts[label] : self.starts[label + 1]]

    def rules(self) -> list[Rule]:
        """By falling weight. A rule's weight is its mean over the questions for objects and for subjects."""
        weights: dict[tuple[int, int, tuple[int, ...]], float] = {}
        heads = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        listed = np.flatnonzero((self.terms.kinds >= LIKE_SOURCE) & (self.terms.strength != 0))
        terms = self.terms[listed]
        columns = heads[listed], terms.kinds, terms.labels, terms.strength
        for head, kind, padded, strength in zip(*(column.tolist() for column in columns), strict=True):
            steps = _steps(head, kind, [label for label in padded if label >= 0])
            if head & 1:
                steps, kind = [label ^ 1 for label in reversed(steps)], _MIRRORED[kind]
            key = head & ~1, kind, tuple(steps)
            weights[key] = weights.get(key, 0) + strength / 2
        rules = [
            replace(
                chain_rule(self.relations, head, steps), name=_FAMILIES.get(kind), weight=_rounded(weight)
            )
            for (head, kind, steps), weight in weights.items()
        ]
        for label, answer, body, constant, confidence, weight in self.constant_rules.iter_rows():
            rule = constant_rule(self.relations, label, answer, body, constant)
            rules.append(replace(rule, confidence=_rounded(confidence), weight=_rounded(weight)))
        return sorted(rules, key=lambda rule: -(rule.weight or 0))


_MIRRORED = {CHAIN: CHAIN, LIKE_SOURCE: LIKE_ANSWER, LIKE_ANSWER: LIKE_SOURCE}
_FAMILIES = {LIKE_SOURCE: "similar subjects", LIKE_ANSWER: "similar objects"}


def _rounded(number: float) -> float:
    return float(f"{number:.4g}")


def _steps(head: int, kind: int, labels: list[int]) -> list[int]:
    """A family of rules with constants is listed as the chain that has variables in their place."""
    if kind == CHAIN:
        return labels
    there_and_back = [labels[0], labels[0] ^ 1]
    return [*there_and_back, head] if kind == LIKE_SOURCE else [head, *there_and_back]


def path_rule(relations: list[str], head: int, steps: Sequence[int], nodes: Sequence[Term]) -> Rule:
    """The rule whose body leads through these nodes or variables. It reads from subject to object."""
    body = [edge(relations, label, *ends) for label, ends in zip(steps, pairwise(nodes), strict=True)]
    return Rule((edge(relations, head, nodes[0], nodes[-1]),), tuple(body[:: -1 if head & 1 else 1]))


def chain_rule(relations: list[str], head: int, steps: Sequence[int]) -> Rule:
    variables = [_X, *_BETWEEN[: len(steps) - 1], _Y]
    rule = path_rule(relations, head, steps, variables[:: -1 if head & 1 else 1])
    return replace(rule, body=(*rule.body, *(Different(*pair) for pair in combinations(variables, 2))))


def constant_rule(
    relations: list[str], head: int, answer: str, body: int, constant: str, source: Term = _X
) -> Rule:
    return Rule((edge(relations, head, source, answer),), (edge(relations, body, source, constant),))
