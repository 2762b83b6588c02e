"""A constraint with its exceptions, and the thresholds that it must pass."""

from typing import NamedTuple

from hornbeam.rules.syntax import Literal, Rule, Variable

X, Y, Z = map(Variable, "xyz")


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
