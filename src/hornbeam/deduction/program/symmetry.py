"""Matches that differ only by a symmetry of their rule, as when the two nodes of a key swap places."""

from collections.abc import Hashable, Iterator
from itertools import islice

import numpy as np

from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Literal,
    Rule,
    Same,
    Variable,
    variables_of,
)
from hornbeam.runtime.arrays import Ints

_MOST_STEPS = 20_000
"""Past this effort, a very symmetric rule has some matches reported more than once."""


def _meaning(literal: Literal) -> Hashable:
    """A key that is the same for the two ways round of writing a literal."""
    match literal:
        case Same(left, right) | Different(left, right):
            return isinstance(literal, Same), frozenset((left, right))
        case Comparison(ours, "=" | "!=", Attribute() as theirs):
            return literal.operator, frozenset((ours, theirs))
        case Comparison(ours, ">" | ">=", Attribute() as theirs):
            return Comparison(theirs, "<" if literal.operator == ">" else "<=", ours)
    return literal


def _telling(rule: Rule) -> tuple[Literal, ...]:
    """The body without the conditions on one node that do not tell two nodes apart.

    Under a head that equates two nodes or their attributes, none does: either way round, it is one breach.
    Nor does a condition on an attribute that the body equates with another.
    """

    def is_equation(literal: Literal) -> bool:
        return isinstance(literal, Same | Comparison) and len(list(variables_of(literal))) == 2

    equations = [k for k in rule.body if isinstance(k, Comparison) and k.operator == "=" and is_equation(k)]
    equated = {side for literal in equations for side in (literal.left, literal.right)}
    return tuple(
        literal
        for literal in rule.body
        if len(list(variables_of(literal))) > 1
        or not (
            all(map(is_equation, rule.head)) or (isinstance(literal, Comparison) and literal.left in equated)
        )
    )


def symmetries(rule: Rule) -> list[list[int]]:
    """The permutations of a rule's variables that turn a breach of it into the same breach."""
    variables = rule.variables
    parts = [(literals, set(map(_meaning, literals))) for literals in (rule.head, _telling(rule))]

    def attempts(images: dict[Variable, Variable]) -> Iterator[dict[Variable, Variable]]:
        yield images
        for image in variables if len(images) < len(variables) else ():
            trial = images | {variables[len(images)]: image}
            if image not in images.values() and all(
                _meaning(filled(literal, trial)) in meanings
                for literals, meanings in parts
                for literal in literals
                if trial.keys() >= set(variables_of(literal))
            ):
                yield from attempts(trial)

    whole = (images for images in islice(attempts({}), _MOST_STEPS) if len(images) == len(variables))
    return [[variables.index(images[variable]) for variable in variables] for images in whole]


def without_mirror_images(rule: Rule, matches: Ints) -> Ints:
    """Of sorted rows that give a node for each variable, keep the first among those that are symmetric."""
    permutations = symmetries(rule)[1:] if len(matches) > 1 else []
    least = matches.copy()
    for permutation in permutations:
        difference = matches[:, permutation] - least
        is_less = difference[np.arange(len(matches)), (difference != 0).argmax(axis=1)] < 0
        least[is_less] = matches[is_less][:, permutation]
    if not permutations:
        return matches
    order = np.lexsort(least.T[::-1])
    return matches[np.sort(order[np.diff(least[order], axis=0, prepend=-1).any(axis=1)])]
