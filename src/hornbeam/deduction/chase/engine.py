"""Running rounds on all threads: match without writing, then add by shard without locks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

import numpy as np

from hornbeam.deduction.chase.cells import Cells
from hornbeam.deduction.chase.classes import Classes, Delta
from hornbeam.deduction.chase.rounds import EFFECTS_ONLY, SMALL_ROUND, Lane, absorb, run_small_rounds
from hornbeam.deduction.chase.seeds import NO_FILTER, as_seeds
from hornbeam.deduction.program.clauses import Effect
from hornbeam.deduction.program.predicates import CELLS
from hornbeam.graph.rows import NO_ROWS
from hornbeam.matching.cursor import FINISHED, STEP, Cursor, new_cursor
from hornbeam.matching.matcher import match
from hornbeam.matching.program import EARLIER_REGISTER, NOWHERE, SO_FAR_REGISTER, Program
from hornbeam.runtime.arrays import Flags, Ints, Longs
from hornbeam.runtime.workers import Workers
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import EVERY_SHARD
from hornbeam.storage.hash_tables import LANES

_OUT_ROWS = 1 << 19
_SMALL_ROWS = 1 << 14
_WORTH_THREADS = 4096
"""Fewer lookups than this are done before another thread would wake."""
_CLAIMS_PER_THREAD = 256


class TooManyFacts(Exception):
    pass


class Engine:
    """Runs programs, adds their outputs to a fact base, and returns the delta."""

    def __init__(self, base: FactBase, effects: Collection[Effect], rules: int, max_facts: int) -> None:
        self.base, self.max_facts = base, max_facts
        table = np.array(list(effects), np.int32).reshape(-1, len(Effect._fields))
        self.classes = Classes(np.empty((64, 6), np.int32), np.zeros(1, np.int64), table, base.arc(CELLS))
        self.advance: Callable[[float], None] = lambda amount: None
        # A row for each shard, padded so that threads never write to one cache line.
        self.facts_by_rule: Longs = np.zeros((base.shards, rules + 16), np.int64)
        self.wanted: Flags = np.zeros(0, np.bool_)
        """By arc, whether its new facts go in the delta."""
        self.seed_filter = NO_FILTER
        self._outs: dict[int, list[Ints]] = defaultdict(list)
        self._lists = [NO_ROWS] * base.shards

    @property
    def added(self) -> Longs:
        """By rule, the number of facts that it was the first to add."""
        return np.maximum(self.facts_by_rule, 0).sum(axis=0)  # type: ignore[no-any-return]

    def cells(self) -> Cells:
        return Cells(self.base, self.classes)

    def run(
        self, program: Program, batches: Iterable[Ints], limits: tuple[int, int], rank: int, workers: Workers
    ) -> list[Ints]:
        """Match from seeds within the rank limits (`EARLIER`, `SO_FAR`), and add the outputs with a rank."""
        delta: list[Ints] = []
        for seeds in batches:
            for found in self.matches(program, seeds, limits, workers):
                delta += self.add(found, rank, workers)
        return delta

    def matches(
        self, program: Program, seeds: Ints, limits: tuple[int, int], workers: Workers
    ) -> Iterator[list[Ints]]:
        """Yield the threads' output rows, in reused buffers. Facts may be added between yields."""
        claims = np.array([0, 1 + len(seeds) // (workers.threads * _CLAIMS_PER_THREAD)], np.int64)
        # Small work starts on one thread. The others join if one call does not finish it.
        lanes = 1 if len(seeds) * program.effort < _WORTH_THREADS else workers.threads
        cursors: list[Cursor] = []
        while True:
            while claims[0] < len(seeds) and len(cursors) < min(lanes, len(seeds)):
                cursors.append(cursor := new_cursor(program, claims))
                cursor.registers[EARLIER_REGISTER], cursor.registers[SO_FAR_REGISTER] = limits
            outs = self._outs[width := program.outputs.shape[1]]
            outs += [np.empty((_OUT_ROWS, width), np.int32) for _ in cursors[len(outs) :]]
            busy = [lane for lane in zip(cursors, outs, strict=False) if not lane[0].place[FINISHED]]
            if not busy:
                return
            found = workers.share(partial(self._search, program, seeds), busy)
            self.base.facts.arena.recycling[0] = all(cursor.place[STEP] == NOWHERE for cursor in cursors)
            yield found
            lanes = workers.threads

    def _search(self, program: Program, seeds: Ints, lane: tuple[Cursor, Ints]) -> Ints:
        return lane[1][: match(self.base.facts, program, seeds, *lane)]

    def add(self, batches: list[Ints], rank: int, workers: Workers) -> list[Ints]:
        size = sum(map(len, batches))
        if size < _WORTH_THREADS or workers.threads == 1:
            passes = [[EVERY_SHARD]] if size else []
        else:
            passes = [list(range(self.base.shards))]
            if len(self.classes.effects):
                passes.append([EFFECTS_ONLY])
        delta: list[Ints] = []
        for shards in passes:
            pending = [(shard, list(batches)) for shard in shards]
            while pending:
                outcomes = workers.share(partial(self._absorb, rank, size + 64), pending)
                delta += [rows for rows in outcomes if len(rows)]
                pending = [task for task in pending if task[1]]
                self._make_room()
        self._watch()
        return delta

    def _absorb(self, rank: int, room: int, task: tuple[int, list[Ints]]) -> Ints:
        """Work through a shard's batches until something is full; what is left stays in the task."""
        shard, batches = task
        shard_number = max(shard, 0)
        if len(self._lists[shard_number]) < room:
            self._lists[shard_number] = np.empty((room, 4), np.int32)
        delta = self._delta(self._lists[shard_number], shard_number)
        while batches:
            done = absorb(self.base.facts, self.classes, delta, batches[0], shard, rank)
            if done < len(batches[0]):
                batches[0] = batches[0][done:]
                break
            del batches[0]
        return as_seeds(self.seed_filter, delta.rows[: delta.filled[0]])

    def _delta(self, rows: Ints, shard: int) -> Delta:
        return Delta(rows, np.zeros(16, np.int64), self.wanted, self.facts_by_rule[shard])

    def _watch(self) -> None:
        self.advance(0)
        if self.added.sum() > self.max_facts:
            raise TooManyFacts

    def expect(self, rule: int, facts: int) -> None:
        """Stop early if a rule is about to add more facts than are allowed."""
        if facts > self.max_facts:
            self.facts_by_rule[0, rule] += facts
        self._watch()

    def _make_room(self) -> None:
        words, cells = self.base.facts.arena.words, self.classes.cells
        if words[0] + LANES > len(words):
            self.base.make_room()
        if self.classes.filled[0] == len(cells):
            self.classes = self.classes._replace(cells=np.concatenate([cells, np.empty_like(cells)]))

    def run_small(self, program: Program, seeds: Ints, round_number: int) -> tuple[int, Ints, slice]:
        """Run rounds while they are small.

        Return the next round's number, the seeds followed by every new fact, and the slice that seeds the
        next round. Rows after the slice were added by that round before it was cut short.
        """
        assert len(seeds) <= SMALL_ROUND
        delta = self._delta(np.empty((_SMALL_ROWS, 4), np.int32), 0)
        delta.rows[: len(seeds)], delta.filled[0] = seeds, len(seeds)
        window = np.array([round_number, 0, len(seeds)], np.int64)
        self.base.facts.arena.recycling[0] = True
        lane = Lane(new_cursor(program), np.empty((_SMALL_ROWS, 4), np.int32), delta, window)
        run_small_rounds(self.base.facts, program, self.classes, lane)
        self._make_room()
        self._watch()
        return int(window[0]), delta.rows[: delta.filled[0]], slice(window[1], window[2])
