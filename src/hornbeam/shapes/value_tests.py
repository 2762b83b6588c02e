"""The constraints that judge each value by itself, as the literals that hold for a good one."""

from collections.abc import Sequence

import polars as pl

from hornbeam.graph.values import Value
from hornbeam.rules.syntax import Call, Expression, Literal, Membership, Negation, Term, ValueComparison
from hornbeam.shapes.model import Constraint
from hornbeam.shapes.parameters import NODE_KINDS
from hornbeam.shapes.program import Body, LocalRules

_ORDERS = {
    "minExclusive": [">"],
    "minInclusive": [">", "="],
    "maxExclusive": ["<"],
    "maxInclusive": ["<", "="],
    "lessThan": ["<"],
    "lessThanOrEquals": ["<", "="],
}
VALUE_TESTS = (
    "class",
    "datatype",
    "nodeKind",
    "minLength",
    "maxLength",
    "pattern",
    "languageIn",
    "in",
    *list(_ORDERS)[:4],
)


def value_test(rules: LocalRules, constraint: Constraint, node: Term) -> Body:
    parameter, value = constraint
    kind, text = Call("kind", (node,)), Call("name", (node,))
    has_text = ValueComparison(kind, "!=", Value.of("blank"))
    match parameter:
        case "class":
            return (rules.instance_of(node, value),)
        case "datatype":
            return (ValueComparison(Call("has_datatype", (node, value)), "=", Value.of(True)),)
        case "nodeKind":
            return (_one_of(kind, NODE_KINDS[value]),)
        case "minLength":
            return has_text, ValueComparison(Call("length", (text,)), ">=", Value.of(value))
        case "maxLength":
            return has_text, ValueComparison(Call("length", (text,)), "<=", Value.of(value))
        case "pattern":
            return has_text, ValueComparison(text, "matches", Value.of(value))
        case "languageIn":
            ranges = "|".join(".+" if tag == "*" else pl.escape_regex(tag.lower()) for tag in value if tag)
            return (
                ValueComparison(Call("language", (node,)), "matches", Value.of(f"^({ranges or '-'})(-|$)")),
            )
        case "in":
            return (rules.among(node, value),)
    return (in_order(parameter, node, value),)


def in_order(parameter: str, left: Expression, right: Expression) -> Literal:
    return _one_of(Call("compare", (left, right)), _ORDERS[parameter])


def _one_of(expression: Expression, words: Sequence[str]) -> Literal:
    choices = tuple(map(Value.of, words))
    return (
        Membership(expression, choices) if len(choices) > 1 else ValueComparison(expression, "=", choices[0])
    )


def negated(body: Body) -> Body:
    """For a body whose variables are all bound around it."""
    return body[0].body if len(body) == 1 and isinstance(body[0], Negation) else (Negation(body),)
