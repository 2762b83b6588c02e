"""The rules of a shape that have enough support."""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.graph.adjacency import END
from hornbeam.graph.graph import Graph
from hornbeam.mining.neighbourhoods import build_neighbourhoods
from hornbeam.mining.settings import MOST_USES_OF_A_RELATION, MiningSettings
from hornbeam.mining.shapes import CONSTANT, CONSTANT_OBJECT, FREE, RuleShape
from hornbeam.mining.support import TABLE_FULL, Head, Route, count_support, new_walk, route_of, weigh_features
from hornbeam.mining.tally import MOST_ITEMS, SupportTable, new_support_table
from hornbeam.runtime.arrays import Ints, Longs, rows_of, run_starts
from hornbeam.runtime.errors import require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.workers import Workers

_FIRST_SIZE = 1 << 13
_BYTES_PER_BODY = 600
"""In a `SupportTable` and in the arrays derived from it."""


class Target(NamedTuple):
    """A head to find bodies for."""

    columns: tuple[int, ...]
    """The first columns of its rules' rows: its arc, and any constant."""
    head: Head


class CandidateSearch:
    def __init__(self, graph: Graph, settings: MiningSettings, workers: Workers) -> None:
        self.graph, self.settings, self.workers = graph, settings, workers
        self.around = build_neighbourhoods(graph, settings.constants)

    def least_support(self, facts: int) -> int:
        """The least support that meets both thresholds, with the rounding of the reported head coverage."""
        coverage = self.settings.min_head_coverage
        least = max(math.ceil(coverage * facts) - 1, 0)
        while least / facts < coverage:
            least += 1
        return min(max(least, self.settings.min_support), facts + 1)

    def targets(self, kind: int) -> list[Target]:
        """The heads of a kind that have enough facts, largest first."""
        adjacency, stop, targets = self.graph.adjacency, self.workers.stop, []
        heads = self.settings.heads
        for arc in (2 * n for n, name in enumerate(self.graph.relations) if heads is None or name in heads):
            least = self.least_support(len(adjacency.pairs(arc)[0]))
            if kind == FREE:
                # Facts that share a hub come together, so that its neighbours are marked once.
                by_object = len(adjacency.distinct_sources(arc ^ 1)) < len(adjacency.distinct_sources(arc))
                subjects, objects = adjacency.pairs(arc ^ 1)[::-1] if by_object else adjacency.pairs(arc)
                targets.append(Target((arc,), Head(subjects, objects, least, stop)))
                continue
            constants, others = adjacency.pairs(arc ^ (kind == CONSTANT_OBJECT))
            bounds = np.append(np.flatnonzero(run_starts(constants)), len(constants))
            for run in np.flatnonzero(np.diff(bounds) >= least):
                ends = others[bounds[run] : bounds[run + 1]]
                targets.append(Target((arc, int(constants[bounds[run]])), Head(ends, ends, least, stop)))
        frequent = [target for target in targets if len(target.head.subjects) >= target.head.least_support]
        return sorted(frequent, key=lambda target: -len(target.head.subjects))

    def find(self, shape: RuleShape, targets: list[Target]) -> tuple[Ints, Longs]:
        """The rows of the rules for these heads, and the support of each."""
        route = route_of(shape)
        tables = [self._frequent_bodies(shape, route, target) for target in targets]
        bodies = np.concatenate(tables)
        heads = np.repeat([target.columns for target in targets], [len(table) for table in tables], axis=0)
        columns, adjacency = list(heads.T), self.graph.adjacency
        for (_, end), items in zip(shape.atoms, bodies.T, strict=False):
            if end == CONSTANT:
                arcs = np.searchsorted(adjacency.spans[:, END], items, "right") ^ 1
                columns += [arcs, adjacency.sources[items]]
            else:
                columns.append(items)
        rows = rows_of(*columns)
        keep = shape.are_rules(rows, MOST_USES_OF_A_RELATION)
        return rows[keep], bodies[keep, MOST_ITEMS].astype(np.int64)

    def _frequent_bodies(self, shape: RuleShape, route: Route, target: Target) -> Ints:
        around, head = self.around, target.head
        walk = self.workers.scratch("walk", lambda: new_walk(around))
        tables: list[SupportTable] = self.workers.scratch("tally", lambda: [new_support_table(_FIRST_SIZE)])
        pairs, arc = self.graph.adjacency.pairs, target.columns[0]
        ends = (end for end in range(2) if (end, CONSTANT) in shape.atoms)
        weighed = {end: pairs(arc ^ end)[0] if shape.head == FREE else head.subjects for end in ends}
        for end, nodes in weighed.items():
            weigh_features(around, nodes, walk.weights[end], 1)
        while (found := count_support(around, route, head, walk, tables[0])) == TABLE_FULL:
            size = 4 * len(tables.pop().frequent)
            require(
                size * _BYTES_PER_BODY * self.workers.threads <= 2 * memory_limit(),
                f'Rules for "{self.graph.relations[arc >> 1]}" have over {size // 4:,} bodies '
                "of one shape, which is more than memory holds. Lower `max_atoms=`, "
                "raise `min_head_coverage=`, or leave out `constants=`.",
            )
            tables.append(new_support_table(size))
        for end, nodes in weighed.items():
            weigh_features(around, nodes, walk.weights[end], -1)
        return tables[0].frequent[:found].copy()
