"""A constraint with its exceptions, and the thresholds that it must pass."""

import re
from typing import NamedTuple

from hornbeam.rules.syntax import Literal, Rule, Variable

X, Y, Z, VALUE_READ = map(Variable, "xyzv")


class Proposal(NamedTuple):
    name: str
    head: Literal
    body: tuple[Literal, ...]
    unit: str
    """What `cases` and `exceptions` count."""
    cases: int
    exceptions: int

    @property
    def rule(self) -> Rule:
        # Rounded down, so that only a rule without exceptions has a confidence of 1.
        shown = (self.cases - self.exceptions) * 10_000 // self.cases / 10_000
        return Rule((self.head,), self.body, self.name, shown)


class Thresholds(NamedTuple):
    min_confidence: float = 0.95
    min_support: int = 20

    def admit(self, cases: int, exceptions: int) -> bool:
        held = cases - exceptions
        return held >= self.min_support and held / cases >= self.min_confidence


def spoken(name: str | None) -> str:
    """A name as a proposal's own name gives it: an IRI by its last part, and no label as "node"."""
    return "node" if name is None else re.sub(r"^\w+://.*[/#](?=.)", "", name)


def with_article(name: str) -> str:
    return f"{'an' if spoken(name)[:1].lower() in 'aeio' else 'a'} {spoken(name)}"
