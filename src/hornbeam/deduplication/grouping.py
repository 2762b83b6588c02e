"""From pairs to groups. Each round joins groups to their best partners, and then compares them as wholes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.deduplication.blocking import Blocks, distinct_pairs, unordered
from hornbeam.deduplication.fields import Field, compare
from hornbeam.deduplication.fitting import fit_model
from hornbeam.deduplication.samples import draw_samples
from hornbeam.io.findings.columns import GROUPED
from hornbeam.numeric.logistic import sigmoid
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs
from hornbeam.runtime.components import lowest_joined
from hornbeam.runtime.workers import Workers

_THRESHOLDS = (0.99, 0.99, 0.9, 0.9, *[GROUPED] * 8)
"""Sure links come first, so that doubtful ones are judged with all that is known of their groups."""
_KEPT_ODDS, _CERTAIN_ODDS, _PAIRS_AT_ONCE = -7.0, 9.0, 1 << 20


class Known(NamedTuple):
    groups: Ints
    """For each node, the lowest that it is known to be the same as."""
    apart: Ints
    """(2, pairs) of nodes that are known to differ."""
    kinds: Ints
    """Nodes of different kinds differ too."""


class Grouping(NamedTuple):
    """A group is numbered by its lowest node."""

    rounds: list[tuple[Ints, Floats]]
    """At first and after each round: each node's group, and the least chance of its links so far."""
    doubtful: Ints
    """(2, pairs) of groups that were left apart."""
    chances: Floats
    """That each of those pairs is one."""

    @property
    def groups(self) -> Ints:
        return self.rounds[-1][0]

    def scores(self, pairs: Ints) -> Floats:
        """For pairs within groups, the chance of the weakest link that it took to join them."""
        scores = np.zeros(pairs.shape[1])
        for groups, sureness in reversed(self.rounds):
            is_joined = groups[pairs[0]] == groups[pairs[1]]
            scores[is_joined] = sureness[pairs[:, is_joined]].min(axis=0)
        return scores


def find_groups(fields: Sequence[Field], known: Known, workers: Workers) -> Grouping:
    count, groups = len(known.groups), known.groups
    nodes, rounds = np.arange(count, dtype=np.int32), [(groups, np.ones(count))]
    pairs = (
        (blocks := Blocks(fields)).partners(nodes, nodes, workers) if fields else np.empty((2, 0), np.int32)
    )
    if not pairs.size:
        return Grouping(rounds, pairs, np.empty(0))
    model = fit_model(fields, draw_samples(fields, pairs, workers))

    def weighed(pairs: Ints) -> Floats:
        whole = groups if (groups != nodes).any() else None
        parts = (
            pairs[:, start : start + _PAIRS_AT_ONCE] for start in range(0, pairs.shape[1], _PAIRS_AT_ONCE)
        )
        return np.concatenate(
            [np.empty(0), *(model.judged(compare(fields, part, workers, whole)) for part in parts)]
        )

    pairs = distinct_pairs(unordered(*groups[pairs]))
    odds = weighed(pairs)
    for threshold in _THRESHOLDS:
        is_kept = (odds > _KEPT_ODDS) & _are_open(pairs, groups, known)
        pairs, odds = pairs[:, is_kept], odds[is_kept]
        shifted = odds + (_by_sizes(groups, pairs, odds, model.prior) if threshold < _THRESHOLDS[0] else 0)
        links = _best_links(
            pairs, shifted, sigmoid(shifted) >= threshold, np.bincount(groups, minlength=count)
        )
        if not len(links):
            continue
        joined, links = _joined(pairs, links, groups[known.apart], count)
        strength = np.ones(count)
        for end in pairs[:, links]:
            strength[end] = 0
        for end in pairs[:, links]:
            np.maximum.at(strength, end, sigmoid(shifted[links]))
        rounds.append((joined[groups], np.minimum(rounds[-1][1], strength[groups])))
        groups, pairs, is_changed = rounds[-1][0], joined[pairs], np.bincount(joined, minlength=count) > 1
        is_stale = is_changed[pairs].any(axis=0)
        more = blocks.partners(np.flatnonzero(is_changed), groups, workers)
        again = distinct_pairs(unordered(*np.hstack([pairs[:, is_stale], more])))
        pairs, odds = (
            np.hstack([pairs[:, ~is_stale], again]),
            np.concatenate([odds[~is_stale], weighed(again)]),
        )
    is_kept = _are_open(pairs, groups, known)
    pairs, odds = pairs[:, is_kept], odds[is_kept]
    return Grouping(
        rounds, pairs, sigmoid(odds + _by_sizes(groups, pairs, odds, model.prior)).clip(max=GROUPED - 0.01)
    )


def _by_sizes(groups: Ints, pairs: Ints, odds: Floats, prior: float) -> Floats:
    """What the sizes of two groups add to their log-odds, by how common a group of their joint size is.

    Where two sources were put together, nearly all groups are pairs, and two pairs are seldom one.
    """
    sizes = np.bincount(groups, minlength=len(groups))[pairs]
    likely = lowest_joined(len(groups), *pairs[:, odds > 0])[groups]
    counts = np.bincount(np.bincount(likely), minlength=2 * sizes.max(initial=1) + 1)
    smaller, whole = sizes.min(axis=0), sizes.sum(axis=0)
    ways = np.where(smaller == 1, whole, whole * (whole - 1) / 2)
    expected = np.exp(prior) * (counts[sizes] + 1.0).prod(axis=0) / ways
    # A rise takes more groups to show than a fall, since the pair itself may be among them.
    assumed = np.where(counts[whole] > expected, 20, 2)
    shift: Floats = np.log((counts[whole] + assumed) / (expected + assumed))
    return shift.clip(-4, np.where(smaller == 1, 1.5, 0))


def _are_open(pairs: Ints, groups: Ints, known: Known) -> Flags:
    is_apart = np.isin(unordered(*pairs), unordered(*groups[known.apart]))
    return ~is_apart & (known.kinds[pairs[0]] == known.kinds[pairs[1]])  # type: ignore[no-any-return]


def _best_links(pairs: Ints, odds: Floats, is_sure: Flags, sizes: Longs) -> Longs:
    """The positions of the sure pairs that are the best of one of their groups, best first.

    A node may be like two that are unlike each other, so a small group takes one doubtful partner at a time.
    """
    order = np.flatnonzero(is_sure)
    order = order[np.argsort(-odds[order], kind="stable")]
    _, places = np.unique(pairs[:, order].T, return_index=True)
    places, choosers = np.unique(places // 2, return_counts=True)
    links = order[places]
    return links[(choosers == 2) | (odds[links] > _CERTAIN_ODDS) | (sizes[pairs[:, links]].max(axis=0) > 2)]  # type: ignore[no-any-return]


def _joined(pairs: Ints, links: Longs, apart: Ints, count: int) -> tuple[Ints, Longs]:
    """Each group's new group, and the links used. The weakest go until no two that differ are joined."""
    while True:
        joined = lowest_joined(count, *pairs[:, links])
        clashes = joined[apart[0]][(joined[apart[0]] == joined[apart[1]]) & (apart[0] != apart[1])]
        if not len(clashes):
            return joined, links
        groups, from_last = np.unique(joined[pairs[0, links[::-1]]], return_index=True)
        links = np.delete(links, len(links) - 1 - from_last[np.isin(groups, clashes)])
