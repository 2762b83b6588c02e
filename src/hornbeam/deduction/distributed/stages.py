"""Cutting a clause into stages, each of which reads only facts that lie with one member."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from hornbeam.deduction.distributed.legs import Legs, MatchRoute, Stage
from hornbeam.deduction.distributed.placement import GHOST, Placement
from hornbeam.deduction.distributed.routing import AT_NODE, EVERYWHERE, HERE
from hornbeam.deduction.distributed.statistics import TeamStatistics
from hornbeam.deduction.program.clauses import Clause
from hornbeam.graph.rows import NO_ROWS
from hornbeam.matching.pattern import NEGATED, NO_LIMIT, Link, Pattern
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc
from hornbeam.runtime.arrays import Ints

_SURVIVAL = 0.2
"""The share of partial matches that is expected to pass a link that binds nothing."""


class Stages(NamedTuple):
    """A program for each depth. A row that one writes is a fact, or a seed of the next.

    At depth 0 a seed is a fact: under its arc in a delta, or under the inverse arc in the first round.
    Deeper seeds are (stage, the id whose owner runs it, other ids...).
    """

    programs: list[Program]
    places: Ints
    """By a row's first column, where it goes."""
    first_stage: int
    opening: list[int]
    """The arcs whose facts seed the first round. `first_stage` stands for a single empty seed."""
    opening_limit: int
    interior_groups: Ints
    """By a group at depth 0, the one for facts between two interior nodes. It is empty if none differs."""


def _seeded(clause: Clause, body: Pattern, link: Link | None) -> MatchRoute:
    rest = body._replace(links=tuple(other for other in body.links if other != link))
    outputs: list[Sequence[int]] = [(*output, clause.rule) for output in clause.outputs]
    head = Link(*clause.decisive, sense=NEGATED) if clause.decisive else None
    return MatchRoute(rest, list(link.ends) if link else [], outputs, head)


