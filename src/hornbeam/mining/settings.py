"""What to search for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hornbeam.runtime.errors import HornbeamError, did_you_mean, require

if TYPE_CHECKING:
    from hornbeam.graph.graph import Graph

MAX_ATOMS = 5
MOST_USES_OF_A_RELATION = 3


@dataclass(frozen=True)
class MiningSettings:
    """The language and the thresholds of a search. Every threshold is inclusive."""

    max_atoms: int = 3
    constants: bool = False
    min_support: int = 2
    min_head_coverage: float = 0.01
    min_pca: float = 0.1
    min_rc: float = 0.0
    exhaustive: bool = False
    heads: frozenset[str] | None = None
    """The relations to find rules for; `None` for all. With `attributes`, also attributes and `type`."""
    attributes: bool = False
    min_new: int = 0

    def __post_init__(self) -> None:
        require(
            2 <= self.max_atoms <= MAX_ATOMS,
            f"`max_atoms=` counts the head, and must be from 2 to {MAX_ATOMS}.",
        )
        require(self.min_support >= 1, "`min_support=` must be at least 1.")
        require(self.min_new >= 0, "`min_new=` must be at least 0.")
        for name in ("min_head_coverage", "min_pca", "min_rc"):
            require(0 <= getattr(self, name) <= 1, f"`{name}=` must be from 0 to 1.")


def head_names(graph: "Graph", attributes: bool) -> list[str]:
    """The name of each predicate that rules may predict, in the order of their arcs."""
    return graph.vocabulary.relation_names().to_list() if attributes else list(graph.relations)


def chosen_relations(relation: str | Iterable[str] | None, known: Iterable[str]) -> frozenset[str] | None:
    """The relations that a `relation=` argument chooses; `None` for all."""
    if relation is None:
        return None
    chosen, known = frozenset([relation] if isinstance(relation, str) else relation), set(known)
    for name in sorted(chosen - known):
        raise HornbeamError(f'There is no relation "{name}".{did_you_mean(name, sorted(known))}')
    return chosen
