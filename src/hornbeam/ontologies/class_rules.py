"""The rules of the profile's tables about classes, specialised to one class each."""

from collections.abc import Iterator, Sequence

from hornbeam.graph.iris import SAME_AS
from hornbeam.graph.values import Value
from hornbeam.ontologies.datatypes import outside, within
from hornbeam.ontologies.expressions import THING, Concept, Construct, OwlRole
from hornbeam.rules.syntax import (
    LOCAL,
    Aggregate,
    Assignment,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    ValueComparison,
    Variable,
)

X, Y, Z, V = map(Variable, "xyzv")
FALSE = Contradiction()

Implication = tuple[Literal, Sequence[Literal]]
"""A head and a body."""

_MOST_OPERANDS = 30


def has_value(node: Variable, role: OwlRole, value: Variable = V) -> Literal:
    return ValueComparison(Attribute(node, role.name), "=", value)


def defining_rules(concept: Concept, construct: Construct) -> Iterator[Implication]:
    member, role, operands = concept.of(X), construct.role, construct.operands
    match construct.kind:
        case "and":  # cls-int1 and cls-int2
            yield from ((operand.of(X), [member]) for operand in operands)
            body, parts = list[Literal](), [operand.of(X) for operand in operands]
            for start in range(0, len(parts), _MOST_OPERANDS):  # A rule has only so many literals.
                body, is_last = (
                    [*body, *parts[start : start + _MOST_OPERANDS]],
                    start + _MOST_OPERANDS >= len(parts),
                )
                head = member if is_last else Label(f"{LOCAL}{concept.label.removeprefix(LOCAL)}--{start}", X)
                yield head, body
                body = [head]
        case "or":  # cls-uni
            yield from ((member, [operand.of(X)]) for operand in operands)
        case "not":  # cls-com
            yield FALSE, [member, operands[0].of(X)]
        case "one of":  # cls-oo
            yield from ((concept.of(term), []) for term in construct.terms if isinstance(term, str))
        case "some":  # cls-svf1 and cls-svf2
            yield from ((member, body) for body in _successor(role, operands[0]))
        case "only":  # cls-avf
            yield from range_rules([member], role, operands[0])
        case "value":  # cls-hv1 and cls-hv2
            if not isinstance(value := construct.terms[0], Value):
                yield from ((role.edge(X, value), [member]), (member, [role.edge(X, value)]))
            elif not role.is_inverse:
                yield Assignment(Attribute(X, role.name), value, enforces=False), [member]
                yield member, [Comparison(Attribute(X, role.name), "=", value)]
        case "max" if construct.most == 0:  # cls-maxc1, cls-maxqc1 and cls-maxqc2
            yield from ((FALSE, [member, *body]) for body in _successor(role, operands[0]))
        case "max":  # cls-maxc2, cls-maxqc3 and cls-maxqc4
            yield from at_most_one([member], role, operands[0])


def _value_conditions(role: OwlRole, filler: Concept) -> list[Literal] | None:
    """What makes `V` count as a filler. `None` if no value can."""
    if role.is_inverse or not (filler.datatypes or filler.label == THING):
        return None
    return within(filler.datatypes, V)


def _successor(role: OwlRole, filler: Concept) -> Iterator[list[Literal]]:
    """The ways in which `X` can have a filler."""
    if not filler.datatypes:
        yield [role.edge(X, Y), filler.of(Y)]
    if (conditions := _value_conditions(role, filler)) is not None:
        yield [has_value(X, role), *conditions]


def range_rules(scope: list[Literal], role: OwlRole, filler: Concept) -> Iterator[Implication]:
    """Whatever the role leads to from an `X` in scope is a filler. For values that is dt-not-type."""
    if not filler.datatypes:
        yield filler.of(Y), [*scope, role.edge(X, Y)]
    elif not role.is_inverse and (conditions := outside(filler.datatypes, V)):
        yield FALSE, [*scope, has_value(X, role), *conditions]


def at_most_one(scope: list[Literal], role: OwlRole, filler: Concept) -> Iterator[Implication]:
    """Two nodes are then the same. Two values cannot be, by dt-diff."""
    if not filler.datatypes:
        yield Edge(SAME_AS, Y, Z), [*scope, role.edge(X, Y), role.edge(X, Z), filler.of(Y), filler.of(Z)]
    if (conditions := _value_conditions(role, filler)) is not None:
        values = Aggregate("count", (V,), (has_value(X, role), *conditions))
        yield FALSE, [*scope, Attribute(X, role.name), ValueComparison(values, ">", Value.of(1))]