class StagePlanner:
    """All members make the same stages, since they use the statistics of the whole graph."""

    def __init__(self, placement: Placement, statistics: TeamStatistics, fixed: set[int]) -> None:
        """`fixed` is the arcs that no rule adds to."""
        self.placement, self.statistics, self._fixed = placement, statistics, fixed
        self.may_copy = True
        """Plans may ask for copies until the facts are placed. Later plans broadcast instead."""

    def plan(
        self, clauses: Sequence[Clause], growing: Collection[int] = (), opening_limit: int | None = NO_LIMIT
    ) -> Stages:
        """Stages from new facts of the `growing` arcs, and from all facts with a rank below the limit."""
        base = self.placement.base
        first_stage, places = self._places()
        groups: list[dict[int, list[Plan]]] = [defaultdict(list)]
        opening = set()
        for clause in clauses:
            for seed in clause.body.links:
                if seed.arc in growing:
                    self._lay_out(_seeded(clause, clause.body, seed), seed.arc, groups, places)
            if opening_limit is not None:
                body = clause.body.below(opening_limit)
                link = self._opening_link(clause, body)
                opening.add(link.arc if link else first_stage)
                self._lay_out(
                    _seeded(clause, body, link), link.arc | 1 if link else first_stage, groups, places
                )
        interior = np.arange(first_stage + 1, dtype=np.int32)
        for group in [group for group in groups[0] if group < 0]:
            interior[~group] += first_stage + 1
            groups[0][int(interior[~group])] = groups[0].pop(group)
        programs = [prepare_by_arc(base, plans) for plans in groups]
        interior = interior if interior.max() > first_stage else interior[:0]
        return Stages(
            programs, np.array(places, np.int32), first_stage, sorted(opening), opening_limit or 0, interior
        )

    def plan_search(self, body: Pattern, seed: Sequence[int], row: Sequence[int], place: int) -> Stages:
        """Stages from seeds (`first_stage`, *seed) to rows (any, *row), which go to `place` by `row[0]`."""
        first_stage, places = self._places()
        groups: list[dict[int, list[Plan]]] = [defaultdict(list)]
        places.append(place)
        found = len(places) - 1
        self._lay_out(MatchRoute(body, list(seed), [(found, *row)]), first_stage, groups, places)
        columns = [~column for column in range(len(row))]
        for plans in groups[1:]:  # A match that took few legs is passed on to the last depth.
            plans[found].append(plan(Pattern(()), columns, [(found, *columns)]))
        programs = [prepare_by_arc(self.placement.base, plans) for plans in groups]
        return Stages(programs, np.array(places, np.int32), first_stage, [], 0, NO_ROWS[:, 0])

    def _places(self) -> tuple[int, list[int]]:
        first_stage = 2 * len(self.placement.base.vocabulary.predicates)
        return first_stage, [self.placement.place(arc) for arc in range(first_stage)] + [HERE]

    def _opening_link(self, clause: Clause, body: Pattern) -> Link | None:
        """The link that seeds the first round, or `None` if a constant is a cheaper start."""

        def cost(seed: Link | None) -> float:
            total = matches = 1.0 if seed is None else self.statistics.size(seed.arc)
            for _, growth in self._route(_seeded(clause, body, seed)):
                matches *= growth
                total += matches
            return total

        starts: list[Link | None] = list(body.links)
        if not starts or any((link.source < 0) != (link.target < 0) for link in body.links):
            starts.append(None)
        return min(starts, key=cost)

    def _route(self, route: MatchRoute) -> Iterator[tuple[Stage, float]]:
        """Stages in greedy order of least growth, each with the factor by which it multiplies matches."""
        pending, bound = list(route.body.links), set(route.seed)
        wanted = {term for row in (*route.outputs, *route.body.tests) for term in row[1:]}
        while pending:
            options = [(k, self._growth(k, pending, bound, wanted)) for k in self._options(pending, bound)]
            stage, growth = min(options, key=lambda option: option[1])
            yield stage, growth
            pending = [link for link in pending if link not in stage.links]
            bound.update(end for link in stage.links for end in link[1:3])

    def _options(self, pending: list[Link], bound: set[int]) -> Iterator[Stage]:
        placement = self.placement
        for link in pending:
            arc, source, target = link[:3]
            if arc in placement.replicated:
                yield Stage(HERE, 0, [link])
                continue
            beside = [k for k in pending if k.source == source and k.arc not in placement.replicated]
            if source >= 0 or source in bound:
                yield Stage(placement.place(arc), source, beside)
                continue
            has_owner = target in bound and target < 0 and placement.place(arc ^ 1) != EVERYWHERE
            if has_owner and (self.may_copy or arc in placement.copied):
                yield Stage(placement.place(arc ^ 1), target, [link])
            else:
                yield Stage(EVERYWHERE, 0, [link])

    def _growth(self, stage: Stage, pending: list[Link], bound: set[int], wanted: set[int]) -> float:
        factors, known = [], set(bound)
        for link in stage.links:
            free = [end for end in link[1:3] if end < 0 and end not in known]
            others = {end for other in pending if other != link for end in other[1:3]}
            if len(free) == 2:
                factors.append(self.statistics.size(link.arc) + 1.0)
            elif free and (free[0] in wanted or free[0] in others):
                factors.append(self.statistics.fanout(link.arc ^ (free[0] == link.source)))
            else:
                factors.append(_SURVIVAL)
            known.update(free)
        return prod(factors)

    def _stages(self, route: MatchRoute) -> list[Stage]:
        stages = [Stage(HERE, 0)]
        for stage, _ in self._route(route):
            if stage.place not in (HERE, EVERYWHERE):
                self.placement.copied.update(k.arc for k in stage.links if k.source != stage.term)
            last = stages[-1]
            if stage.place == HERE or (stage.place == last.place != EVERYWHERE and stage.term == last.term):
                last.links += stage.links
            else:
                stages.append(stage)
        for stage in (stage for stage in stages if stage.place == AT_NODE):
            self._allow_ghosts(stage)
        return stages

    def _allow_ghosts(self, stage: Stage) -> None:
        """A node's ghost will do for a stage that only follows fixed arcs from it."""
        links = [link for link in stage.links if link.arc not in self.placement.replicated]
        allowed = self._fixed if self.may_copy else self.placement.ghosted
        if all(link.source == stage.term and link.arc in allowed for link in links):
            stage.holding = GHOST
            self.placement.ghosted.update(link.arc for link in links)

    def _lay_out(
        self, route: MatchRoute, group: int, groups: list[dict[int, list[Plan]]], places: list[int]
    ) -> None:
        stages = self._stages(route)
        numbers = [group, *range(len(places), len(places) + len(stages) - 1)]
        places += [stage.place for stage in stages[1:]]
        groups += [defaultdict(list) for _ in stages[len(groups) :]]
        legs = Legs(route, stages, numbers, self.placement, self.statistics.fanout)
        for first, number in enumerate(numbers):
            plans = list(legs.starting_at(first))
            fewest = min(first, 1) if self.placement.keeps_neighbours else first
            for depth in range(fewest, first + 1):  # A match's depth is the number of its legs so far.
                groups[depth][number] += plans
        if group & ~1 in self.placement.joining:
            groups[0][~group] += legs.from_interior()  # `plan` numbers these groups.
