"""What follows from rules in every graph, found by chasing a small graph that is made from the rules.

Every answer here is sound. The rules are first rewritten so that what they derive in the small graph also
holds wherever that graph can be mapped to: `!=`, keys and predictions become edges and `false` a label,
under names that no user can have. All of it is compiled once, and each question switches on its own part.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import clashing_cells
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.datatypes import canonical, value_frame
from hornbeam.graph.graph import Graph
from hornbeam.graph.ordering import PLACE, SCALE, order_values
from hornbeam.graph.values import Value
from hornbeam.matching.translate import Translation
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Term,
    Variable,
    terms_of,
)
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.workers import Workers

# Names are trimmed when they are read, so none starts with a space.
_NODE, _DISTINCT, _SAME, _SETTLED = " node", " distinct", " same", " settled"
_VERDICT = Label(_SETTLED, _SETTLED)
_X, _Y, _Z = map(Variable, "xyz")
_AXIOMS = [
    Rule((Edge(_SAME, _Y, _X),), (Edge(_SAME, _X, _Y),)),
    Rule((Edge(_SAME, _X, _Z),), (Edge(_SAME, _X, _Y), Edge(_SAME, _Y, _Z))),
    Rule((Edge(_SAME, _X, _X),), (Label(_NODE, _X),)),
    Rule((Edge(_DISTINCT, _Y, _X),), (Edge(_DISTINCT, _X, _Y),)),
    Rule((_VERDICT,), (Edge(_SAME, _X, _Y), Edge(_DISTINCT, _X, _Y))),
]
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MOST_NAMED_NODES = 100


def grounded(rule: Rule, literals: Iterable[Literal], tag: object = "") -> list[Literal]:
    """Literals of a rule with a fresh node for each variable, and a fresh relation for each `*` edge."""
    binding = {variable: f" {tag} {number}" for number, variable in enumerate(rule.variables)}
    ground = [filled(literal, binding) for literal in literals]
    return [
        Edge(f" {tag} edge {number}", *terms_of(literal))
        if isinstance(literal, Edge) and literal.relation is None
        else literal
        for number, literal in enumerate(ground)
    ]


def pattern_of(rule: Rule, tag: object) -> list[Literal]:
    """A rule's label and edge literals, frozen, with a bare node for each other variable."""
    literals = [literal for literal in rule.body if isinstance(literal, Edge | Label)]
    return grounded(rule, [*literals, *(Label(None, variable) for variable in rule.variables)], tag)


def is_ordering(literal: Literal) -> bool:
    return isinstance(literal, Comparison) and literal.operator != "="


