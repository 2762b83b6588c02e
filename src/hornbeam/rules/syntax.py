"""The syntax tree of a rule. Mined, learned and hand-written rules are all this one type."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal as OneOf

from hornbeam.graph.values import Value


@dataclass(frozen=True, slots=True)
class Variable:
    """`?name`."""

    name: str


Term = Variable | str
"""A variable, or the name of a node."""

Operator = OneOf["=", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True, slots=True)
class Label:
    """`Label(?x)`. A label of `None` is the wildcard `*`."""

    label: str | None
    node: Term


@dataclass(frozen=True, slots=True)
class Edge:
    """`relation(?x, ?y)`. A relation of `None` is the wildcard `*`."""

    relation: str | None
    subject: Term
    object: Term


@dataclass(frozen=True, slots=True)
class Attribute:
    """`?x.name`. As a literal by itself, it says that the attribute exists."""

    node: Term
    name: str


@dataclass(frozen=True, slots=True)
class Comparison:
    """`?x.a = 5` or `?x.a < ?y.b`. An attribute is always on the left."""

    left: Attribute
    operator: Operator
    right: Attribute | Value


@dataclass(frozen=True, slots=True)
class Same:
    """`?x = ?y`."""

    left: Term
    right: Term


@dataclass(frozen=True, slots=True)
class Different:
    """`?x != ?y`."""

    left: Term
    right: Term


@dataclass(frozen=True, slots=True)
class Predicts:
    """`predicts(predictor, relation(?x, ?y))`."""

    predictor: str
    edge: Edge


@dataclass(frozen=True, slots=True)
class Contradiction:
    """`false`."""


Literal = Label | Edge | Attribute | Comparison | Same | Different | Predicts | Contradiction


def terms_of(literal: Literal) -> tuple[Term, ...]:
    """The variables and nodes that a literal names, from left to right."""
    match literal:
        case Edge(_, left, right) | Same(left, right) | Different(left, right):
            return left, right
        case Label(_, node) | Attribute(node, _):
            return (node,)
        case Comparison(attribute, _, other):
            return (attribute.node, other.node) if isinstance(other, Attribute) else (attribute.node,)
        case Predicts(_, edge):
            return edge.subject, edge.object
        case Contradiction():
            return ()


def variables_of(*literals: Literal) -> Iterator[Variable]:
    """Each variable once, in order of first use."""
    terms = (term for literal in literals for term in terms_of(literal))
    return iter(dict.fromkeys(term for term in terms if isinstance(term, Variable)))


@dataclass(frozen=True, slots=True)
class Rule:
    """`head :- body.` with its annotations. `origin` says where it was read, as `FILE, line N`."""

    head: tuple[Literal, ...]
    body: tuple[Literal, ...] = ()
    name: str | None = None
    confidence: float | None = None
    weight: float | None = None
    origin: str | None = field(default=None, compare=False)
    optional: bool = False
    """Whether the rule may name what the graph lacks."""

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(variables_of(*self.head, *self.body))

    @property
    def is_prior(self) -> bool:
        """A rule with a variable and no body: it scores answers, and deduces nothing."""
        return not self.body and bool(self.variables)

    def __str__(self) -> str:
        from hornbeam.rules.printer import format_rule

        return format_rule(self)
