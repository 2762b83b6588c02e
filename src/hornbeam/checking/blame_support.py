"""How well the rest of a graph supports some of its facts.

For each relation, attribute and label, a logistic regression learns to tell a sample of its facts from
copies with one end swapped. It sees the paths of one or two steps between a fact's ends, and what else
each end takes part in, but never the fact itself. A row of `facts` is (forward arc, source, target).
"""

from typing import NamedTuple

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.numeric.logistic import Design, fit_logistic
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs, rows_of, run_starts
from hornbeam.runtime.sorted_keys import Ids, groups_of, keys_among, occurrences, pair_keys, spread
from hornbeam.runtime.workers import Workers

_FACTS_SAMPLED, _FEWEST_COPIES = 400, 200
_MOST_NEIGHBOURS = 200
"""Paths are looked for among this many of the neighbours of the end that has fewer."""
_FACTS_AT_ONCE = 5000
_PENALTY = 1.0
_BIAS, _DIRECT, _PATH, _SOURCE_ROLE, _TARGET_ROLE = range(5)


class _Sample(NamedTuple):
    """True facts, and false copies of them."""

    facts: Ints
    is_true: Flags
    is_own: Flags
    """For each fact's two ends: whether it is an end of the true fact, whose part there must be hidden."""


def log_odds(graph: Graph, facts: Ints, seed: int, workers: Workers) -> Floats:
    """For each of these stored facts, the log-odds that it is a true fact and not a damaged copy of one."""
    groups = groups_of(_roles_at_sources(graph, facts))
    samples = [_sample(graph, facts[rows], seed) for rows in groups]
    surroundings = _Surroundings(graph, np.concatenate([facts, *(sample.facts for sample in samples)]))

    def judge(number: int) -> Floats:
        sample, judged = samples[number], facts[groups[number]]
        names, weights = _fit(surroundings.features(sample.facts, sample.is_own), sample.is_true)
        odds = []
        for part in np.split(judged, range(_FACTS_AT_ONCE, len(judged), _FACTS_AT_ONCE)):
            features = surroundings.features(part, np.ones((len(part), 2), np.bool_))
            known, places = occurrences(names, features.columns)
            odds.append(
                Design(features.rows[known], places, features.values[known]).times(weights, len(part))
            )
        return np.concatenate(odds)

    odds = np.empty(len(facts))
    odds[np.concatenate(groups)] = np.concatenate(workers.map(judge, range(len(groups))))
    return odds


def _roles_at_sources(graph: Graph, facts: Ints) -> Longs:
    """A node's role in a fact is the arc, except that each label of nodes is a role of its own."""
    arcs = facts[:, ARC].astype(np.int64)
    return np.where(arcs == graph.type_arc, len(graph.adjacency.spans) + facts[:, TARGET], arcs)


def _sample(graph: Graph, suspects: Ints, seed: int) -> _Sample:
    arc, first_target = int(suspects[0, ARC]), int(suspects[0, TARGET])
    sources, targets = graph.adjacency.pairs(arc)
    is_label = arc == graph.type_arc
    if is_label:
        sources, targets = sources[targets == first_target], targets[targets == first_target]
    stored, random = pair_keys(sources, targets), np.random.default_rng([seed, arc])
    trusted = np.delete(np.arange(len(stored)), np.searchsorted(stored, pair_keys(*suspects.T[1:])))
    pool = trusted if 2 * len(trusted) >= len(stored) else np.arange(len(stored))
    chosen = random.choice(pool, min(len(pool), _FACTS_SAMPLED), replace=False)
    true = rows_of(arc, sources[chosen], targets[chosen])

    # A copy takes its new end from another fact of the relation, or from anywhere.
    count = max(2 * len(true), _FEWEST_COPIES)
    copies, donors = true[np.arange(count) % len(true)], random.integers(len(stored), size=count)
    at_source, from_anywhere = (random.random((2, count)) < 0.5) | is_label
    anywhere = random.integers(len(graph.nodes), size=count)
    copies[at_source, SOURCE] = np.where(from_anywhere, anywhere, sources[donors])[at_source]
    from_anywhere &= arc < graph.type_arc
    copies[~at_source, 2] = np.where(from_anywhere, anywhere, targets[donors])[~at_source]
    is_false = ~keys_among(stored, pair_keys(*copies.T[1:]))
    is_own = np.concatenate([np.ones((len(true), 2), np.bool_), np.c_[~at_source, at_source][is_false]])
    return _Sample(np.concatenate([true, copies[is_false]]), np.arange(len(is_own)) < len(true), is_own)


