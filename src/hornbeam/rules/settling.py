"""What only a whole rule shows: whether `?v = ?w` is about values, and the order of its `?`s."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from hornbeam.rules.scopes import placed_variables, variables_within
from hornbeam.rules.substitution import filled, rewritten
from hornbeam.rules.syntax import (
    Assignment,
    Attribute,
    Different,
    Literal,
    Membership,
    Part,
    Rule,
    Same,
    ValueComparison,
    Variable,
    variables_of,
)


def has_free_test(rule: Rule) -> bool:
    """Whether a `=` or `!=` has a variable that may be a value."""
    tests = [literal for literal in rule.body if isinstance(literal, Same | Different)]
    if not tests:
        return False
    bound = set(variables_of(*(k for k in rule.body if not isinstance(k, Same | Different))))
    return not bound.issuperset(variables_of(*tests))


def settled(rule: Rule, of_values: Mapping[Literal, Callable[[], Literal]]) -> Rule:
    """`of_values` has the other reading of each literal that was read as about nodes."""
    placed = placed_variables(rule.head + rule.body)
    unnumbered = (v for v in variables_within(rule.head + rule.body) if v.is_anonymous)
    numbers = {variable: Variable(str(number)) for number, variable in enumerate(unnumbered, 1)}

    def as_values(part: Part) -> Part | None:
        if isinstance(part, Same | Different | Membership):
            variables = variables_within([part])
            if variables and placed.keys().isdisjoint(variables):
                if part in of_values:
                    return of_values[part]()
                if isinstance(part, Different) and variables.keys() >= {part.left, part.right}:
                    return ValueComparison(part.left, "!=", part.right)
        return None

    def as_head(literal: Literal) -> Literal:
        if isinstance(literal, ValueComparison) and literal.operator == "=":
            for one, other in ((literal.left, literal.right), (literal.right, literal.left)):
                if isinstance(one, Attribute):
                    return Assignment(one, other, enforces=True)
        return literal

    head = (k if isinstance(k, Same | Different) else rewritten(as_head(k), as_values) for k in rule.head)
    body = (rewritten(literal, as_values) for literal in rule.body)
    sides = [tuple(filled(literal, numbers) for literal in side) for side in (head, body)]
    return replace(rule, head=sides[0], body=sides[1])