class Reasoner:
    def __init__(self, rules: Sequence[Rule], cases: Sequence[tuple[list[Literal], list[Literal]]]) -> None:
        """A case is ground literals to assume, and a goal that settles it; a conflict settles it too."""
        self._orderings = dict.fromkeys(_comparison(k) for rule in rules for k in rule.body if is_ordering(k))
        compared = [*self._orderings, *(k for assumed, _ in cases for k in assumed if is_ordering(k))]
        constants = [k.right for k in compared if isinstance(k, Comparison) and isinstance(k.right, Value)]
        self._ordering = dict(zip(constants, order_values(canonical(value_frame(constants))), strict=True))
        program = [_rewritten(rule) for rule in rules]
        self._cases = range(len(program), len(program) + 2 * len(cases), 2)
        for assumed, goal in cases:
            nodes = dict.fromkeys(term for literal in assumed for term in terms_of(literal))
            facts = [fact for literal in assumed for fact in self._as_fact(literal)]
            reached = [out for literal in goal for out in _as_head(literal)] or [_VERDICT]
            program += [
                Rule((*facts, *(Label(_NODE, node) for node in nodes))),
                Rule((_VERDICT,), tuple(reached)),
            ]
        self._axioms = range(len(program), len(program := program + self._background(rules, cases)))
        empty = Graph.from_facts(pl.DataFrame(schema=dict.fromkeys(FACT_COLUMNS, pl.String)))
        self._chase = Chase(empty, program, {})
        self._verdict = Translation(self._chase.base, Rule((), (_VERDICT,))).body.links[0].arc

    def _background(
        self, rules: Sequence[Rule], cases: Sequence[tuple[list[Literal], list[Literal]]]
    ) -> list[Rule]:
        """The axioms, what known values say of comparisons, and that names are different nodes."""
        bridges = [Rule((_as_body(general),), (general,)) for general in self._orderings]
        literals = [k for rule in rules for k in rule.head + rule.body] + [
            k for case in cases for k in case[0] + case[1]
        ]
        named = sorted(
            {t for k in literals for t in terms_of(k) if isinstance(t, str) and not t.startswith(" ")}
        )
        needed = any(isinstance(literal, Same | Different) for literal in literals)
        pairs = combinations(named[:_MOST_NAMED_NODES], 2) if needed else ()
        return [*_AXIOMS, *bridges, Rule(tuple(Edge(_DISTINCT, *pair) for pair in pairs))]

    def _as_fact(self, literal: Literal) -> Iterator[Literal]:
        if isinstance(literal, Comparison) and is_ordering(literal):
            yield from (side for side in (literal.left, literal.right) if isinstance(side, Attribute))
            binding: dict[Variable, Term] = dict(zip((_X, _Y), terms_of(literal), strict=False))
            known = _comparison(literal)
            entailed = (general for general in self._orderings if _entails(known, general, self._ordering))
            yield from (_as_body(filled(general, binding)) for general in entailed)
        else:
            yield Edge(_SAME, literal.left, literal.right) if isinstance(literal, Same) else _as_body(literal)

    def settles(self, rules: Iterable[int], cases: Iterable[int], workers: Workers) -> bool:
        """Whether these rules, with these cases assumed, reach a goal or a conflict."""
        assumed = [self._cases[case] + part for case in cases for part in (0, 1)]
        self._chase.restart([*rules, *assumed, *self._axioms])
        self._chase.run(workers)
        base = self._chase.base
        verdicts = base.rows(self._verdict)[:, 2] == base.vocabulary.labels.find(_SETTLED)
        return bool(verdicts.any()) or len(clashing_cells(self._chase)) > 0


def _rewritten(rule: Rule) -> Rule:
    head = [rewritten for literal in rule.head for rewritten in _as_head(literal)]
    if not rule.body:  # The nodes of a fact exist.
        head += [Label(_NODE, node) for literal in rule.head for node in terms_of(literal)]
    return Rule(tuple(head), tuple(map(_as_body, rule.body)))


def _as_body(literal: Literal) -> Literal:
    match literal:
        case Label(None, node):
            return Label(_NODE, node)
        case Different(left, right):
            return Edge(_DISTINCT, left, right)
        case Predicts(predictor, Edge(relation, subject, target)):
            return Edge(f" {predictor!r} predicts {relation!r}", subject, target)
        case Comparison() if is_ordering(literal):
            ends = terms_of(literal)
            return Edge(f" {_comparison(literal)!r}", ends[0], ends[-1])
    return literal


def _as_head(literal: Literal) -> list[Literal]:
    match literal:
        case Contradiction():
            return [_VERDICT]
        case Same(left, right):
            return [Edge(_SAME, left, right)]
        case Predicts(_, edge):
            return [edge, _as_body(literal)]
    return [literal]


def _comparison(literal: Literal) -> Comparison:
    """A comparison without regard to the nodes that it is about."""
    assert isinstance(literal, Comparison)
    right = Attribute(_Y, literal.right.name) if isinstance(literal.right, Attribute) else literal.right
    return Comparison(Attribute(_X, literal.left.name), literal.operator, right)


def _entails(known: Comparison, other: Comparison, ordering: Mapping[Value, Ints]) -> bool:
    """Whether every value that passes `known` passes `other`, as `< 3` does `<= 5`."""
    if not (isinstance(known.right, Value) and isinstance(other.right, Value)):
        return known == other
    ours, theirs = ordering[known.right], ordering[other.right]
    # A date in text has a place and an instant, and either may be what a value is compared with.
    signs = set(np.sign(theirs - ours)[PLACE:][ours[PLACE:] >= 0].tolist())
    are_alike = ours[SCALE] == theirs[SCALE] and np.array_equal(ours >= 0, theirs >= 0)
    if known.left != other.left or not are_alike or len(signs) != 1:
        return known == other
    # Put the two constants on a scale, and try a point in each stretch that they cut it into.
    place = 2 * signs.pop()
    return all(
        _ORDERS[other.operator](point, place) for point in range(-3, 4) if _ORDERS[known.operator](point, 0)
    )
