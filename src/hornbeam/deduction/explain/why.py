"""Why a fact holds, or how near it comes to following."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from typing import Any

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.naming import named_proofs
from hornbeam.deduction.explain.proof import Proof
from hornbeam.deduction.explain.prover import Prover
from hornbeam.deduction.program.clauses import Clause
from hornbeam.graph.values import Value
from hornbeam.matching.matches import all_matches, has_match
from hornbeam.matching.translate import Translation
from hornbeam.rules.prefixes import using_prefixes, without_dotted_names
from hornbeam.rules.scopes import decidable, variables_within
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Attribute,
    Call,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Negation,
    Predicts,
    Rule,
    Same,
    Term,
    ValueComparison,
    Variable,
    format_literal,
    terms_of,
    title_of,
)
from hornbeam.rules.validation import check_rule
from hornbeam.runtime.errors import require

_MOST_SUBSETS = 64


@dataclass(frozen=True)
class Miss:
    """A fact that does not follow, with the rule that comes nearest to giving it, if any could.

    Attributes:
        held: The body's literals that hold together, with nodes in place of their variables.
        failed: The literals that then fail.
    """

    fact: Literal
    rule: Rule | None = None
    held: tuple[Literal, ...] = ()
    failed: tuple[Literal, ...] = ()
    prefixes: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False, kw_only=True)

    holds = False

    def to_dict(self) -> dict[str, Any]:
        held, failed = ([format_literal(literal) for literal in part] for part in (self.held, self.failed))
        nearest = {"rule": str(self.rule), "held": held, "failed": failed} if self.rule else None
        return {"fact": format_literal(self.fact), "holds": False, "nearest": nearest}

    def __str__(self) -> str:
        with using_prefixes(self.prefixes, with_dots=True):
            return self._text()

    def _text(self) -> str:
        fact = format_literal(self.fact)
        if self.rule is None:
            return f"{fact} does not follow: it is not stored, and no rule's head gives it."
        lines = [f"{fact} does not follow. The nearest miss is {title_of(self.rule)}"]
        lines += [f"  holds: {format_literal(literal)}" for literal in self.held]
        return "\n".join(lines + [f"  fails: {format_literal(literal)}" for literal in self.failed])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def prove(chase: Chase, fact: Literal) -> Proof | None:
    """A shallowest proof of a ground literal, if it holds as a body."""
    # A fact that is stored under an alias is best shown as it is stored.
    translation = Translation(
        chase.base, Rule((), (fact,)), sees_groups=not isinstance(fact, Edge | Label | Comparison)
    )
    clause = Clause(chase.logic.no_rule, translation.body, ())
    [step] = Prover(chase).shallowest(clause, [], np.empty((1, 0), np.int32))
    if step is None:
        return None
    premises = named_proofs(chase, step.premises)
    if len(premises) == 1 and premises[0].fact == fact:
        return premises[0]
    return Proof(fact, "absent" if isinstance(fact, Negation) else "values", premises=premises)


def nearest_miss(chase: Chase, fact: Literal) -> Miss:
    """The rule for this fact that has the fewest failing literals, and then the most that hold."""
    bodies = [
        (rule, _judged(chase, body)) for rule in chase.selection.given for body in _bodies_for(rule, fact)
    ]
    attempts = [(rule, body, _failing(chase, body)) for rule, body in bodies]
    if not attempts:
        return Miss(fact)
    rule, body, failed = min(attempts, key=lambda attempt: (len(attempt[2]), -len(attempt[1])))
    held = decidable([literal for literal in body if literal not in failed], body)
    binding: dict[Variable, Term] = {}
    for variable in Rule(
        (), tuple(held)
    ).variables:  # One at a time, since all matches together may be very many.
        translation = _translated(chase, [filled(literal, binding) for literal in held])
        batches = all_matches(chase.base, translation.body, [translation.term(variable)])
        least = min(rows[:, 1].min() for rows in batches if len(rows))
        binding[variable] = chase.base.vocabulary.nodes[least]
    return Miss(fact, rule, *(tuple(filled(literal, binding) for literal in part) for part in (held, failed)))


def _translated(chase: Chase, literals: Sequence[Literal]) -> Translation:
    return Translation(chase.base, Rule((), tuple(literals)))


def _matches(chase: Chase, literals: Sequence[Literal], body: Sequence[Literal]) -> bool:
    return has_match(chase.base, _translated(chase, decidable(literals, body)).body)


def _judged(chase: Chase, body: list[Literal]) -> list[Literal]:
    """Drop the predictions if the rest of the body fails, since the predictor was then never asked."""
    rest: list[Literal] = [literal for literal in body if not isinstance(literal, Predicts)]
    return body if rest == body or _matches(chase, rest, body) else rest


def _failing(chase: Chase, literals: list[Literal]) -> list[Literal]:
    """The fewest literals to drop so that the body matches, or a greedy choice if that search is long."""
    # Tests and late literals are blamed first, which leaves the pattern whole.
    suspects = sorted(literals, key=lambda literal: not isinstance(literal, Edge))[::-1]
    subsets = [subset for size in (1, 2) for subset in combinations(suspects, size)]
    for subset in subsets[:_MOST_SUBSETS]:
        if _matches(chase, [literal for literal in literals if literal not in subset], literals):
            return [literal for literal in literals if literal in subset]
    kept: list[Literal] = []
    for literal in reversed(suspects):
        if _matches(chase, [*kept, literal], literals):
            kept.append(literal)
    return [literal for literal in literals if literal not in kept]


def _bodies_for(rule: Rule, fact: Literal) -> Iterator[list[Literal]]:
    """The rule's body under each unifier of its head with the fact."""
    for head, extra in (way for literal in rule.head for way in _ways(literal, fact)):
        pairs = list(zip(terms_of(head), terms_of(fact), strict=False))
        binding = {term: node for term, node in pairs if isinstance(term, Variable)}
        if filled(head, binding) == fact:
            yield list(dict.fromkeys(filled(literal, binding) for literal in (*rule.body, *extra)))


