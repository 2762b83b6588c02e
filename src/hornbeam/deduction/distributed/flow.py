"""Running stages on one member: a local fixpoint, then an exchange, until no member sends."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hornbeam.cluster.team import Exchanges
from hornbeam.deduction.chase.engine import Engine
from hornbeam.deduction.chase.rounds import SMALL_ROUND
from hornbeam.deduction.distributed.placement import INTERIOR, Placement
from hornbeam.deduction.distributed.routing import HERE
from hornbeam.deduction.distributed.stages import Stages
from hornbeam.deduction.program.predicates import RULE
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, where
from hornbeam.matching.cursor import FINISHED, STEP, Cursor, new_cursor
from hornbeam.matching.matcher import match
from hornbeam.matching.program import FIRST_PLAN, NOWHERE, Program
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.workers import Workers
from hornbeam.storage.facts import ABSENT_RANK

DEDUCED = 1
"""The rank of every deduced fact. Proofs are rebuilt on the client, so ranks need no order."""

_BATCH_ROWS = 1 << 16
_MOST_WAITING = 1 << 20
"""Rows that may wait to be sent, and partial matches of one depth that may wait to be run."""
_MOST_WORK = 1 << 23
"""Rows to handle between two exchanges, which bounds how long an idle member waits."""
_CALL_WORK = 1 << 10


@dataclass
class _Parcel:
    facts: list[Ints] = field(default_factory=list)
    copies: list[Ints] = field(default_factory=list)
    """New facts for the owners of their targets."""
    matches: list[tuple[int, Ints]] = field(default_factory=list)
    is_busy: bool = False
    crowded_depth: int = 0
    added: Longs = field(default_factory=lambda: np.zeros(0, np.int64))
    """By rule, the sender's total of added facts."""


class _Search(NamedTuple):
    seeds: Ints
    cursor: Cursor


