"""What a rule must obey beyond its grammar."""

import math
from typing import NamedTuple

from hornbeam.rules.syntax import (
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Variable,
    format_literal,
    format_rule,
    terms_of,
)
from hornbeam.runtime.errors import HornbeamError

MAX_LITERALS = 64


class Flaw(NamedTuple):
    """What is wrong with a rule. `literal` is an index into `head + body`."""

    message: str
    literal: int = 0
    variable: Variable | None = None


def check_rule(rule: Rule) -> None:
    if flaw := find_flaw(rule):
        place = f"{rule.origin}: " if rule.origin else ""
        raise HornbeamError(f"{place}{flaw.message}\n    {format_rule(rule, annotations=False)[:300]}")


def find_flaw(rule: Rule) -> Flaw | None:
    if not rule.head:
        return Flaw("A rule needs a head. For a forbidden pattern, the head is `false`.")
    if (size := len(rule.head) + len(rule.body)) > MAX_LITERALS:
        return Flaw(f"The rule has {size} literals, and the limit is {MAX_LITERALS}. Split it.", MAX_LITERALS)
    if rule.confidence is not None and not 0 <= rule.confidence <= 1:
        return Flaw(f"A confidence is from 0 to 1, not {rule.confidence}. Any number can be a @weight.")
    if rule.weight is not None and not math.isfinite(rule.weight):
        return Flaw(f"A weight is a finite number, not {rule.weight}.")
    for position, literal in enumerate(rule.head):
        if message := _unfit_for_head(literal):
            return Flaw(message, position)
    for position, literal in enumerate(rule.body, len(rule.head)):
        if message := _unfit_for_body(literal):
            return Flaw(message, position)
    return _unbound_variable(rule) if rule.body else None


def _unfit_for_head(literal: Literal) -> str:
    match literal:
        case Edge(relation=None) | Label(label=None) | Predicts(edge=Edge(relation=None)):
            return "A head cannot add the wildcard `*`. Name the label or relation."
        case Different() | Comparison(operator="!=" | "<" | "<=" | ">" | ">="):
            return (
                f"A head cannot enforce `{format_literal(literal)}`. "
                "To check it, put its opposite in the body of a rule whose head is `false`."
            )
    return ""


def _unfit_for_body(literal: Literal) -> str:
    if isinstance(literal, Contradiction):
        return "`false` cannot stand in a body. Make it the head."
    if isinstance(literal, Predicts) and literal.edge.relation is None:
        return "A predictor cannot be asked about the wildcard `*`. Name the relation."
    return ""


def _unbound_variable(rule: Rule) -> Flaw | None:
    terms = [terms_of(literal) for literal in rule.head + rule.body]
    bound = {
        term.name
        for literal, named in zip(rule.body, terms[len(rule.head) :], strict=True)
        if not isinstance(literal, (Same, Different))
        for term in named
        if not isinstance(term, str)
    }
    for position, named in enumerate(terms):
        for term in named:
            if not isinstance(term, str) and term.name not in bound:
                message = (
                    f"?{term.name} is in no label, edge or attribute literal of the body. "
                    f"Correct its spelling, or add `*(?{term.name})` to let it be any node."
                )
                return Flaw(message, position, term)
    return None
