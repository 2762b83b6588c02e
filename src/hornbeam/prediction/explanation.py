"""A score, split into the rules, priors and embedding that earned it."""

from dataclasses import asdict, dataclass
from math import fsum
from typing import Any, Literal

from hornbeam.runtime.messages import counted

DETAILED = 10
"""How many of the largest contributions are shown, and come with paths."""


@dataclass(frozen=True)
class Contribution:
    kind: Literal["rule", "prior", "embedding"]
    name: str
    """A rule in the rule language, or else a description."""
    value: float
    paths: tuple[str, ...] = ()
    """The best few matches of the rule's body, with real names."""


@dataclass(frozen=True)
class Explanation:
    """Why a model gives a fact its score. Printing it gives a tree."""

    fact: str
    question: str
    """The question to which the fact is an answer. Scores compare the answers of one question."""
    known: bool
    """Whether the graph has the fact. If so, it was hidden while it was scored."""
    contributions: tuple[Contribution, ...]
    """Largest in size first."""

    @property
    def score(self) -> float:
        return fsum(part.value for part in self.contributions)

    def to_dict(self) -> dict[str, Any]:
        parts = [asdict(part) | {"paths": list(part.paths)} for part in self.contributions]
        return vars(self) | {"score": self.score, "contributions": parts}

    def __str__(self) -> str:
        note = " It is in the graph, and was hidden while it was scored." if self.known else ""
        lines = [f"{self.fact} scores {self.score:.4g} as an answer to {self.question}.{note}"]
        for part in self.contributions[:DETAILED]:
            lines.append(
                f"  {part.value:+9.3g}  {'' if part.kind == 'rule' else part.kind + ': '}{part.name}"
            )
            lines += [f"{'':15}{path}" for path in part.paths]
        if rest := self.contributions[DETAILED:]:
            total = fsum(part.value for part in rest)
            lines.append(f"  {total:+9.3g}  {counted(len(rest), 'smaller contribution')}")
        return "\n".join(lines if self.contributions else [*lines, "  No rule applies."])