class Flow:
    """A new fact seeds the stages only after it and its copy are in place.

    So the last fact of a match to be seeded sees all the others, in any order of work.
    """

    def __init__(self, placement: Placement, engine: Engine, stages: Stages) -> None:
        self.placement, self.engine, self.stages = placement, engine, stages
        self.base, self.seat = placement.base, placement.owners.seat
        self.on_new: Callable[[Ints], None] = lambda rows: None
        """Called with each delta that this member owns."""
        self.on_exchange: Callable[[Longs], None] = lambda added: None
        """Called with the team's count of facts by rule."""
        self.shortcut: Callable[[], Program] | None = None
        """Whole-clause plans, which run a chain of small rounds within the fragment in one kernel call."""
        self._round = DEDUCED + 1
        self._workers = Workers(1)
        self._waiting: list[deque[Ints]] = [deque() for _ in stages.programs]
        self._outs = [np.empty((2 * _BATCH_ROWS, p.outputs.shape[1]), np.int32) for p in stages.programs]
        self._found: list[Ints] = []
        """The rows that the last stage of a search sent here."""
        self._searches: dict[int, _Search] = {}
        self._opening: list[int] = []
        self._outbox = [_Parcel() for _ in range(self.seat.size)]
        self._unsent = 0
        self._copy_places = np.full(stages.first_stage, HERE, np.int32)
        for arc in placement.copied:
            self._copy_places[arc] = placement.place(arc ^ 1)
        plans = np.diff(stages.programs[0].groups[:, FIRST_PLAN])[: stages.first_stage]
        self._wakes = np.append(plans > 0, False)
        engine.wanted = np.ones(len(self.base.facts.mirrored), np.bool_)

    def open(self) -> None:
        """Make `settle` start from all facts, as a first round does."""
        self._opening = list(self.stages.opening)

    def offer(self, facts: Ints) -> None:
        """Send rows (arc, source, target, rule) to their owners."""
        self._dispatch(facts, 0)

    def wake(self, facts: Ints) -> None:
        """Queue facts as seeds. Their copies must be in place."""
        waking = where(facts, self._wakes.take(facts[:, ARC], mode="clip"))
        if len(waking):
            self._waiting[0].append(waking)

    def search(self, seeds: Ints) -> Exchanges[list[Ints]]:
        """Run the stages of `StagePlanner.plan_search`."""
        self._queue(0, seeds)
        yield from self.settle()
        return self._found

    def _queue(self, depth: int, rows: Ints) -> None:
        if len(rows):
            (self._waiting[depth] if depth < len(self._waiting) else self._found).append(rows)

    def settle(self) -> Exchanges[None]:
        shallowest = 0
        while True:
            self._work(shallowest)
            parcels, self._outbox = self._outbox, [_Parcel() for _ in self._outbox]
            is_busy = bool(self._unsent or self._searches or self._opening or any(self._waiting))
            sizes = [sum(map(len, waiting)) for waiting in self._waiting]
            crowded = max((depth for depth, size in enumerate(sizes) if size > _MOST_WAITING), default=0)
            for parcel in parcels:
                parcel.is_busy, parcel.crowded_depth, parcel.added = is_busy, crowded, self.engine.added
            self._unsent = 0
            parcels = yield parcels
            self.on_exchange(np.sum([parcel.added for parcel in parcels], axis=0))
            if not any(parcel.is_busy for parcel in parcels):
                return
            # Backpressure: no member feeds a depth at which another has too many matches waiting.
            shallowest = max(parcel.crowded_depth for parcel in parcels)
            while parcels:
                self._receive(parcels.pop())

    def _receive(self, parcel: _Parcel) -> None:
        for depth, matches in parcel.matches:
            self._queue(depth, matches)
        if parcel.copies:
            copies = np.concatenate(parcel.copies)
            copies[:, RANK] = DEDUCED
            self._guard_tables()
            self.placement.add(copies)
            self.wake(copies)
        if parcel.facts:
            self._add(np.concatenate(parcel.facts))

    def _work(self, shallowest: int) -> None:
        """The deepest work comes first, which keeps the partial matches few."""
        work = 0
        while work < _MOST_WORK and self._unsent < _MOST_WAITING:
            depths = reversed(range(shallowest, len(self._waiting)))
            depth = next((d for d in depths if d in self._searches or self._waiting[d]), None)
            if depth is None:
                if shallowest or not self._opening:
                    return
                self._seed_opening()
                continue
            program = self.stages.programs[depth]._replace(holdings=self.placement.holdings)
            if depth not in self._searches:
                seeds = self._next_seeds(depth)
                if not depth and self.shortcut and len(seeds) <= SMALL_ROUND:
                    work += self._take_shortcut(self.shortcut(), seeds)
                seeds = seeds if depth else self._with_interior_groups(seeds)
                self._searches[depth] = _Search(seeds, new_cursor(program))
                work += len(seeds)
            search, out = self._searches[depth], self._outs[depth]
            found = match(self.base.facts, program, *search, out)
            if search.cursor.place[FINISHED]:
                del self._searches[depth]
            self._dispatch(out[:found], depth + 1)
            work += found + _CALL_WORK

    def _seed_opening(self) -> None:
        arc = self._opening.pop()
        if arc == self.stages.first_stage:
            seeds = rows_of(arc, 0, 0, 0) if self.seat.number == 0 else NO_ROWS
        else:
            seeds = self.placement.own_rows(arc)
            seeds = where(seeds, seeds[:, RANK] < self.stages.opening_limit)
            seeds[:, ARC] |= 1
        if len(seeds):
            self._waiting[0].append(seeds)

    def _next_seeds(self, depth: int) -> Ints:
        waiting, parts, size = self._waiting[depth], [], 0
        while waiting and size < _BATCH_ROWS:
            parts.append(waiting.popleft())
            size += len(parts[-1])
        return np.concatenate(parts) if len(parts) > 1 else np.ascontiguousarray(parts[0])

    def _with_interior_groups(self, seeds: Ints) -> Ints:
        """A copy, in which the facts between two interior nodes start the plans that allow for it."""
        if not len(self.stages.interior_groups):
            return seeds
        seeds, groups = seeds.copy(), self.stages.interior_groups.take(seeds[:, ARC])
        np.copyto(seeds[:, ARC], groups, where=self.placement.least_held(seeds) == INTERIOR)
        return seeds

    def _take_shortcut(self, program: Program, seeds: Ints) -> int:
        """The shortcut misses matches that span fragments, so the stages run on its seeds as well."""
        seeds = seeds[(seeds[:, ARC] & 1 == 0) & (seeds[:, ARC] < self.stages.first_stage)]
        if not len(seeds):
            return 0
        seeds[:, RANK] = ABSENT_RANK
        self._round, rows, _ = self.engine.run_small(program, seeds, self._round + 1)
        rows = rows[len(seeds) :]
        rows[:, RULE] = self.engine.added.argmax()  # The kernel does not say which rule gave a fact.
        parts = self.placement.sort(rows, self.stages.places, SOURCE, self.stages.first_stage).facts
        self._post_facts(parts)
        self._place(parts[self.seat.number])
        return len(rows)

    def _dispatch(self, rows: Ints, depth: int) -> None:
        if not len(rows):
            return
        matches, facts = self.placement.sort(rows, self.stages.places, SOURCE, self.stages.first_stage)
        for member, parcel in enumerate(self._outbox):
            for part in filter(len, (matches[member], matches[-1])):
                if member == self.seat.number:
                    self._queue(depth, part)
                else:
                    parcel.matches.append((depth, part.copy()))
                    self._unsent += len(part)
        self._post_facts(facts)
        if len(own := facts[self.seat.number]):
            self._add(np.ascontiguousarray(own[:, :4]))

    def _post_facts(self, parts: list[Ints]) -> None:
        for member, parcel in enumerate(self._outbox):
            if member != self.seat.number and len(parts[member]):
                parcel.facts.append(parts[member][:, :4].copy())
                self._unsent += len(parts[member])

    def _add(self, facts: Ints) -> None:
        self._guard_tables()
        for delta in self.engine.add([facts], DEDUCED, self._workers):
            self._place(delta)

    def _place(self, delta: Ints) -> None:
        self.placement.note_facts(delta)
        parts = self.placement.sort(delta, self._copy_places, TARGET, self.stages.first_stage).facts
        for member, parcel in enumerate(self._outbox):
            if member == self.seat.number:
                self.wake(parts[member])
            elif len(parts[member]):
                parcel.copies.append(parts[member].copy())
                self._unsent += len(parts[member])
        self.on_new(delta)

    def _guard_tables(self) -> None:
        """Outgrown tables may be recycled only while no suspended match is reading one."""
        is_between_plans = all(search.cursor.place[STEP] == NOWHERE for search in self._searches.values())
        self.base.facts.arena.recycling[0] = is_between_plans
