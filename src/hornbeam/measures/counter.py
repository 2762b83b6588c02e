"""Exact counts for families of rules: support, PCA body size, body size and distinct ends."""

from functools import partial

import numpy as np

from hornbeam.matching.cursor import new_cursor
from hornbeam.matching.pattern import Pattern, is_source
from hornbeam.matching.planner import plan
from hornbeam.matching.search import prepare
from hornbeam.measures.chain_counts import count_chains, new_union
from hornbeam.measures.family import HEAD_ARC, Family
from hornbeam.measures.pair_counts import (
    FIRSTS,
    OLD_FIRSTS,
    OLD_SECONDS,
    PAIRS,
    SECONDS,
    CountingJob,
    count_matches,
)
from hornbeam.runtime.arrays import Flags, Ints, Longs, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

UNLIMITED = 2**62
_BATCH = 512


class Counter:
    """Counts on the calling thread, so several of the workers' threads may share one."""

    def __init__(self, base: FactBase, workers: Workers) -> None:
        self.base, self.workers = base, workers
        self._facts = base.facts
        adjacency = base.graph.adjacency
        self.sizes = np.zeros(len(self._facts.mirrored), np.int64)
        """For each arc, the number of facts."""
        self.sources = np.zeros_like(self.sizes)
        """For each arc, the number of distinct sources."""
        for arc in range(len(adjacency.spans)):
            self.sizes[arc] = len(adjacency.pairs(arc)[0])
            self.sources[arc] = len(adjacency.distinct_sources(arc))

    def counts_by_subject(self, heads: Ints) -> Flags:
        """Whether PCA assumes that a known subject of these heads has all its objects, or the reverse."""
        is_label_or_value = heads >= self.base.graph.type_arc
        return is_label_or_value | (self.sources[heads] >= self.sources[heads ^ 1])  # type: ignore[no-any-return]

    def support(self, family: Family, rows: Ints) -> Longs:
        proven = family.body.with_links(family.head)
        return self._count(family._replace(body=proven), rows)[:, PAIRS]

    def body(self, family: Family, rows: Ints) -> Longs:
        """A row of counts for each rule, with subjects as the first ends."""
        hops = family.chain_from(*family.head.ends)
        if hops is None or len(hops) < 2:
            return self._count(family, rows)
        # A path costs most for each fact of its first hop, so it is walked from its rarer end.
        is_turned = self.sizes[rows[:, hops[-1, 0]]] < self.sizes[rows[:, hops[0, 0]]]
        counts = np.empty((len(rows), 5), np.int64)
        counts[~is_turned] = self._count(family, rows[~is_turned])
        counts[is_turned] = self._count(family, rows[is_turned], 1)[
            :, [PAIRS, SECONDS, OLD_SECONDS, FIRSTS, OLD_FIRSTS]
        ]
        return counts

    def pca_body_size(self, family: Family, rows: Ints, limits: Longs | None = None) -> Longs:
        """Exact up to each rule's limit; past it, some number above the limit."""
        sizes = np.zeros(len(rows), np.int64)
        by_subject = self.counts_by_subject(rows[:, 0])
        for backwards, chosen in enumerate((by_subject, ~by_subject)):
            if chosen.any():
                their_limits = None if limits is None else limits[chosen]
                sizes[chosen] = self._count(family, rows[chosen], backwards, True, their_limits)[:, PAIRS]
        return sizes

    def _count(
        self,
        family: Family,
        rows: Ints,
        backwards: int = 0,
        only_old: bool = False,
        limits: Longs | None = None,
    ) -> Longs:
        first, second = family.head.turned().ends if backwards else family.head.ends
        if halves := _independent_halves(family, first, second):
            firsts = self._count_ends(family, halves[0], first, rows, backwards ^ 1)
            seconds = self._count_ends(family, halves[1], second, rows, backwards)
            pairs = firsts[:, OLD_SECONDS if only_old else SECONDS] * seconds[:, SECONDS]
            seconds[:, FIRSTS], seconds[:, OLD_FIRSTS] = firsts[:, SECONDS], firsts[:, OLD_SECONDS]
            seconds[:, PAIRS] = pairs
            return seconds * (pairs > 0)[:, None]
        job = self._job(rows, backwards, limits)
        hops = family.chain_from(first, second)
        if hops is not None and len(hops) > 1 and rows.max(initial=0) < self.base.graph.type_arc:
            make_union = partial(new_union, len(self.base.graph.nodes), len(hops))
            union = self.workers.scratch(f"union of {len(hops)}", make_union)
            count_chains(self._facts.adjacency, hops, job, union, only_old)
        else:
            body = family.body
            if only_old:
                body = body.with_links(is_source(HEAD_ARC, first, bool(backwards)))
            self._match(body, family.seed, first, second, job)
        return job.counts

    def _count_ends(self, family: Family, half: Pattern, end: int, rows: Ints, backwards: int) -> Longs:
        """Count the ids that one end can take, as second ends, once for all rules that share this half."""
        terms = {end, HEAD_ARC, *(term for link in half.links for term in link[:3])}
        terms |= {term for test in half.tests for term in test.ends}
        seed = [parameter for parameter in family.seed if parameter in terms]
        used = rows[:, [~parameter for parameter in seed]]
        order = np.lexsort(used.T)
        is_first = np.diff(used[order], axis=0, prepend=-1).any(axis=1)
        job = self._job(used[order[is_first]], backwards)
        self._match(half, seed, 0, end, job)
        counts = np.empty((len(rows), job.counts.shape[1]), np.int64)
        counts[order] = job.counts[np.cumsum(is_first) - 1]
        return counts

    def _job(self, rows: Ints, backwards: int, limits: Longs | None = None) -> CountingJob:
        limits = np.full(len(rows), UNLIMITED) if limits is None else limits
        counts = np.zeros((len(rows), 5), np.int64)
        return CountingJob(rows_of(0, *rows.T), backwards, limits, counts, self.workers.stop)

    def _match(self, body: Pattern, seed: list[int], first: int, second: int, job: CountingJob) -> None:
        program = prepare(self.base, [[plan(body, seed, [[first, second]], first=first)]])
        ids = max(self.base.vocabulary.sizes())  # A second end is a node, a label or a value.
        seen = self.workers.scratch(f"seen of {ids}", lambda: np.zeros(ids + 1, np.int64))
        out = np.empty((_BATCH, 2), np.int32)
        count_matches(self._facts, program, new_cursor(program), job, seen, out)


def _independent_halves(family: Family, first: int, second: int) -> tuple[Pattern, Pattern] | None:
    """Split a body in which nothing joins the head's two ends. Its pairs are then a product."""
    body = family.body
    ends = [part.ends for part in body.links + body.tests]
    side = set() if family.is_parameter(first) else {first}
    for _ in ends:
        reached = (term for pair in ends if side.intersection(pair) for term in pair)
        side |= {term for term in reached if not family.is_parameter(term)}
    if second in side:
        return None
    links = tuple(link for link in body.links if side.intersection(link.ends))
    tests = tuple(test for test in body.tests if side.intersection(test.ends))
    other_links = tuple(link for link in body.links if link not in links)
    return Pattern(links, tests), Pattern(other_links, tuple(t for t in body.tests if t not in tests))
