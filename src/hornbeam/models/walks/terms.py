"""The terms of one arc, and their arrangement for the kernels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hornbeam.models.walks.layout import (
    AFTER,
    ANSWER_POOL,
    CHAIN,
    CHAIN_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    MAX_LENGTH,
    SOURCE_POOL,
    TERM_FEATURES,
    WalkPlan,
)
from hornbeam.runtime.arrays import Floats, Ints, Singles, rows_of

_POOL_OF = np.full(CHAIN + 1, -1, np.int32)
_POOL_OF[[CHAIN_POOL, SOURCE_POOL, ANSWER_POOL]] = _POOL_OF[[CHAIN, LIKE_SOURCE, LIKE_ANSWER]] = (
    CHAIN_POOL,
    SOURCE_POOL,
    ANSWER_POOL,
)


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
    def pools(self) -> Ints:
        """For each term, the pool that it feeds, which for a pool is itself; or -1."""
        return _POOL_OF[self.kinds]

    def renumbered(self, arcs: Ints) -> Self:
        """The same terms, with each arc `a` renumbered as `arcs[a]`."""
        return replace(self, arcs=np.where(self.arcs >= 0, arcs[self.arcs], -1).astype(np.int32))

    def pooled_parts(self, terms: Any, values: NDArray[Any]) -> Floats:
        """What each row of evidence adds to its pool's sum, if it has a pool."""
        chance = values[:, 1].astype(np.float64) ** 2
        parts: Floats = self.trust[terms] * np.where(self.kinds[terms] == CHAIN, chance, values[:, 0])
        return parts

    def shares(self, answers: NDArray[Any], terms: Ints, values: Singles) -> Floats:
        """What each row of evidence adds to its answer's score, with each pool shared among its rules."""
        added = (self.weights[terms].astype(np.float64) * values).sum(axis=1)
        kinds = self.kinds[terms]
        if not len(terms) or self.kinds[0] == CHAIN:
            return added  # type: ignore[no-any-return]
        parts = self.pooled_parts(terms, values)
        pools = self.pools[terms]
        is_pool, is_member = pools == kinds, kinds >= LIKE_SOURCE
        groups = np.unique(answers * HAS + np.maximum(pools, 0), return_inverse=True)[1]
        pooled, whole = np.bincount(groups, added * is_pool), np.bincount(groups, parts * is_member)
        shared = added + is_member * pooled[groups] * parts / np.maximum(whole[groups], 1e-300)
        return np.where(is_pool, 0, shared)

    def plan(self, arc: int) -> WalkPlan:
        kinds, first = self.kinds, self.arcs[:, 0]
        analogies = np.flatnonzero((kinds == LIKE_SOURCE) | (kinds == LIKE_ANSWER))
        priors, chains = np.flatnonzero(kinds == HAS), np.flatnonzero(kinds == CHAIN)
        return WalkPlan(
            int(arc),
            len(chains) == len(self),
            _trie(self.arcs[chains], chains),
            rows_of(analogies, first[analogies], kinds[analogies]),
            rows_of(priors, first[priors]),
            self.pools,
            self.trust,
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
