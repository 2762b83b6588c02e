"""The syntax tree of a rule, and its text. Mined, learned and hand-written rules are all this one type."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal as OneOf
from unicodedata import is_normalized

from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.terms import literal_value
from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, UNKNOWN, Value, datatype_of
from hornbeam.rules.prefixes import prefixed


@dataclass(frozen=True, slots=True)
class Variable:
    """`?name`. The anonymous ones, `?`, are numbered within their rule."""

    name: str

    @property
    def is_anonymous(self) -> bool:
        return self.name.isdigit()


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


@dataclass(frozen=True, slots=True)
class NamedEdge:
    """`relation(?x, ?y) as ?e`. The attributes of `?e` are the edge's properties."""

    edge: Edge
    name: Term


@dataclass(frozen=True, slots=True)
class Triple:
    """`triple(?x, predicate, ?y)`: an edge, a label or a value, as RDF sees it. A value is a node here."""

    subject: Term
    predicate: Term
    object: Term


@dataclass(frozen=True, slots=True)
class Negation:
    """`not { ... }`."""

    body: tuple[Literal, ...]


@dataclass(frozen=True, slots=True)
class Call:
    """`year(?d)`, or an operator such as `+` with its two operands."""

    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Aggregate:
    """`sum{?l.price, ?l : line(?o, ?l)}`."""

    function: str
    terms: tuple[Expression, ...]
    body: tuple[Literal, ...]


Expression = Value | Term | Attribute | Call | Aggregate


@dataclass(frozen=True, slots=True)
class ValueComparison:
    """Any comparison of values that is no `Comparison`, such as `?x.a = ?v`, or `?x.a matches "^A"`."""

    left: Expression
    operator: Operator | OneOf["matches"]
    right: Expression


@dataclass(frozen=True, slots=True)
class Membership:
    """`?x.a in [1, 2]`, or `?x in [Ava, Bo]`."""

    element: Expression
    choices: tuple[Value | str, ...]


@dataclass(frozen=True, slots=True)
class Assignment:
    """In a head, `?x.a = ?v`, which `enforces` one value, or `?x.a += ?v`."""

    attribute: Attribute
    value: Expression
    enforces: bool


PlainLiteral = Label | Edge | Attribute | Comparison | Same | Different | Predicts | Contradiction
"""The literals of graph association rules."""
Literal = PlainLiteral | NamedEdge | Triple | Negation | ValueComparison | Membership | Assignment
Part = Literal | Expression
Severity = OneOf["error", "warning", "info"]


def children_of(part: Part) -> tuple[Part, ...]:
    match part:
        case Edge(_, left, right) | Same(left, right) | Different(left, right):
            return left, right
        case Label(_, node) | Attribute(node, _):
            return (node,)
        case Comparison() | ValueComparison():
            return part.left, part.right
        case Predicts():
            return (part.edge,)
        case NamedEdge():
            return part.edge, part.name
        case Triple():
            return terms_of(part)
        case Negation():
            return part.body
        case Call():
            return part.arguments
        case Aggregate():
            return *part.terms, *part.body
        case Membership():
            return part.element, *part.choices
        case Assignment():
            return part.attribute, part.value
    return ()


def parts_in(parts: Iterable[Part], nested: bool = True) -> Iterator[Part]:
    """Each part and all that it holds, from left to right. `nested` enters negations and aggregates."""
    for part in parts:
        yield part
        if nested or not isinstance(part, Negation | Aggregate):
            yield from parts_in(children_of(part), nested)


def terms_of(literal: Literal) -> tuple[Term, ...]:
    """The nodes and edges that a literal names or has variables for, outside negations and aggregates."""
    match literal:
        case Edge(_, left, right) | Same(left, right) | Different(left, right):
            return left, right
        case Label(_, node) | Attribute(node, _):
            return (node,)
        case Predicts(_, edge):
            return edge.subject, edge.object
        case NamedEdge(edge, name):
            return edge.subject, edge.object, name
        case Triple(subject, predicate, target):
            return (subject, target) if isinstance(predicate, str) else (subject, predicate, target)
    return tuple(part.node for part in parts_in([literal], nested=False) if isinstance(part, Attribute))


def has_class_variable(part: Part) -> bool:
    """Whether it is `rdf:type(?x, ?c)`, in which `?c` is the node that has a label's name."""
    return isinstance(part, Edge) and part.relation == RDF_TYPE and isinstance(part.object, Variable)


LOCAL = "urn:hornbeam:local:"
"""Labels and relations under this prefix are the rules' own: wildcards and results leave them out."""


def local_name(part: Part) -> str | None:
    """What follows `LOCAL` in the name of a local label or edge."""
    name = part.relation if isinstance(part, Edge) else part.label if isinstance(part, Label) else None
    return name[len(LOCAL) :] if name and name.startswith(LOCAL) else None


def reads_terms(rule: Rule) -> bool:
    """Whether it has a `triple` or a local name, so that its variables may stand for literals."""
    parts = () if rule.is_plain else parts_in(rule.head + rule.body)
    return any(isinstance(part, Triple) or local_name(part) for part in parts)


