"""Each constraint as the rule bodies that match its violations, and each shape as a label for its failures.

A *scope* is a body that binds `THIS` to the focus nodes. Failures are the least set that the rules give, so
a node conforms to a recursive shape unless some chain of references leads to a failure.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

from hornbeam.graph.values import Value
from hornbeam.rules.syntax import (
    LOCAL,
    Aggregate,
    Call,
    Edge,
    Label,
    Literal,
    Negation,
    Same,
    Term,
    Triple,
    ValueComparison,
    Variable,
)
from hornbeam.shapes.model import FOCUS, Constraint, Shape
from hornbeam.shapes.program import OTHER, THIS, VALUE, Body, LocalRules, last_word, node_for
from hornbeam.shapes.value_tests import VALUE_TESTS, in_order, negated, value_test

PATH = Variable("path")
LANGUAGE = Variable("language")
_MOST_INLINED = 6
_WIDEST = 40


class Violation(NamedTuple):
    body: Body
    """With the scope."""
    value: Variable | None = None
    """What the result names as its value."""


class Violations:
    def __init__(self, rules: LocalRules, purpose: str = "") -> None:
        """`purpose` sets the local names apart from those for other focus nodes."""
        self.rules, self._purpose = rules, purpose
        self._undefined: list[tuple[Shape, Label, Label]] = []

    def values(self, shape: Shape, scope: Body) -> tuple[Body, Variable]:
        """The scope extended to a shape's values, and their variable."""
        return (scope, THIS) if shape.path is None else ((*scope, self._has(shape, scope, VALUE)), VALUE)

    def _has(self, shape: Shape, scope: Body, value: Term) -> Literal:
        return Same(THIS, value) if shape.path is None else self.rules.along(shape.path, scope, value)

    def of(self, shape: Shape, constraint: Constraint, scope: Body) -> list[Violation]:
        """For `sh:property` they say only that a value fails."""
        (parameter, given), (values, value) = constraint, self.values(shape, scope)
        has = partial(self._has, shape, scope)
        match parameter:
            case "minCount" | "maxCount":
                return _miscounted(scope, (has(VALUE),), given, parameter == "minCount")
            case "qualifiedMinCount" | "qualifiedMaxCount":
                apart = [self.fails(sibling, VALUE, values) for sibling in given.siblings]
                counts = (has(VALUE), *self.conforms(given.shape, VALUE, values), *chain(*apart))
                return _miscounted(scope, counts, given.bound, parameter == "qualifiedMinCount")
            case "hasValue":
                return [Violation((*scope, Negation((has(node_for(given)),))))]
            case "uniqueLang":
                return [Violation((*values, *_in_a_repeated_language(has)))]
            case "equals":
                lacking = Violation((*values, Negation((Triple(THIS, given, value),))), value)
                return [
                    lacking,
                    Violation((*scope, Triple(THIS, given, VALUE), Negation((has(VALUE),))), VALUE),
                ]
            case "disjoint":
                return [Violation((*values, Triple(THIS, given, value)), value)]
            case "lessThan" | "lessThanOrEquals":
                is_less = in_order(parameter, value, OTHER)
                return [Violation((*values, Triple(THIS, given, OTHER), Negation((is_less,))), value)]
            case "closed":
                is_allowed = self.rules.among(PATH, given)
                return [Violation((*values, Triple(value, PATH, OTHER), Negation((is_allowed,))), OTHER)]
        return [Violation((*values, *self._bad_value(shape, constraint, value, values)), value)]

    def _bad_value(self, shape: Shape, constraint: Constraint, node: Variable, scope: Body) -> Body:
        given, hint = constraint.value, f"{constraint.parameter}_{last_word(shape.title)}"
        match constraint.parameter:
            case "node" | "property":
                return self.fails(given, node, scope)
            case "not":
                return self.conforms(given, node, scope)
            case "or":
                body = tuple(dict.fromkeys(chain(*(self.fails(member, node, scope) for member in given))))
                return body if len(body) <= _WIDEST else (Negation((Negation(body),)),)
            case "and":
                fails = Label(self.rules.name(f"fails_{hint}"), node)
                for member in given:
                    self.rules.add(fails, (*scope, *self.fails(member, node, scope)))
                return (fails,)
            case "xone":
                meets = self.rules.name(f"meets_{hint}")
                for number, member in enumerate(given, 1):
                    head = Edge(meets, node, f"{LOCAL}member{number}")
                    self.rules.add(head, (*scope, *self.conforms(member, node, scope)))
                met = Aggregate("count", (OTHER,), (Edge(meets, node, OTHER),))
                return (ValueComparison(met, "!=", Value.of(1)),)
        return negated(value_test(self.rules, constraint, node))

    def conforms(self, shape: Shape, node: Variable, scope: Body) -> Body:
        """What holds if a node of the scope conforms to a shape."""
        if _is_simple(shape):
            return tuple(
                chain(*(value_test(self.rules, constraint, node) for constraint in shape.constraints))
            )
        return negated(self.fails(shape, node, scope))

    def fails(self, shape: Shape, node: Variable, scope: Body) -> Body:
        """What holds if it does not. `finish` adds the rules that this needs."""
        if _is_simple(shape):
            return negated(self.conforms(shape, node, scope))
        hint = f"{self._purpose}{last_word(shape.title)}"
        focus, fails = (self.rules.name(f"{k}_{hint}", shape) for k in (f"{FOCUS}in", "fails"))
        self.rules.add(Label(focus, node), scope)
        if self.rules.is_first(fails):
            self._undefined.append((shape, Label(focus, THIS), Label(fails, THIS)))
        return (Label(fails, node),)

    def finish(self) -> None:
        while self._undefined:
            shape, focus, fails = self._undefined.pop()
            for own in shape.constraints:
                # A node shape's properties have its own focus, and so need no label.
                is_held = own.parameter == "property" and shape.path is None
                holder: Shape = own.value if is_held else shape
                for constraint in holder.constraints if is_held else [own]:
                    for violation in self.of(holder, constraint, (focus,)):
                        self.rules.add(fails, violation.body)


def _is_simple(shape: Shape) -> bool:
    """Whether it only tests the focus itself, and is short enough to stand where it is used."""
    is_short = shape.path is None and 0 < len(shape.constraints) <= _MOST_INLINED
    return is_short and all(constraint.parameter in VALUE_TESTS for constraint in shape.constraints)


def _miscounted(scope: Body, counts: Body, bound: int, is_least: bool) -> list[Violation]:
    number = Aggregate("count", (VALUE,), counts)
    if not is_least:
        return [Violation((*scope, ValueComparison(number, ">", Value.of(bound))))]
    # Under `not`, the values that are too few are no premises, and so get no blame.
    is_enough = counts if bound == 1 else (ValueComparison(number, ">=", Value.of(bound)),)
    return [Violation((*scope, Negation(is_enough)))] if bound else []


def _in_a_repeated_language(has: Callable[[Term], Literal]) -> Body:
    language, none = Call("language", (OTHER,)), Value.of("")
    tagged = has(OTHER), ValueComparison(language, "!=", none)
    texts, languages = (Aggregate("count", (term,), tagged) for term in (OTHER, language))
    alike = Aggregate("count", (OTHER,), (has(OTHER), ValueComparison(language, "=", LANGUAGE)))
    return (
        Negation((ValueComparison(texts, "=", languages),)),  # It spares most nodes the count below.
        ValueComparison(LANGUAGE, "=", Call("language", (VALUE,))),
        ValueComparison(LANGUAGE, "!=", none),
        ValueComparison(alike, ">", Value.of(1)),
    )
