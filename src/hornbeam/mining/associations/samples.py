"""A bounded sample of a stem's matches, grouped by the fact that they predict."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hornbeam.matching.search import query, search
from hornbeam.matching.translate import Translation
from hornbeam.measures.counter import Counter
from hornbeam.measures.families import head_and_body
from hornbeam.mining.associations.stems import Stem
from hornbeam.rules.syntax import Rule, Variable
from hornbeam.runtime.arrays import Ints, rows_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys

MOST_MATCHES = 1 << 15


class MatchSample(NamedTuple):
    columns: dict[Variable, Ints]
    """The node of each variable in each match."""
    predictions: Ints
    """The row of `facts` that each match predicts, in rising order."""
    facts: Ints
    """Rows (arc, source, target). If the heads have constants, the target is that of the first."""
    share: float
    """The share of the judged nodes that the sample covers."""


class MatchSampler:
    """Takes judged nodes in a fixed random order, each with all its matches, until there are enough."""

    def __init__(self, counter: Counter) -> None:
        self.counter, self.base = counter, counter.base
        self._seeds = cache(self._shuffled)

    def _shuffled(self, arc: int | None) -> Ints:
        graph = self.base.graph
        nodes = np.arange(len(graph.nodes)) if arc is None else graph.adjacency.distinct_sources(arc)
        return rows_of(0, np.arange(len(nodes)), np.random.default_rng(0).permutation(nodes))

    def sample(self, stem: Stem) -> MatchSample:
        translation = Translation(self.base, Rule((stem.goals[0].head,), stem.body))
        (head, body), number = head_and_body(translation), translation.fresh()
        backwards = int(not self.counter.counts_by_subject(np.array([stem.arc], np.int32))[0])
        seeds = self._seeds(None if stem.is_closed_world else stem.arc ^ backwards)
        output = [number, *head.ends, *translation.variables.values()]
        batches, size, share = [], 0, 1.0
        for batch in search(self.base, query(self.base, body, [number, head.ends[backwards]], output), seeds):
            batches.append(batch.copy())
            if (size := size + len(batch)) > MOST_MATCHES:
                break
        rows = np.concatenate(batches)[: MOST_MATCHES + 1]
        if size > MOST_MATCHES:
            whole = max(int(rows[-1, 0]), int(rows[0, 0]) + 1)  # A node cut short stays only if it is alone.
            rows, share = rows[rows[:, 0] < whole], whole / len(seeds)
        # Where two variables coincide, a body can hold its own head, or a comparison stand for `?x != ?y`.
        keep = np.ones(len(rows), np.bool_)
        for first, second in combinations(rows.T[3:], 2):
            keep &= first != second
        keys = pair_keys(rows[:, 1], rows[:, 2])
        order = np.flatnonzero(keep)[np.argsort(keys[keep])]
        _, sources, targets, *nodes = np.ascontiguousarray(rows.take(order, axis=0).T)
        starts = run_starts(keys[order])
        return MatchSample(
            dict(zip(translation.variables, nodes, strict=True)),
            np.cumsum(starts, dtype=np.int32) - 1,
            rows_of(stem.arc, sources[starts], targets[starts]),
            share,
        )
