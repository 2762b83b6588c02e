"""The terms of one arc, and their arrangement for the kernels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hornbeam.models.walks.layout import (
    AFTER,
    ANSWER_POOL,
    BACKWARD_POOL,
    CHAIN,
    CHAIN_POOL,
    COUNT_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    MAX_LENGTH,
    SOURCE_POOL,
    TERM_FEATURES,
    WalkPlan,
)
from hornbeam.models.walks.pools import COUNT_SCALE
from hornbeam.runtime.arrays import Floats, Ints, Singles, rows_of

POOLS = slice(CHAIN_POOL, HAS)
_POOL_OF = np.full(CHAIN + 1, -1, np.int32)
_POOL_OF[POOLS] = np.arange(HAS)[POOLS]
_POOL_OF[[CHAIN, LIKE_SOURCE, LIKE_ANSWER]] = CHAIN_POOL, SOURCE_POOL, ANSWER_POOL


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
        """For each term, the first pool that it feeds, which for a pool is itself; or -1."""
        return _POOL_OF[self.kinds]

    def renumbered(self, arcs: Ints) -> Self:
        """The same terms, with each arc `a` renumbered as `arcs[a]`."""
        return replace(self, arcs=np.where(self.arcs >= 0, arcs[self.arcs], -1).astype(np.int32))

    def pooled_parts(self, terms: Any, values: NDArray[Any]) -> Floats:
        """(rows, pools): what each row of evidence adds to each pool's sum."""
        kinds, (first, ahead, behind) = self.kinds[terms], values.astype(np.float64).T
        parts = np.zeros((len(kinds), HAS))
        for pool, kind, part in (
            (CHAIN_POOL, CHAIN, ahead**2),
            (BACKWARD_POOL, CHAIN, behind**2),
            (COUNT_POOL, CHAIN, COUNT_SCALE * first),
            (SOURCE_POOL, LIKE_SOURCE, first),
            (ANSWER_POOL, LIKE_ANSWER, first),
        ):
            parts[:, pool] = self.trust[terms] * part * (kinds == kind)
        return parts[:, POOLS]

    def shares(self, answers: NDArray[Any], terms: Ints, values: Singles) -> Floats:
        """What each row of evidence adds to its answer's score, with each pool shared among its rules."""
        added = (self.weights[terms].astype(np.float64) * values).sum(axis=1)
        kinds = self.kinds[terms]
        if not len(terms) or self.kinds[0] == CHAIN:
            return added  # type: ignore[no-any-return]
        shared: Floats = np.where(self.pools[terms] == kinds, 0, added)
        for pool, parts in enumerate(self.pooled_parts(terms, values).T, POOLS.start):
            pooled, whole = np.bincount(answers, added * (kinds == pool)), np.bincount(answers, parts)
            shared += pooled[answers] * parts / np.maximum(whole[answers], 1e-300)
        return shared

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
