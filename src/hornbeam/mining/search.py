"""The search: for each shape, prune by support, then by PCA confidence, and only then count the body."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.io.rules.tables import MEASURES
from hornbeam.measures.confidences import Beta, measures
from hornbeam.measures.counter import UNLIMITED, Counter
from hornbeam.mining.candidates import CandidateSearch, Target
from hornbeam.mining.circular import CircularRules
from hornbeam.mining.settings import MiningSettings
from hornbeam.mining.shapes import RuleShape, shapes, sub_body_rows
from hornbeam.mining.spelling import spell_rules
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs
from hornbeam.runtime.errors import require
from hornbeam.runtime.machine import memory_limit
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase

_TASKS_PER_THREAD = 6
_RULES_PER_BATCH = 1 << 15
_BYTES_PER_RULE = 2500


class Hurdle(IntEnum):
    """The furthest test that any rule reached, which explains an empty result."""

    EDGES, SUPPORT, PCA, RC, NEW, TIME = range(6)


class _Found(NamedTuple):
    rows: Ints
    measures: pl.DataFrame


def mine_rules(
    graph: Graph, settings: MiningSettings, beta: Beta, workers: Workers
) -> tuple[RuleSet, Hurdle]:
    """The rules that meet the settings, in no order. Shorter rules are searched first."""
    search = _Search(graph, settings, beta, workers)
    rules: list[Rule] = []
    frames = [pl.DataFrame(schema=MEASURES)]
    every_shape = [
        shape for atoms in range(1, settings.max_atoms) for shape in shapes(atoms, settings.constants)
    ]
    targets = {kind: search.candidates.targets(kind) for kind in {shape.head for shape in every_shape}}
    effort = sum(_effort(shape, targets[shape.head]) for shape in every_shape)
    with progress("Mining rules", effort) as search.advance:
        for shape in every_shape:
            tasks = _split(targets[shape.head], workers.threads * _TASKS_PER_THREAD)
            parts = [part for parts in workers.map(partial(search.run, shape), tasks) for part in parts]
            if parts:
                rows = np.concatenate([part.rows for part in parts])
                frame = pl.concat(part.measures for part in parts)
                search.remember(shape, rows, frame["pca_confidence"].to_numpy())
                confident = frame["rc_confidence"] >= settings.min_rc
                frames.append(frame.filter(confident))
                rules += spell_rules(graph, shape, rows[confident.to_numpy()], frames[-1]["rc_confidence"])
    return RuleSet(rules, pl.concat(frames), cut_short=workers.cut_short), search.last_hurdle()


def _effort(shape: RuleShape, targets: list[Target]) -> int:
    return int(8**shape.variables * sum(len(target.head.subjects) for target in targets))


def _split(targets: list[Target], tasks: int) -> list[list[Target]]:
    """Consecutive groups with about the same number of facts."""
    share = sum(len(target.head.subjects) for target in targets) / tasks
    groups: list[list[Target]] = []
    load = share
    for target in targets:
        if load >= share:
            groups.append([])
            load = 0
        groups[-1].append(target)
        load += len(target.head.subjects)
    return groups


class _Search:
    def __init__(self, graph: Graph, settings: MiningSettings, beta: Beta, workers: Workers) -> None:
        self.graph, self.settings, self.beta, self.workers = graph, settings, beta, workers
        self.candidates = workers.map(lambda _: CandidateSearch(graph, settings, workers), [0])[0]
        self.counter, self.circular = Counter(base := FactBase(graph), workers), CircularRules(base)
        self.advance: Callable[[float], None] = lambda amount: None
        self.shorter: dict[RuleShape, pl.DataFrame] = {}
        self.any_supported = False
        self.kept: list[int] = []

    def run(self, shape: RuleShape, targets: list[Target]) -> list[_Found]:
        """The rules of one shape for some heads. A batch that the time limit interrupts is left out."""
        found = []
        for rows, support in self._batches(shape, targets):
            self.any_supported = True
            part = self._measure(shape, rows, support)
            if self.workers.cut_short:
                break
            found.append(part)
            self.kept.append(len(part.rows))
            require(
                sum(self.kept) * _BYTES_PER_RULE <= memory_limit(),
                f"Over {sum(self.kept):,} rules meet the thresholds, which is more than memory holds. "
                "Raise `min_head_coverage=`, `min_support=` or `min_pca=`, or lower `max_atoms=`.",
            )
        self.advance(_effort(shape, targets))
        return found

    def _batches(self, shape: RuleShape, targets: list[Target]) -> Iterator[tuple[Ints, Longs]]:
        # Larger shapes have so many bodies that heads are taken one at a time.
        groups = [[target] for target in targets] if shape.columns[-1] > 3 else [targets]
        waiting: list[tuple[Ints, Longs]] = []
        for group in groups:
            if self.workers.cut_short:
                return
            waiting.append(self.candidates.find(shape, group))
            if group is groups[-1] or sum(len(rows) for rows, _ in waiting) >= _RULES_PER_BATCH // 8:
                rows, support = (np.concatenate(column) for column in zip(*waiting, strict=True))
                waiting = []
                for start in range(0, len(rows), _RULES_PER_BATCH):
                    yield rows[start : start + _RULES_PER_BATCH], support[start : start + _RULES_PER_BATCH]

    def _measure(self, shape: RuleShape, rows: Ints, support: Longs) -> _Found:
        to_beat = self._best_shorter(shape, rows)
        with np.errstate(divide="ignore", over="ignore"):
            limits = np.minimum(support / np.maximum(to_beat, self.settings.min_pca) + 1, UNLIMITED)
        pca_body = self.counter.pca_body_size(shape.family, rows, limits.astype(np.int64))
        confidence = support / np.maximum(pca_body, 1)
        keep: Flags = (confidence >= self.settings.min_pca) & (confidence > to_beat)
        if not self.settings.exhaustive:
            keep[keep] = ~self.circular.among(shape, rows[keep])
        rows, support, pca_body = rows[keep], support[keep], pca_body[keep]
        body = self.counter.body(shape.family, rows)
        return _Found(rows, measures(self.counter, rows[:, 0], support, pca_body, body, self.beta))

    def remember(self, shape: RuleShape, rows: Ints, confidence: Floats) -> None:
        if not self.settings.exhaustive and len(shape.atoms) + 1 < self.settings.max_atoms:
            self.shorter[shape] = pl.DataFrame(rows, orient="row").with_columns(confidence=confidence)

    def _best_shorter(self, shape: RuleShape, rows: Ints) -> Floats:
        """For each rule, the best PCA confidence of a rule with a subset of its body (AMIE's skyline)."""
        best = np.zeros(len(rows))
        for part, reading in shape.sub_bodies:
            if part in self.shorter:
                parts = pl.DataFrame(sub_body_rows(rows, reading), orient="row")
                matched = parts.join(self.shorter[part], parts.columns, "left", maintain_order="left")
                best = np.maximum(best, matched["confidence"].fill_null(0).to_numpy())
        return best

    def last_hurdle(self) -> Hurdle:
        if self.workers.cut_short:
            return Hurdle.TIME
        if self.any_supported:
            return Hurdle.RC if sum(self.kept) else Hurdle.PCA
        return Hurdle.SUPPORT if self.graph.edge_count else Hurdle.EDGES
