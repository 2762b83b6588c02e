"""The terms of one arc, and their arrangement for the kernels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hornbeam.models.walks.layout import (
    AFTER,
    CHAIN,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    MAX_BRANCHING,
    MAX_LENGTH,
    TERM_FEATURES,
    Factors,
    WalkPlan,
)
from hornbeam.models.walks.memory import new_factors
from hornbeam.models.walks.pools import FEEDS, score_lanes, set_factors, spread_values
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs, Singles, rows_of


@dataclass(frozen=True)
class Terms:
    """A table with a row for each term, ordered by kind."""

    kinds: Ints
    arcs: Ints
    """(terms, MAX_LENGTH): a chain's steps or another term's one arc, padded with -1."""
    trust: Singles
    weights: Singles
    """(terms, TERM_FEATURES)."""
    strength: Singles
    """What a rule adds by itself to a typical answer that it gives. This is its listed weight."""

    @classmethod
    def of(cls, kinds: NDArray[Any] | int, arcs: NDArray[Any], trust: NDArray[Any] | float = 1.0) -> Self:
        """Terms with no weight yet. `arcs` has a row for each."""
        padded = np.full((len(arcs), MAX_LENGTH), -1, np.int32)
        padded[:, : arcs.shape[1]] = arcs
        return cls(
            np.full(len(arcs), kinds, np.int32),
            padded,
            np.full(len(arcs), trust, np.float32),
            np.zeros((len(arcs), TERM_FEATURES), np.float32),
            np.zeros(len(arcs), np.float32),
        )

    @classmethod
    def join(cls, *parts: Self) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(np.ascontiguousarray(column[rows]) for column in vars(self).values()))

    @property
    def lengths(self) -> NDArray[Any]:
        return np.count_nonzero(self.arcs >= 0, axis=1)  # type: ignore[no-any-return]

    @property
    def families(self) -> Longs:
        """The terms that stand for rules with constants."""
        return np.flatnonzero((self.kinds == LIKE_SOURCE) | (self.kinds == LIKE_ANSWER))

    @property
    def counts_only(self) -> bool:
        """Whether these are an LNN's terms, which are all chains."""
        return not len(self) or self.kinds[0] == CHAIN

    @property
    def factors(self) -> Factors:
        factors = new_factors(len(self))
        if self.counts_only:
            factors.terms[:, :TERM_FEATURES] = self.weights
        else:
            set_factors(factors, self.weights, self.trust, FEEDS[self.kinds])
        return factors

    def renumbered(self, arcs: Ints) -> Self:
        """The same terms, with each arc `a` renumbered as `arcs[a]`."""
        return replace(self, arcs=np.where(self.arcs >= 0, arcs[self.arcs], -1).astype(np.int32))

    def shares(self, answers: NDArray[Any], terms: NDArray[Any], values: Singles) -> Floats:
        """What each row of evidence adds to its answer's score, with each pool shared among its rules."""
        factors = self.factors
        spread_values(values, parts := factors.terms[terms])
        wholes = np.column_stack([np.bincount(answers, part) for part in parts.T])
        score_lanes(factors.pools, scores := wholes.astype(np.float32))
        rates = scores / np.maximum(wholes, 1e-300)
        rates[:, :TERM_FEATURES] = 1
        return (parts * rates[answers]).sum(axis=1)  # type: ignore[no-any-return]

    def plan(self, arc: int, followed: Flags | bool = True) -> WalkPlan:
        """Rules that are not `followed` keep their numbers, and are left out."""
        kinds, first = self.kinds, self.arcs[:, 0]
        analogies = self.families[np.broadcast_to(followed, len(self))[self.families]]
        priors, chains = np.flatnonzero(kinds == HAS), np.flatnonzero((kinds == CHAIN) & followed)
        return WalkPlan(
            int(arc),
            bool(self.counts_only),
            MAX_BRANCHING,
            _trie(self.arcs[chains], chains),
            rows_of(analogies, first[analogies], kinds[analogies]),
            rows_of(priors, first[priors]),
            self.factors,
        )


def _trie(paths: Ints, terms: NDArray[Any]) -> Ints:
    order = np.lexsort(paths.T[::-1])
    paths, terms = paths[order], terms[order]
    # In sorted order, a path adds a prefix for each step from where it leaves the path before it.
    new = np.ones(paths.shape, np.bool_)
    new[1:] = np.logical_or.accumulate(paths[1:] != paths[:-1], axis=1)
    lengths = np.count_nonzero(paths >= 0, axis=1)
    path, step = np.nonzero(new & (paths >= 0))
    trie = rows_of(np.where(step + 1 == lengths[path], terms[path], -1), paths[path, step], step + 1, 0)
    for depth in range(lengths.max(initial=0)):
        rows, stops = np.flatnonzero(step == depth), np.append(np.flatnonzero(step <= depth), len(trie))
        trie[rows, AFTER] = stops[np.searchsorted(stops, rows, side="right")]
    return trie
