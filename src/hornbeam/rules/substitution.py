"""Substituting nodes or other variables for a rule's variables."""

from collections.abc import Mapping
from typing import Any

from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Term,
)

Binding = Mapping[Any, Term]
"""The keys are variables, or nodes to rename."""


def filled_rule(rule: Rule, binding: Binding) -> Rule:
    """The rule with its variables replaced, and without its annotations."""
    head, body = (tuple(filled(literal, binding) for literal in part) for part in (rule.head, rule.body))
    return Rule(head, body)


def filled(literal: Literal, binding: Binding) -> Literal:
    def term(old: Term) -> Term:
        return binding.get(old, old)

    def attribute(old: Attribute) -> Attribute:
        return Attribute(term(old.node), old.name)

    match literal:
        case Edge(relation, subject, target):
            return Edge(relation, term(subject), term(target))
        case Label(label, node):
            return Label(label, term(node))
        case Attribute():
            return attribute(literal)
        case Comparison(left, operator, right):
            opposite = attribute(right) if isinstance(right, Attribute) else right
            return Comparison(attribute(left), operator, opposite)
        case Same(first, second) | Different(first, second):
            return type(literal)(term(first), term(second))
        case Predicts(predictor, edge):
            return Predicts(predictor, Edge(edge.relation, term(edge.subject), term(edge.object)))
    return literal