def variables_of(*literals: Literal) -> Iterator[Variable]:
    """Each variable of `terms_of` once, in order of first use."""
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
    merges: bool = False
    """Whether the nodes that the head equates are one node, and no conflict."""
    severity: Severity = "error"
    message: str | None = None
    is_plain: bool = field(init=False, compare=False, repr=False)
    """Whether it is a graph association rule: one that matches a pattern, and computes nothing."""

    def __post_init__(self) -> None:
        are_plain = all(isinstance(k, PlainLiteral) and not local_name(k) for k in self.head + self.body)
        object.__setattr__(self, "is_plain", are_plain and not self.merges)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables for nodes, outside negations and aggregates. The anonymous ones come last."""
        edges = [literal.name for literal in self.body if isinstance(literal, NamedEdge)]
        found = (variable for variable in variables_of(*self.head, *self.body) if variable not in edges)
        return tuple(sorted(found, key=lambda variable: variable.is_anonymous))

    @property
    def is_local(self) -> bool:
        """Whether it only defines local names, so that `check` applies it."""
        return all(map(local_name, self.head))

    @property
    def is_prior(self) -> bool:
        """A rule with a variable and no body: it scores answers, and deduces nothing."""
        return not self.body and bool(self.variables)

    def __str__(self) -> str:
        return format_rule(self)


KEYWORDS = ("true", "false", "predicts")

_BINDING_POWERS = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}
_BARE = re.compile(r"[^\W\d]\w*")


def quoted(text: str) -> str:
    """Invisible characters are escaped, and so is any spelling that the parser would normalise."""
    plain = json.dumps(text, ensure_ascii=False)
    return plain if plain.isprintable() and is_normalized("NFC", plain) else json.dumps(text)


def format_name(name: str | None) -> str:
    """A name: with a prefix that is in use, or else bare if it can be, or quoted. `None` is the wildcard."""
    return "*" if name is None else prefixed(name) or _whole_name(name)


@lru_cache(maxsize=1 << 17)
def _whole_name(name: str) -> str:
    bare = _BARE.fullmatch(name) and name not in KEYWORDS and is_normalized("NFC", name)
    return name if bare else quoted(name)


def format_term(term: Term) -> str:
    if isinstance(term, str):
        return (
            _literal_node(value) if term[:1] == '"' and (value := literal_value(term)) else format_name(term)
        )
    return "?" if term.is_anonymous else "?" + term.name


def _literal_node(value: Value) -> str:
    """It has its datatype or its language, or else it would be read as a name."""
    is_tagged = value.kind.startswith(TAGGED_TEXT)
    return format_value(value if is_tagged else Value(datatype_of(value), value.text))


def format_value(value: Value) -> str:
    """A value as a rule spells it. An unknown value, which no rule can name, gives its `#n`."""
    if value.kind in (NUMBER, BOOLEAN, UNKNOWN):
        return value.text
    if value.kind == TEXT or value.kind.startswith(TAGGED_TEXT):
        return quoted(value.text) + value.kind.removeprefix(TEXT)
    return f"{quoted(value.text)}^^{prefixed(value.kind) or f'<{value.kind}>'}"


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
        case Comparison() | ValueComparison():
            return f"{format_expression(literal.left)} {literal.operator} {format_expression(literal.right)}"
        case Membership(element, choices):
            return f"{format_expression(element)} in [{', '.join(map(format_expression, choices))}]"
        case Assignment(attribute, value, enforces):
            return f"{format_literal(attribute)} {'=' if enforces else '+='} {format_expression(value)}"
        case NamedEdge(edge, name):
            return f"{format_literal(edge)} as {format_term(name)}"
        case Triple():
            terms = literal.subject, literal.predicate, literal.object
            return f"triple({', '.join(map(format_term, terms))})"
        case Negation(body):
            inside = ", ".join(map(format_literal, body))
            is_atom = len(body) == 1 and isinstance(body[0], Label | Edge | Triple | Attribute | Predicts)
            return f"not {inside}" if is_atom else f"not {{ {inside} }}"
        case Predicts(predictor, edge):
            return f"predicts({format_name(predictor)}, {format_literal(edge)})"
        case Contradiction():
            return "false"


def format_expression(expression: Expression, binding_power: int = 0) -> str:
    """It is put in brackets if its operator binds less tightly than `binding_power`."""
    match expression:
        case Value():
            return format_value(expression)
        case Attribute():
            return format_literal(expression)
        case Call(operator, (left, right)) if power := _BINDING_POWERS.get(operator):
            text = f"{format_expression(left, power)} {operator} {format_expression(right, power + 1)}"
            return f"({text})" if power < binding_power else text
        case Call(function, arguments):
            return f"{function}({', '.join(map(format_expression, arguments))})"
        case Aggregate(function, terms, body):
            listed = ", ".join(map(format_expression, terms))
            return f"{function}{{{listed} : {', '.join(map(format_literal, body))}}}"
    return format_term(expression)


def format_rule(rule: Rule, annotations: bool = True) -> str:
    """The rule on one line, with its final dot."""
    text = ", ".join(map(format_literal, rule.head))
    text = f"{text} :- {', '.join(map(format_literal, rule.body))}." if rule.body else text + "."
    if rule.merges:  # It is part of what the rule means.
        text = f"@merge {text}"
    if annotations:
        if rule.message is not None:
            text = f"@message({quoted(rule.message)}) {text}"
        if rule.severity != "error":
            text = f"@severity({quoted(rule.severity)}) {text}"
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


MESSAGE_SLOT = re.compile(r"\{\?(\w+)\}")
"""`{?x}` in a `@message` stands for what the variable matched."""
REPORTING = ("severity", "message")


def has_reporting(rules: Iterable[Rule]) -> bool:
    """Whether results need the `REPORTING` columns."""
    return any(rule.severity != "error" or rule.message for rule in rules)