class _Surroundings:
    """The facts at the ends of some facts. Nodes, labels and values are all numbered as points."""

    def __init__(self, graph: Graph, facts: Ints) -> None:
        self.graph, adjacency = graph, graph.adjacency
        self._first_target = np.zeros(len(adjacency.spans), np.int64)
        """For each arc, the point that its target 0 is."""
        self._first_target[graph.type_arc] = len(graph.nodes)
        self._first_target[graph.type_arc + 2 :: 2] = len(graph.nodes) + len(graph.labels)
        is_end = np.zeros(len(graph.nodes) + len(graph.labels) + len(graph.values), np.bool_)
        is_end[np.concatenate(self._ends(facts))] = True
        parts = []
        for arc in range(len(adjacency.spans)):
            sources, targets = adjacency.pairs(arc)
            kept = is_end[self._first_target[arc ^ 1] :][sources]
            parts.append(rows_of(arc, sources[kept], targets[kept]))
        near = np.concatenate(parts)
        points, neighbours = self._ends(near)
        keys = pair_keys(points, neighbours)
        order = np.argsort(keys, kind="stable")
        self._keys, self._arcs = keys[order], near[order, 0].astype(np.int64)
        roles, self._role_uses = np.unique(
            pair_keys(points, _roles_at_sources(graph, near)), return_counts=True
        )
        self._role_points, self._roles = roles >> 32, roles & 0xFFFFFFFF

    def _ends(self, facts: Ints) -> tuple[Longs, Longs]:
        arcs, sources, targets = facts.T
        return sources + self._first_target[arcs ^ 1], targets + self._first_target[arcs]

    def features(self, facts: Ints, is_own: Flags) -> Design:
        """Of facts that all have one relation, attribute or label."""
        arc, role = int(facts[0, ARC]), int(_roles_at_sources(self.graph, facts[:1])[0])
        sources, targets = self._ends(facts)
        rows, places = occurrences(self._keys, pair_keys(sources, targets))
        is_other = self._arcs[places] != arc
        parts = [
            _counted(_BIAS, np.arange(len(facts)), np.zeros(len(facts), np.int64)),
            _counted(_DIRECT, rows[is_other], self._arcs[places[is_other]]),
            self._paths(sources, targets),
            self._roles_of(_SOURCE_ROLE, sources, role, is_own[:, 0]),
        ]
        if arc != self.graph.type_arc:
            parts.append(self._roles_of(_TARGET_ROLE, targets, arc ^ 1, is_own[:, 1]))
        return Design(*map(np.concatenate, zip(*parts, strict=True)))

    def _paths(self, sources: Longs, targets: Longs) -> Design:
        ends = np.stack([sources, targets])
        begins = np.searchsorted(self._keys, ends << 32)
        degrees = np.searchsorted(self._keys, (ends + 1) << 32) - begins
        start, every = degrees.argmin(axis=0), np.arange(len(sources))
        begins, degrees = begins[start, every], degrees[start, every]
        taken = np.minimum(degrees, _MOST_NEIGHBOURS)
        rows, steps = spread(np.zeros_like(taken), taken)
        firsts = begins[rows] + steps * degrees[rows] // taken[rows]
        middles = self._keys[firsts] & 0xFFFFFFFF
        met, seconds = occurrences(self._keys, pair_keys(ends[1 - start, every][rows], middles))
        rows, middles = rows[met], middles[met]
        arcs = np.stack([self._arcs[firsts[met]], self._arcs[seconds]])
        at_source, at_target = np.where(start[rows], arcs[::-1], arcs)
        # A path through one of its own ends would use the fact itself.
        is_apart = (middles != sources[rows]) & (middles != targets[rows])
        return _counted(_PATH, rows[is_apart], (at_source * len(self._first_target) + at_target)[is_apart])

    def _roles_of(self, kind: int, points: Longs, own_role: int, is_own: Flags) -> Design:
        rows, places = occurrences(self._role_points, points)
        roles = self._roles[places]
        uses = self._role_uses[places] - ((roles == own_role) & is_own[rows])
        # A wrong label has often replaced the right one, so a lack of other labels says nothing for it.
        kept = (uses > 0) & (np.minimum(roles, own_role) < len(self._first_target))
        rows, roles, uses = rows[kept], roles[kept], uses[kept]
        return Design(rows, roles << 3 | kind, np.where(roles == own_role, np.log1p(uses), 0.5))


def _counted(kind: int, rows: Ids, names: Ids) -> Design:
    order = np.lexsort((names, rows))
    rows, names = rows[order].astype(np.int64), names[order].astype(np.int64)
    starts = np.flatnonzero(run_starts(rows) | run_starts(names))
    return Design(rows[starts], names[starts] << 3 | kind, np.log2(1 + np.diff(starts, append=len(rows))))


def _fit(features: Design, is_true: Flags) -> tuple[Ids, Floats]:
    """The sorted names of the features, and their weights. Both classes count equally."""
    names, columns = np.unique(features.columns, return_inverse=True)
    if is_true.all():  # Every pair is a fact, so there is nothing to tell apart.
        return names, np.zeros(len(names))
    importance = np.where(is_true, 1, is_true.sum() / (~is_true).sum())
    return names, fit_logistic(
        features._replace(columns=columns), is_true, np.full(len(names), _PENALTY), importance
    )
