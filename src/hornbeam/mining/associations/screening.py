"""A beam search, on a sample of a stem's matches, for the one or two conditions that help it most."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hornbeam.graph.rows import TARGET
from hornbeam.mining.associations.conditions import Condition, Conditions, about
from hornbeam.mining.associations.gains import Bar, surprise, wilson_bound
from hornbeam.mining.associations.ladders import RIGHT, reaching, rung_counts
from hornbeam.mining.associations.samples import MatchSample
from hornbeam.mining.associations.stems import HeadGoal, Stem
from hornbeam.rules.syntax import Attribute, Comparison, Edge, Label, Literal, Variable
from hornbeam.runtime.arrays import Flags, Longs, offsets_of, run_starts

_BEAM = 8


class Draft(NamedTuple):
    """A rule that did well on a sample."""

    stem: Stem
    goal: HeadGoal
    conditions: tuple[Condition, ...]
    merit: float
    """A lower bound on its confidence."""


class _Choice(NamedTuple):
    rung: int
    right: int
    judged: int
    is_large: bool


class Screen:
    """Rungs are numbered through: those of each variable, and then those of each two."""

    def __init__(
        self, conditions: Conditions, stem: Stem, sample: MatchSample, least: float, bar: Bar
    ) -> None:
        self.graph, self.stem, self.sample, self.bar = conditions.graph, stem, sample, bar
        self.least = max(least * sample.share, 1)
        self.scopes: list[tuple[Variable, ...]] = [(variable,) for variable in sample.columns]
        self.indexes, self.items = [conditions.on_nodes] * len(self.scopes), list(sample.columns.values())
        for first, second in combinations(sample.columns, 2) if conditions.pairs else ():
            index, items = conditions.between(sample.columns[first], sample.columns[second])
            self.scopes.append((first, second))
            self.indexes.append(index)
            self.items.append(items)
        self.starts = offsets_of(np.array([len(index.conditions) for index in self.indexes]))
        self.feet = np.concatenate(
            [i.ladders.feet + at for i, at in zip(self.indexes, self.starts, strict=False)]
        )

    def drafts(self, goal: HeadGoal) -> Iterator[Draft]:
        facts = self.sample.facts.copy()
        if goal.constant is not None:
            facts[:, TARGET] = goal.constant
        is_known = self.graph.has(facts)
        if is_known.sum() < self.least:
            return
        is_right, everything = is_known[self.sample.predictions], np.arange(len(self.sample.predictions))

        def draft(right: int, judged: int, *rungs: int) -> Iterator[Draft]:
            if self.bar.is_cleared(right, judged, goal.chance):
                conditions = tuple(filter(None, map(self._condition, sorted(rungs))))
                yield Draft(self.stem, goal, conditions, wilson_bound(right, judged))

        # The plain search finds rules of edges alone, and a constant with no body is only a guess.
        is_plain = all(isinstance(literal, Edge) for literal in (goal.head, *self.stem.body))
        if not is_plain and (self.stem.body or goal.constant is None):
            yield from draft(int(is_known.sum()), len(facts))
        for first in self._best(goal, is_right, everything, _BEAM):
            if first.is_large:
                yield from draft(first.right, first.judged, first.rung)
            for second in self._best(goal, is_right, self._matches(first.rung), 1):
                if not second.is_large:
                    continue
                # The first is chosen again beside the second: a threshold may move, or be needless.
                for moved in self._best(goal, is_right, self._matches(second.rung), 1, self.feet[first.rung]):
                    if moved.is_large:
                        yield from draft(moved.right, moved.judged, moved.rung, second.rung)

    def _best(
        self, goal: HeadGoal, is_right: Flags, matches: Longs, most: int, foot: int | None = None
    ) -> list[_Choice]:
        """The conditions that most surely raise the confidence among these matches, one to a ladder."""
        predictions, is_right = self.sample.predictions[matches], is_right[matches]
        confidence = is_right[run_starts(predictions)].mean()
        if confidence == 1:
            return []
        parts = zip(self.indexes, self.items, strict=True)
        counts = np.concatenate(
            [rung_counts(i.ladders, items[matches], predictions, is_right) for i, items in parts]
        )
        rungs = np.flatnonzero(counts[:, RIGHT] >= self.least)
        tests = len(rungs)
        if foot is not None:
            rungs = rungs[self.feet[rungs] == foot]
        feet = self.feet[rungs]
        right, judged = counts[rungs, RIGHT], counts[rungs].sum(axis=1)
        # A comparison must do better than merely having the attribute.
        at_foot = np.where(feet == rungs, 0, counts[feet, RIGHT] / counts[feet].sum(axis=1))
        baselines = np.maximum(at_foot, confidence)
        surprises = surprise(right, judged, baselines)
        good = np.flatnonzero(self.bar.is_significant(surprises, tests))
        # Of thresholds that tie, the tightest claims no more than the data show.
        good = good[np.lexsort((-rungs[good], feet[good], -surprises[good].round(6)))]
        chosen: list[_Choice] = []
        for at in good[np.sort(np.unique(feet[good], return_index=True)[1])]:
            condition = self._condition(rungs[at])
            if condition and not _reads_head(condition, goal.head):
                is_large = self.bar.is_large(right[at] / judged[at], baselines[at])
                chosen.append(_Choice(int(rungs[at]), int(right[at]), int(judged[at]), is_large))
                if len(chosen) == most:
                    break
        return chosen

    def _locate(self, rung: int) -> tuple[int, int]:
        part = int(np.searchsorted(self.starts, rung, "right")) - 1
        return part, int(rung - self.starts[part])

    def _condition(self, rung: int) -> Condition | None:
        part, own = self._locate(rung)
        condition = self.indexes[part].conditions[own]
        return condition and about(self.scopes[part], condition)

    def _matches(self, rung: int) -> Longs:
        part, own = self._locate(rung)
        return np.flatnonzero(reaching(self.indexes[part].ladders, self.items[part], own))


def _reads_head(condition: Condition, head: Literal) -> bool:
    """Whether a condition would make a rule circular."""
    if isinstance(condition, Label) or not isinstance(head, Comparison):
        return condition == head
    return any(
        isinstance(side, Attribute) and side in (head.left, head.right)
        for side in (condition.left, condition.right)
    )
