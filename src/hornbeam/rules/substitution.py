"""Substituting nodes, values or other variables for a rule's variables."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from hornbeam.graph.values import Value
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Attribute,
    Call,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Membership,
    NamedEdge,
    Negation,
    Part,
    Predicts,
    Rule,
    Same,
    Term,
    Triple,
    ValueComparison,
    Variable,
    children_of,
)

Binding = Mapping[Any, Term | Value]
"""The keys are variables, or nodes to rename."""
PartT = TypeVar("PartT", bound=Part)


def filled_rule(rule: Rule, binding: Binding) -> Rule:
    """The rule with its variables replaced, and without its annotations."""
    head, body = (tuple(filled(literal, binding) for literal in part) for part in (rule.head, rule.body))
    return Rule(head, body)


def filled(literal: Literal, binding: Binding) -> Literal:
    return rewritten(literal, lambda part: binding.get(part) if isinstance(part, Variable | str) else None)


def rewritten(part: PartT, replacement: Callable[[Part], Part | None]) -> PartT:
    """Replace each outermost part for which `replacement` gives something."""

    def new(old: Any) -> Any:
        if (found := replacement(old)) is not None:
            return found
        match old:
            case Edge(relation, subject, target):
                return Edge(relation, new(subject), new(target))
            case Label(label, node):
                return Label(label, new(node))
            case Attribute(node, name):
                return Attribute(new(node), name)
            case Comparison() | ValueComparison():
                return type(old)(new(old.left), old.operator, new(old.right))  # type: ignore[arg-type]
            case Same() | Different() | NamedEdge():
                return type(old)(*map(new, children_of(old)))
            case Triple(subject, predicate, target):
                return Triple(
                    new(subject), predicate if isinstance(predicate, str) else new(predicate), new(target)
                )
            case Predicts(predictor, edge):
                return Predicts(predictor, new(edge))
            case Negation(body):
                return Negation(tuple(map(new, body)))
            case Call(function, arguments):
                return Call(function, tuple(map(new, arguments)))
            case Aggregate(function, terms, body):
                return Aggregate(function, tuple(map(new, terms)), tuple(map(new, body)))
            case Membership(element, choices):
                return Membership(new(element), tuple(map(new, choices)))
            case Assignment(attribute, value, enforces):
                return Assignment(new(attribute), new(value), enforces)
        return old

    return cast(PartT, new(part))
