"""Clauses: a pattern, and the facts and effects that each match derives."""

from typing import NamedTuple

from hornbeam.graph.rows import TARGET
from hornbeam.matching.operations import extended
from hornbeam.matching.pattern import DIFFERENT, Link, Pattern, Test
from hornbeam.matching.translate import Translation
from hornbeam.rules.syntax import (
    Contradiction,
    Literal,
    Same,
    terms_of,
)

# Strata that a chase does not run: clauses that only proofs use, and those that write merges out.
ONLY_BACKWARD, WRITING_OUT = -1, -2

Output = tuple[int, int, int]
"""(arc, source, target) for a fact, or (effect, node, other node)."""
Cell = tuple[int, int]
"""(attribute's arc, node)."""


class Effect(NamedTuple):
    """A head creates the attribute `first`, and merges it with `second` unless that is -1."""

    first: int
    second: int
    enforces: int
    """0, or one of the `ENFORCED_AS` bits."""

    def cells(self, node: int, other_node: int) -> list[Cell]:
        return [(self.first, node)] if self.second < 0 else [(self.first, node), (self.second, other_node)]


class Clause(NamedTuple):
    rule: int
    """The rule's position, or `LogicProgram.no_rule`."""
    body: Pattern
    outputs: tuple[Output, ...]
    copied: Link | None = None
    """For a clause that copies a value along a merge, the link that reads the value."""
    stratum: int = 0
    is_mirrored: bool = False
    """Whether its outputs are one edge in both directions, which are only ever added together."""

    @property
    def decisive(self) -> Output | None:
        """The output that, if it holds already, makes a match useless. It is the last to be added."""
        return self.outputs[-1] if len(self.outputs) == 1 or self.is_mirrored else None

    @property
    def computes_values(self) -> bool:
        return any(output[TARGET] in self.body.computed for output in self.outputs)


class Denial(NamedTuple):
    """A head that is a conflict whenever the clause's body matches."""

    clause: Clause
    literal: Literal
    terms: list[int]
    """The terms that identify a conflict: a key's two nodes, or the rule's `shown_variables`."""


def denied_pattern(translation: Translation, literal: Contradiction | Same) -> Pattern:
    """The pattern that matches where a `false` fires or a key is broken."""
    body = translation.body
    if isinstance(literal, Contradiction):
        return body
    return extended(body, Pattern((), (Test(DIFFERENT, *map(translation.term, terms_of(literal))),)))
