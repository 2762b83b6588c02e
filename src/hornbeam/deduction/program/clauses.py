"""Rules as clauses: a pattern, and the facts and effects that each match derives."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.program.predicates import (
    ASKED,
    FIRST_EFFECT,
    FIRST_TOKEN,
    STORED_EQUAL,
    STORED_UNKNOWN,
)
from hornbeam.graph.columns import EDGE
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.graph.values import Value
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, PREDICTED, Predicate
from hornbeam.matching.pattern import BELOW, DIFFERENT, NEGATED, Link, Pattern, Test
from hornbeam.matching.translate import Translation, joined
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    terms_of,
)
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.fact_base import FactBase

Output = tuple[int, int, int]
"""(arc, source, target) for a fact, or (effect, node, other node)."""
Cell = tuple[int, int]
"""(attribute's arc, node)."""


class Effect(NamedTuple):
    """A head creates the attribute `first`, and merges it with `second` unless that is -1."""

    first: int
    second: int
    enforces: bool

    def cells(self, node: int, other_node: int) -> list[Cell]:
        return [(self.first, node)] if self.second < 0 else [(self.first, node), (self.second, other_node)]


class Clause(NamedTuple):
    rule: int
    """The rule's position, or `LogicProgram.no_rule`."""
    body: Pattern
    outputs: tuple[Output, ...]
    copied: Link | None = None
    """For a clause that copies a value along a merge, the link that reads the value."""


class Denial(NamedTuple):
    """A head that is a conflict whenever the clause's body matches."""

    clause: Clause
    literal: Literal
    terms: list[int]
    """The terms that identify a conflict: a key's two nodes, or all the rule's variables."""


def denied_pattern(translation: Translation, literal: Contradiction | Same) -> Pattern:
    """The pattern that matches where a `false` fires or a key is broken."""
    body = translation.body
    if isinstance(literal, Contradiction):
        return body
    return body._replace(tests=(*body.tests, Test(DIFFERENT, *map(translation.term, terms_of(literal)))))


class LogicProgram:
    """A list of rules, compiled for one fact base."""

    def __init__(self, base: FactBase, rules: Sequence[Rule], asked_lazily: Collection[str]) -> None:
        self.base, self.rules = base, list(rules)
        self.no_rule = len(rules)
        """The rule number of auxiliary clauses and facts."""
        self.translations = [Translation(base, rule) for rule in rules]
        self.effects: dict[Effect, int] = {}
        self.deriving: list[Clause] = []
        self.asking: list[Clause] = []
        """Clauses whose outputs are the questions for predictors."""
        self.denials: list[Denial] = []
        self._lazy = asked_lazily
        self._has_unknowns = len(unknowns := base.unknown_values) > 0
        for number, translation in enumerate(self.translations):
            self._compile_head(number, translation)
            self._compile_questions(number, translation)
        if self._has_unknowns:
            self._join_stored_unknowns(unknowns)
        if ANY_EDGE in base.vocabulary:
            self.deriving = [self._with_wildcard(clause) for clause in self.deriving]

    def _effect(self, first: int, second: int, enforces: bool) -> int:
        return FIRST_EFFECT + self.effects.setdefault(Effect(first, second, enforces), len(self.effects))

    def _compile_head(self, number: int, translation: Translation) -> None:
        outputs: list[Output] = []
        for literal in dict.fromkeys(translation.rule.head):
            match literal:
                case Contradiction() | Same():
                    terms = list(map(translation.term, terms_of(literal) or translation.rule.variables))
                    clause = Clause(number, denied_pattern(translation, literal), ())
                    self.denials.append(Denial(clause, literal, terms))
                case Edge() | Label():
                    outputs.append(translation.literal(literal).links[0][:3])
                case Predicts(predictor, edge):
                    outputs += [translation.edge(edge)[:3], translation.edge(edge, predictor)[:3]]
                case Attribute():
                    link = translation.attribute(literal, 0)
                    outputs.append((self._effect(link.arc, -1, False), link.source, 0))
                case Comparison(_, _, Value()):
                    link = translation.literal(literal).links[0]
                    outputs += [link[:3], (self._effect(link.arc, -1, True), link.source, 0)]
                case Comparison():
                    left, right = translation.literal(literal).links
                    outputs.append(self._merge(number, translation.body, left, right))
        if outputs:
            self.deriving.append(Clause(number, translation.body, tuple(dict.fromkeys(outputs))))

    def _merge(self, number: int, body: Pattern, left: Link, right: Link) -> Output:
        """Add the clauses that copy known values both ways between two links. Return the merge effect."""
        known = Pattern((), (Test(BELOW, left.target, FIRST_TOKEN),))
        if self._has_unknowns:
            known = known.with_links(Link(self.base.arc(STORED_UNKNOWN), 0, left.target, sense=NEGATED))
        for read, written in ((left, right), (right, left)) if left != right else ():
            self.deriving.append(Clause(number, joined([body, known.with_links(read)]), (written[:3],), read))
        return self._effect(left.arc, right.arc, number < self.no_rule), left.source, right.source

    def _compile_questions(self, number: int, translation: Translation) -> None:
        """A predictor is asked last: only about pairs for which the rest of the body holds."""
        parts = list(zip(translation.rule.body, translation.parts, strict=True))
        known = [part for literal, part in parts if not self._is_lazy(literal)]
        for literal, part in parts:
            if isinstance(literal, Predicts) and self._is_lazy(literal):
                self._ask(number, joined(known), literal, part.links[0])
                known.append(part)

    def _is_lazy(self, literal: Literal) -> bool:
        return isinstance(literal, Predicts) and literal.predictor in self._lazy

    def _ask(self, number: int, body: Pattern, literal: Predicts, link: Link) -> None:
        """Ask the predictor about the link's ends for every match of a body."""
        free = [end for end in dict.fromkeys(link[1:3]) if end < 0 and end not in body.variables]
        body = body.with_links(*(Link(self.base.arc(ANY_NODE), end, 0) for end in free))
        bound = body.variables
        tests = tuple(test for test in body.tests if all(term >= 0 or term in bound for term in test[1:]))
        asked = self.base.arc(Predicate(ASKED, literal.edge.relation or "", literal.predictor))
        self.asking.append(Clause(number, Pattern(body.links, tests), ((asked, link.source, link.target),)))

    def _join_stored_unknowns(self, unknowns: Ints) -> None:
        """Attributes that store the same unknown value are one class from the start."""
        base, vocabulary = self.base, self.base.vocabulary
        base.add(rows_of(base.arc(STORED_UNKNOWN), 0, unknowns, 0))
        rows = np.concatenate([base.rows(arc) for arc in vocabulary.arcs_of(ATTRIBUTE)])
        rows = rows[np.isin(rows[:, TARGET], unknowns)]
        rows = rows[np.argsort(rows[:, TARGET], kind="stable")]
        firsts = rows[np.searchsorted(rows[:, TARGET], rows[:, TARGET])]
        for left, right in np.unique(rows_of(firsts[:, ARC], rows[:, ARC]), axis=0).tolist():
            arc = base.arc(Predicate(STORED_EQUAL, about=(left, right)))
            chosen = (firsts[:, ARC] == left) & (rows[:, ARC] == right)
            base.add(rows_of(arc, firsts[chosen, SOURCE], rows[chosen, SOURCE], 0))
            body = Pattern((Link(arc, ~0, ~1),))
            merge = self._merge(self.no_rule, body, Link(left, ~0, ~2), Link(right, ~1, ~2))
            self.deriving.append(Clause(self.no_rule, body, (merge,)))

    def _with_wildcard(self, clause: Clause) -> Clause:
        vocabulary = self.base.vocabulary
        edges, wildcard = vocabulary.arcs_of(EDGE), vocabulary.arc(ANY_EDGE)
        copies = tuple((wildcard, source, target) for arc, source, target in clause.outputs if arc in edges)
        return clause._replace(outputs=clause.outputs + copies)

    def heads(self) -> Iterator[tuple[int, Output, Effect | None]]:
        """(clause's position, output, its effect if any) for the deriving clauses."""
        effects = {FIRST_EFFECT + number: effect for effect, number in self.effects.items()}
        for number, clause in enumerate(self.deriving):
            for output in clause.outputs:
                yield number, output, effects.get(output[ARC])

    def fact_nodes(self) -> Ints:
        """The nodes that rules without a body name. Those rules are facts, so the nodes exist."""
        terms = (term for rule in self.rules if not rule.body for k in rule.head for term in terms_of(k))
        return np.array([self.base.vocabulary.nodes.add(str(term)) for term in terms], np.int32)

    def derivable(self) -> set[int]:
        """The arcs that can gain facts in a chase."""
        arcs = {output[ARC] for clause in self.deriving for output in clause.outputs}
        arcs |= {arc for effect in self.effects for arc in effect[:2]}
        for clause in self.asking:
            asked = self.base.vocabulary.predicate(clause.outputs[0][ARC])
            arcs.add(self.base.arc(asked._replace(kind=PREDICTED)))
        return {arc for arc in arcs if 0 <= arc < FIRST_EFFECT}
