"""The syntax tree of a rule, and its text. Mined, learned and hand-written rules are all this one type."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal as OneOf
from unicodedata import is_normalized

from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, UNKNOWN, Value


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
        return format_rule(self)


KEYWORDS = ("true", "false", "predicts")

_BARE = re.compile(r"[^\W\d]\w*")


def quoted(text: str) -> str:
    """Invisible characters are escaped, and so is any spelling that the parser would normalise."""
    plain = json.dumps(text, ensure_ascii=False)
    return plain if plain.isprintable() and is_normalized("NFC", plain) else json.dumps(text)


@lru_cache(maxsize=1 << 17)
def format_name(name: str | None) -> str:
    """A name, bare if it can be and quoted if not. `None` is the wildcard."""
    if name is None:
        return "*"
    bare = _BARE.fullmatch(name) and name not in KEYWORDS and is_normalized("NFC", name)
    return name if bare else quoted(name)


def format_term(term: Term) -> str:
    return format_name(term) if isinstance(term, str) else "?" + term.name


def format_value(value: Value) -> str:
    """A value as a rule spells it. An unknown value, which no rule can name, gives its `#n`."""
    if value.kind in (NUMBER, BOOLEAN, UNKNOWN):
        return value.text
    if value.kind == TEXT or value.kind.startswith(TAGGED_TEXT):
        return quoted(value.text) + value.kind.removeprefix(TEXT)
    return f"{quoted(value.text)}^^<{value.kind}>"


def format_literal(literal: Literal) -> str:
    if isinstance(literal, Edge):  # The common case, and `match` is several times slower.
        subject, target = format_term(literal.subject), format_term(literal.object)
        return f"{format_name(literal.relation)}({subject}, {target})"
    match literal:
        case Different(left, right):
            return f"{format_term(left)} != {format_term(right)}"
        case Same(left, right):
            return f"{format_term(left)} = {format_term(right)}"
        case Label(label, node):
            return f"{format_name(label)}({format_term(node)})"
        case Attribute(node, name):
            return f"{format_term(node)}.{format_name(name)}"
        case Comparison(attribute, operator, other):
            opposite = format_literal(other) if isinstance(other, Attribute) else format_value(other)
            return f"{format_literal(attribute)} {operator} {opposite}"
        case Predicts(predictor, edge):
            return f"predicts({format_name(predictor)}, {format_literal(edge)})"
        case Contradiction():
            return "false"


def format_rule(rule: Rule, annotations: bool = True) -> str:
    """The rule on one line, with its final dot."""
    text = ", ".join(map(format_literal, rule.head))
    text = f"{text} :- {', '.join(map(format_literal, rule.body))}." if rule.body else text + "."
    if annotations:
        if rule.optional:
            text = f"@optional {text}"
        if rule.weight is not None:
            text = f"@weight({float(rule.weight)!r}) {text}"
        if rule.confidence is not None:
            text = f"@confidence({float(rule.confidence)!r}) {text}"
        if rule.name is not None:
            text = f"@name({quoted(rule.name)}) {text}"
    return text


def place_of(rule: Rule) -> str:
    """How a message names a rule."""
    return f"{rule.origin}: {title_of(rule)}" if rule.origin else title_of(rule)


def title_of(rule: Rule) -> str:
    """How a result names a rule."""
    return rule.name or format_rule(rule, annotations=False)
