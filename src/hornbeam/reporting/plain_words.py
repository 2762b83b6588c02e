"""A constraint that has no name, in words."""

from collections.abc import Iterable

from hornbeam.checking.proposals.proposal import spoken, with_article
from hornbeam.rules.drawing import statements_of
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Negation,
    Rule,
    Same,
    format_literal,
    format_term,
)


def plain_words(rule: Rule) -> str:
    if rule.name:
        return rule.name
    labels = {k.label for k in rule.body if isinstance(k, Label)}
    rest = [k for k in rule.body if not isinstance(k, Label)]
    match rule.head, rest:
        case [Same() as same], [_, *_] if len(labels) <= 1 and all(_is_shared(k, same) for k in rest):
            names = " and ".join(spoken(k.left.name) for k in rest if isinstance(k, Comparison))
            noun = "".join(f"{spoken(label)} " for label in labels if label)
            return f"no two {noun}nodes share their {names}"
        case [Same(left, right)], [Edge(str(name), a, b), Edge(other, c, d)] if name == other and not labels:
            if a == c and {b, d} == {left, right}:
                return f"no node has more than one {spoken(name)}"
            if b == d and {a, c} == {left, right}:
                return f"no two nodes share their {spoken(name)}"
    if rule.head == (Contradiction(),):
        return f"it never happens that {_clauses(rule.body)}"
    return f"if {_clauses(rule.body)}, then {_clauses(rule.head)}" if rule.body else _clauses(rule.head)


def _is_shared(literal: Literal, same: Same) -> bool:
    match literal:
        case Comparison(ours, "=", Attribute(node, name)):
            return name == ours.name and {node, ours.node} == {same.left, same.right}
    return False


def _clauses(literals: Iterable[Literal]) -> str:
    return " and ".join(map(_clause, literals))


def _clause(literal: Literal) -> str:
    match literal:
        case Label(str(label), node):
            return f"{spoken(node) if isinstance(node, str) else format_term(node)} is {with_article(label)}"
        case Negation(body):
            return f"not ({_clauses(body)})"
    said = (" ".join(map(spoken, statement[:3])) for statement in statements_of([literal], "known"))
    return next(said, None) or format_literal(literal)