def _ways(head: Literal, fact: Literal) -> Iterator[tuple[Literal, list[Literal]]]:
    """The literals that a head can make true, each with the premises that it needs beyond the body."""
    yield head, []
    match head:
        case Predicts(_, edge):
            yield edge, []
        case Same(left, right):
            yield Same(right, left), []
        case Comparison(ours, _, Attribute() as theirs):
            yield Comparison(theirs, "=", ours), []
            for written, read in ((ours, theirs), (theirs, ours)):
                yield written, []
                if isinstance(fact, Comparison) and isinstance(fact.right, Value):
                    yield Comparison(written, "=", fact.right), [Comparison(read, "=", fact.right)]
        case Comparison(ours):
            yield ours, []
        case Assignment(ours, value):
            yield (
                ours,
                [ValueComparison(Variable("value"), "=", value)]
                if isinstance(value, Call | Aggregate)
                else [],
            )
            if isinstance(fact, Comparison) and isinstance(fact.right, Value):
                yield Comparison(ours, "=", fact.right), [ValueComparison(value, "=", fact.right)]


def as_fact(fact: str | Literal | tuple[str, str, str], prefixes: Mapping[str, str]) -> Literal:
    from hornbeam.rules.parser import parse_literal

    if isinstance(fact, tuple):
        return Edge(fact[1], fact[0], fact[2])
    literal = parse_literal(without_dotted_names(fact, prefixes), prefixes) if isinstance(fact, str) else fact
    text = format_literal(literal)
    require(not isinstance(literal, Assignment), f"{text} is no fact. Write `=` in place of `+=`.")
    require(
        not variables_within([literal], nested=False), f"{text} has a variable. Name a node in its place."
    )
    names = getattr(literal, "relation", ""), getattr(literal, "label", "")
    require(None not in names, f"{text} has a wildcard. Name the relation or label.")
    check_rule(Rule((Contradiction(),), () if isinstance(literal, Contradiction) else (literal,)))
    return literal
