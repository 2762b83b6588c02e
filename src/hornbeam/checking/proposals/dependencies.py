"""Constraints between two attributes of a node: one determines the other, or comes before it."""

from collections.abc import Iterator

import numpy as np

from hornbeam.checking.proposals.attributes import Holdings
from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, spoken
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.graph.ordering import INSTANT, PLACE
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.graph.values import NUMBER, UNKNOWN
from hornbeam.rules.syntax import Attribute, Comparison, Contradiction, Literal
from hornbeam.runtime.arrays import Ints, Longs, run_starts
from hornbeam.runtime.sorted_keys import counts_in, groups_of, occurrences, pair_keys

_SAMPLED_NODES, _SAMPLED_PER_VALUE = 3000, 30
_SAMPLE_SLACK = 0.05
_BEYOND_CHANCE = 5
"""Unrelated nodes must break a constraint this many times as often as the graph does."""
_LEAST_BY_CHANCE = 0.1
_A_SECOND_VALUE = 5


class Dependencies:
    """A sample picks the few second attributes that are worth counting."""

    def __init__(self, graph: Graph, thresholds: Thresholds) -> None:
        self.graph, self.thresholds = graph, thresholds
        facts = graph.rows(map(graph.attribute_arc, range(len(graph.attributes))))
        self._by_node = facts[np.argsort(facts[:, SOURCE], kind="stable")]
        self._owners = np.ascontiguousarray(self._by_node[:, SOURCE])
        kinds = graph.values.decode(np.arange(len(graph.values)))["kind"]
        ordering = graph.values.ordering()
        self._is_dated = ordering[:, INSTANT] >= 0
        self._places = np.select(
            [self._is_dated, kinds == NUMBER], [ordering[:, INSTANT], ordering[:, PLACE]], -1
        )
        self._is_known = (kinds != UNKNOWN).to_numpy()

    def _beside(self, held: Holdings, sample: Longs) -> Iterator[tuple[str, Ints, Ints]]:
        """For each other attribute, its name, and pairs of values that the sampled nodes have for the two."""
        rows, places = occurrences(self._owners, held.nodes[sample])
        ours, facts = held.values[sample[rows]], self._by_node[places]
        for group in groups_of(facts[:, ARC]):
            name = self.graph.vocabulary.predicate(facts[group[0], ARC]).name
            if name != held.name and len(group) >= min(self.thresholds.min_support, len(sample) / 100):
                yield name, ours[group], facts[group, TARGET]

    def _pairs(self, held: Holdings, other: str) -> tuple[Ints, Ints, Ints]:
        """Each (node, its value, its value of the other attribute)."""
        rows, theirs = targets_of(
            self.graph, self.graph.attribute_arc(self.graph.attributes.find(other)), held.nodes
        )
        return held.nodes[rows], held.values[rows], theirs

    def determined(self, held: Holdings) -> Iterator[Proposal]:
        """Functional dependencies. A case is each further node with a value, as the first cannot differ."""
        if not run_starts(held.nodes).all():
            return
        order = np.argsort(held.values, kind="stable")
        values = held.values[order]
        within = np.arange(len(values)) - np.searchsorted(values, values)
        is_shared = (counts_in(values, values) > 1) & self._is_known[values]
        if 4 * is_shared.sum() < len(values):  # A few shared values are coincidences, or a key's exceptions.
            return
        sample = order[is_shared & (within < _SAMPLED_PER_VALUE)][:_SAMPLED_NODES]
        for other, ours, theirs in self._beside(held, sample):
            cases, exceptions = _disagreement(ours, theirs)
            if exceptions > cases * (1 - self.thresholds.min_confidence + _SAMPLE_SLACK):
                continue
            nodes, ours, theirs = self._pairs(held, other)
            cases, exceptions = _disagreement(ours, theirs)
            by_chance = _disagreement(ours, np.random.default_rng(0).permutation(theirs))[1]
            if (
                run_starts(nodes).all()
                and _is_telling(cases, exceptions, by_chance)
                and not _has_second_values(ours, theirs)
            ):
                first, second = (
                    Comparison(Attribute(X, k), "=", Attribute(Y, k)) for k in (held.name, other)
                )
                title = (
                    f"the {spoken(held.name)} of every {held.population.noun} determines its {spoken(other)}"
                )
                body: tuple[Literal, ...] = (
                    *held.population.scoping(X, Y),
                    first,
                    second.left,
                    Attribute(Y, other),
                )
                yield Proposal(title, second, body, "repeat", cases, exceptions)

    def ordered(self, held: Holdings) -> Iterator[Proposal]:
        """Numbers or dates of which one is never after the other, though their ranges overlap."""
        if not self._are_on_one_scale(held.values):
            return
        sample = np.random.default_rng(0).permutation(len(held.nodes))[:_SAMPLED_NODES]
        for other, ours, theirs in self._beside(held, sample):
            slack = 1 - self.thresholds.min_confidence + _SAMPLE_SLACK
            if (
                not self._are_on_one_scale(np.append(ours, theirs))
                or (self._places[ours] > self._places[theirs]).mean() > slack
            ):
                continue
            nodes, ours, theirs = self._pairs(held, other)
            earlier, later = self._places[ours], self._places[theirs]
            by_chance = int((earlier > np.random.default_rng(0).permutation(later)).sum())
            cases, exceptions = held._replace(nodes=nodes).tally(earlier > later)
            is_a_copy = (
                2 * (earlier < later).sum() < len(nodes)
                and (earlier > later).sum() >= (earlier < later).sum()
            )
            if (
                self._are_on_one_scale(np.append(ours, theirs))
                and _is_telling(cases, exceptions, by_chance)
                and not is_a_copy
            ):
                word = "after" if self._is_dated[ours[0]] else "above"
                title = f"no {held.population.noun} has its {spoken(held.name)} {word} its {spoken(other)}"
                body: tuple[Literal, ...] = (
                    *held.population.scoping(X),
                    Comparison(Attribute(X, held.name), ">", Attribute(X, other)),
                )
                yield Proposal(title, Contradiction(), body, "node", cases, exceptions)

    def _are_on_one_scale(self, values: Ints) -> bool:
        return bool(
            (self._places[values] >= 0).all() and (self._is_dated[values] == self._is_dated[values[0]]).all()
        )


def _disagreement(ours: Ints, theirs: Ints) -> tuple[int, int]:
    """How many rows repeat a first value, and how many differ from the commonest second value for theirs."""
    pairs, uses = np.unique(pair_keys(ours, theirs), return_counts=True)
    starts = np.flatnonzero(run_starts(pairs >> 32))
    return len(ours) - len(starts), len(ours) - int(np.maximum.reduceat(uses, starts).sum())


def _has_second_values(ours: Ints, theirs: Ints) -> bool:
    """Whether most exceptions agree with several others, as the orders of two firms at one postcode do."""
    pairs, uses = np.unique(pair_keys(ours, theirs), return_counts=True)
    order = np.lexsort((-uses, pairs >> 32))
    minorities = uses[order][~run_starts(pairs[order] >> 32)]
    return bool(2 * minorities[minorities >= _A_SECOND_VALUE].sum() > minorities.sum())


def _is_telling(cases: int, exceptions: int, by_chance: int) -> bool:
    return by_chance >= max(_BEYOND_CHANCE * exceptions, _LEAST_BY_CHANCE * cases, 1)
