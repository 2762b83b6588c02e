"""What rules imply in every graph, by chasing a canonical graph of frozen rule bodies.

For soundness, rules are rewritten so that homomorphisms preserve what they derive: `!=`, keys and predictions
become edges and `false` a label, under reserved names. They are compiled once; each question enables some.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.conflicts import clashing_cells
from hornbeam.graph.columns import NO_FACTS
from hornbeam.graph.datatypes import canonical, value_frame
from hornbeam.graph.graph import Graph
from hornbeam.graph.ordering import ORDERS, PLACE, SCALE, order_values
from hornbeam.graph.rows import TARGET
from hornbeam.graph.values import Value
from hornbeam.graph.vocabulary import TYPES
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
    """A rule's label and edge literals, grounded, with a bare node for each variable."""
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
            assumption = Rule((*facts, *(Label(_NODE, node) for node in nodes)))
            program += [assumption, Rule((_VERDICT,), tuple(reached))]
        literals = [k for rule in rules for k in rule.head + rule.body]
        background = self._background(literals + [k for assumed, goal in cases for k in assumed + goal])
        self._axioms = range(len(program), len(program) + len(background))
        self._chase = Chase(Graph.from_facts(NO_FACTS), program + background, {})

    def _background(self, literals: list[Literal]) -> list[Rule]:
        """The axioms, rules that evaluate comparisons of known values, and the unique name assumption."""
        bridges = [Rule((_as_body(general),), (general,)) for general in self._orderings]
        named = {t for k in literals for t in terms_of(k) if isinstance(t, str) and not t.startswith(" ")}
        needed = any(isinstance(literal, Same | Different) for literal in literals)
        pairs = combinations(sorted(named)[:_MOST_NAMED_NODES], 2) if needed else ()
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
        verdicts = base.rows(base.arc(TYPES))[:, TARGET] == base.vocabulary.labels.find(_SETTLED)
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
    """A comparison with `?x` and `?y` in place of its nodes."""
    assert isinstance(literal, Comparison)
    right = Attribute(_Y, literal.right.name) if isinstance(literal.right, Attribute) else literal.right
    return Comparison(Attribute(_X, literal.left.name), literal.operator, right)


def _entails(known: Comparison, other: Comparison, ordering: Mapping[Value, Ints]) -> bool:
    """Whether every value that passes `known` passes `other`, as `< 3` does `<= 5`."""
    if not (isinstance(known.right, Value) and isinstance(other.right, Value)):
        return known == other
    ours, theirs = ordering[known.right], ordering[other.right]
    # Text that spells a date has two orders, as text and as an instant. They must agree.
    signs = set(np.sign(theirs - ours)[PLACE:][ours[PLACE:] >= 0].tolist())
    are_alike = ours[SCALE] == theirs[SCALE] and np.array_equal(ours >= 0, theirs >= 0)
    if known.left != other.left or not are_alike or len(signs) != 1:
        return known == other
    # Put the two constants on a line, and test them and a point in each interval around them.
    place = 2 * signs.pop()
    return all(
        ORDERS[other.operator](point, place) for point in range(-3, 4) if ORDERS[known.operator](point, 0)
    )
