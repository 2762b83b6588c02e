"""Matches that differ only by a symmetry of their rule, as when the two nodes of a key swap places."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

import numpy as np

from hornbeam.rules.scopes import needed_variables, shown_variables, variables_within
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Literal,
    Negation,
    Rule,
    Same,
    ValueComparison,
    Variable,
    format_expression,
    format_literal,
    variables_of,
)
from hornbeam.runtime.arrays import Ints

_MOST_STEPS = 20_000
"""The search for symmetries stops here, so a very symmetric rule may report a match twice."""


def _meaning(literal: Literal) -> Hashable:
    """A key that is equal for a literal and its mirror image, such as `a < b` and `b > a`."""
    match literal:
        case Same(left, right) | Different(left, right):
            return isinstance(literal, Same), frozenset((left, right))
        case Comparison(ours, "=" | "!=", Attribute() as theirs):
            return literal.operator, frozenset((ours, theirs))
        case Comparison(ours, ">" | ">=", Attribute() as theirs):
            return Comparison(theirs, "<" if literal.operator == ">" else "<=", ours)
        case ValueComparison(one, "=" | "!=", other):
            return literal.operator, frozenset(map(format_expression, (one, other)))
        case Negation() | ValueComparison():  # As text, all anonymous variables are alike.
            return format_literal(literal)
    return literal


def _distinguishing(rule: Rule) -> tuple[Literal, ...]:
    """The body literals that a symmetry must preserve.

    A condition on one node is ignored if the head only equates nodes or attributes, since both orders are
    then one violation, or if the body equates its attribute with another.
    """

    def is_equation(literal: Literal) -> bool:
        return isinstance(literal, Same | Comparison) and len(list(variables_of(literal))) == 2

    equations = [k for k in rule.body if isinstance(k, Comparison) and k.operator == "=" and is_equation(k)]
    equated = {side for literal in equations for side in (literal.left, literal.right)}
    only_equates = all(map(is_equation, rule.head))
    return tuple(
        literal
        for literal in rule.body
        if len(variables_within([literal])) > 1
        or not (only_equates or (isinstance(literal, Comparison) and literal.left in equated))
    )


def _automorphisms(
    rule: Rule, body: Sequence[Literal], meaning: Callable[[Literal], Hashable]
) -> Iterator[dict[Variable, Variable]]:
    """The renamings of variables that keep the meaning of a rule's head and of `body`, by backtracking."""
    variables = tuple(dict.fromkeys(shown_variables(rule)) | variables_within(rule.body, nested=False))
    needed = {literal: needed_variables(literal, variables).keys() for literal in rule.head + rule.body}
    parts = [(literals, set(map(meaning, literals))) for literals in (rule.head, body)]

    def attempts(images: dict[Variable, Variable]) -> Iterator[dict[Variable, Variable]]:
        yield images
        for image in variables if len(images) < len(variables) else ():
            trial = images | {variables[len(images)]: image}
            if image not in images.values() and all(
                meaning(filled(literal, trial)) in meanings
                for literals, meanings in parts
                for literal in literals
                if trial.keys() >= needed[literal]
            ):
                yield from attempts(trial)

    return (images for images in islice(attempts({}), _MOST_STEPS) if len(images) == len(variables))


def symmetries(rule: Rule) -> list[list[int]]:
    """The permutations of a rule's `shown_variables` that map each violation to itself."""
    shown = shown_variables(rule)
    return [
        [shown.index(images[variable]) for variable in shown]
        for images in _automorphisms(rule, _distinguishing(rule), _meaning)
        if all(images[variable] in shown for variable in shown)
    ]


def keeps_symmetric(rule: Rule) -> bool:
    """Whether a rule gives each edge in both directions, if its head's relation has all its edges so."""
    if not (rule.is_plain and len(rule.head) == 1 and isinstance(head := rule.head[0], Edge)):
        return False

    def undirected(literal: Literal) -> Hashable:
        if isinstance(literal, Edge) and literal.relation == head.relation:
            return frozenset((literal.subject, literal.object))
        return _meaning(literal)

    turned = Edge(head.relation, head.object, head.subject)
    return any(filled(head, images) == turned for images in _automorphisms(rule, rule.body, undirected))


def without_mirror_images(rule: Rule, matches: Ints) -> Ints:
    """Keep the first of each set of symmetric matches. They are sorted rows of shown variables."""
    if len(matches) < 2 or not (permutations := symmetries(rule)[1:]):
        return matches
    least = matches.copy()
    for permutation in permutations:
        difference = matches[:, permutation] - least
        is_less = difference[np.arange(len(matches)), (difference != 0).argmax(axis=1)] < 0
        least[is_less] = matches[is_less][:, permutation]
    order = np.lexsort(least.T[::-1])
    return matches[np.sort(order[np.diff(least[order], axis=0, prepend=-1).any(axis=1)])]
