"""Why a fact holds, or how near it comes to following."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import combinations
from typing import Any

import numpy as np

from hornbeam.deduction.chase.chase import Chase
from hornbeam.deduction.explain.proof import Proof, named_proofs
from hornbeam.deduction.explain.prover import CONFLICT, Goal, Prover
from hornbeam.deduction.program.clauses import Clause
from hornbeam.graph.values import Value
from hornbeam.matching.matches import all_matches
from hornbeam.matching.search import has_match
from hornbeam.matching.translate import Translation
from hornbeam.rules.substitution import filled
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Term,
    Variable,
    format_literal,
    terms_of,
    title_of,
    variables_of,
)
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

    holds = False

    def to_dict(self) -> dict[str, Any]:
        held, failed = ([format_literal(literal) for literal in part] for part in (self.held, self.failed))
        nearest = {"rule": str(self.rule), "held": held, "failed": failed} if self.rule else None
        return {"fact": format_literal(self.fact), "holds": False, "nearest": nearest}

    def __str__(self) -> str:
        if self.rule is None:
            return (
                f"{format_literal(self.fact)} does not follow: it is not stored, and no rule's head gives it."
            )
        lines = [f"{format_literal(self.fact)} does not follow. The nearest miss is {title_of(self.rule)}"]
        lines += [f"  holds: {format_literal(literal)}" for literal in self.held]
        return "\n".join(lines + [f"  fails: {format_literal(literal)}" for literal in self.failed])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def prove(chase: Chase, fact: Literal) -> Proof | None:
    """A shallowest proof of a literal without variables, if it would hold in a body."""
    prover = Prover(chase)
    clause = Clause(len(chase.rules), _translated(chase, [fact]).body, ())
    [step] = prover.shallowest(clause, [], np.empty((1, 0), np.int32), Goal(CONFLICT, 0, 0))
    if step is None:
        return None
    prover.finish()
    premises = named_proofs(chase, step.premises)
    return (
        premises[0]
        if len(premises) == 1 and premises[0].fact == fact
        else Proof(fact, "values", premises=premises)
    )


def nearest_miss(chase: Chase, fact: Literal) -> Miss:
    """The rule for this fact that has the fewest failing literals, and then the most that hold."""
    bodies = [(rule, _judged(chase, body)) for rule in chase.rules for body in _bodies_for(rule, fact)]
    attempts = [(rule, body, _failing(chase, body)) for rule, body in bodies]
    if not attempts:
        return Miss(fact)
    rule, body, failed = min(attempts, key=lambda attempt: (len(attempt[2]), -len(attempt[1])))
    held = _decidable([literal for literal in body if literal not in failed])
    binding: dict[Variable, Term] = {}
    for variable in variables_of(*held):  # One at a time, since all matches together may be very many.
        translation = _translated(chase, [filled(literal, binding) for literal in held])
        batches = all_matches(chase.base, translation.body, [translation.term(variable)])
        binding[variable] = chase.base.vocabulary.nodes[
            min(rows[:, 1].min() for rows in batches if len(rows))
        ]
    return Miss(fact, rule, *(tuple(filled(literal, binding) for literal in part) for part in (held, failed)))


def _translated(chase: Chase, literals: Sequence[Literal]) -> Translation:
    return Translation(chase.base, Rule((), tuple(literals)))


def _decidable(literals: Sequence[Literal]) -> list[Literal]:
    """Without the tests between nodes whose variables nothing else binds."""
    bound = set(variables_of(*(literal for literal in literals if not isinstance(literal, Same | Different))))
    return [literal for literal in literals if bound.issuperset(variables_of(literal))]


def _matches(chase: Chase, literals: Sequence[Literal]) -> bool:
    return has_match(chase.base, _translated(chase, _decidable(literals)).body)


def _judged(chase: Chase, body: list[Literal]) -> list[Literal]:
    """A predictor is asked only once the rest holds, so until then its silence means nothing."""
    rest: list[Literal] = [literal for literal in body if not isinstance(literal, Predicts)]
    return body if rest == body or _matches(chase, rest) else rest


def _failing(chase: Chase, literals: list[Literal]) -> list[Literal]:
    """Few literals without which the body matches: the fewest, unless there are too many ways to try."""
    # Tests and late literals are blamed first, which leaves the pattern whole.
    suspects = sorted(literals, key=lambda literal: not isinstance(literal, Edge))[::-1]
    subsets = [subset for size in (1, 2) for subset in combinations(suspects, size)]
    for subset in subsets[:_MOST_SUBSETS]:
        if _matches(chase, [literal for literal in literals if literal not in subset]):
            return [literal for literal in literals if literal in subset]
    kept: list[Literal] = []
    for literal in reversed(suspects):
        kept += [literal] * _matches(chase, [*kept, literal])
    return [literal for literal in literals if literal not in kept]


def _bodies_for(rule: Rule, fact: Literal) -> Iterator[list[Literal]]:
    """The rule's body, filled in as far as the fact decides, for each way its head gives the fact."""
    for head, extra in (way for literal in rule.head for way in _ways(literal, fact)):
        pairs = list(zip(terms_of(head), terms_of(fact), strict=False))
        binding = {term: node for term, node in pairs if isinstance(term, Variable)}
        if filled(head, binding) == fact:
            yield list(dict.fromkeys(filled(literal, binding) for literal in (*rule.body, *extra)))


def _ways(head: Literal, fact: Literal) -> Iterator[tuple[Literal, list[Literal]]]:
    """What enforcing a head literal can make true, each with what it needs beyond the body."""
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


def as_fact(fact: str | Literal | tuple[str, str, str]) -> Literal:
    from hornbeam.rules.parser import parse_literal

    if isinstance(fact, tuple):
        return Edge(fact[1], fact[0], fact[2])
    literal = parse_literal(fact) if isinstance(fact, str) else fact
    require(
        not list(variables_of(literal)),
        f"{format_literal(literal)} has a variable. Name a node in its place.",
    )
    is_wildcard = isinstance(literal, Edge | Label) and None in (
        getattr(literal, "relation", ""),
        getattr(literal, "label", ""),
    )
    require(not is_wildcard, f"{format_literal(literal)} has a wildcard. Name the relation or label.")
    return literal
