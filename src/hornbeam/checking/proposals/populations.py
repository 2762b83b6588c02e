"""The labels under which a constraint is tried."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.checking.proposals.proposal import Proposal, Thresholds, spoken
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.rules.syntax import Label, Variable
from hornbeam.runtime.arrays import Ints, Longs
from hornbeam.runtime.sorted_keys import counts_in, groups_of


class Population(NamedTuple):
    """Those of some nodes that have a label, or all of them."""

    label: str | None
    rows: Longs
    """Their positions among the nodes."""
    members: int
    """How many nodes of the graph have the label."""

    @property
    def noun(self) -> str:
        return spoken(self.label)

    def scoping(self, *variables: Variable) -> tuple[Label, ...]:
        return tuple(Label(self.label, variable) for variable in variables if self.label is not None)


def populations_of(graph: Graph, nodes: Ints, least: int) -> list[Population]:
    """Each label that `least` of the nodes have, the commonest first, and of equals the narrowest.

    The nodes are taken as a whole only if that mixes no labels.
    """
    owners, labels = targets_of(graph, graph.type_arc, nodes)
    groups, by_label = groups_of(labels), graph.adjacency.pairs(graph.type_arc + 1)[0]
    members = counts_in(by_label, labels[[group[0] for group in groups]]).tolist()
    found = [
        Population(graph.labels[labels[group[0]]], owners[group], count)
        for group, count in zip(groups, members, strict=True)
        if len(group) >= least
    ]
    if len(groups) <= 1 and len(nodes) >= max(len(owners) + 1, least):
        found.append(Population(None, np.arange(len(nodes)), len(nodes)))
    return sorted(found, key=lambda population: (-len(population.rows), population.members))


def widest(
    populations: Sequence[Population],
    thresholds: Thresholds,
    propose: Callable[[Population], Iterable[Proposal]],
) -> Iterator[Proposal]:
    """The proposals that are admitted, but none for a population that wider ones have covered."""
    is_covered = np.zeros(max((int(k.rows.max()) + 1 for k in populations), default=0), np.bool_)
    for population in populations:
        if not is_covered[population.rows].all():
            for proposal in propose(population):
                if thresholds.admit(proposal.cases, proposal.exceptions):
                    is_covered[population.rows] = True
                    yield proposal
