"""The plans of a route. A match runs on through the stages of one member, and is written out only to leave.

A *leg* starts at a stage, and ends before the first stage that is another member's, or at the route's end.
Where neighbours share a member, nearly all matches take one leg, which is the plan of a single machine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hornbeam.deduction.distributed.placement import GHOST, INTERIOR, OWN, Placement
from hornbeam.deduction.distributed.routing import AT_NODE
from hornbeam.deduction.program.forward import gains_by_head
from hornbeam.matching.pattern import (
    HELD,
    NOT_HELD,
    Link,
    Pattern,
    Test,
    variables_in,
)
from hornbeam.matching.planner import Fanout, plan
from hornbeam.matching.program import Plan


@dataclass
class Stage:
    place: int
    term: int
    """The node or value whose owner runs the stage."""
    links: list[Link] = field(default_factory=list)
    holding: int = OWN
    """What any other member must hold of that node to run it."""


class MatchRoute(NamedTuple):
    """What is left to match once a seed has bound its terms, and the rows to write."""

    body: Pattern
    seed: list[int]
    outputs: list[Sequence[int]]
    head: Link | None = None
    """The clause's `decisive` output, negated."""


class Legs:
    def __init__(
        self, route: MatchRoute, stages: list[Stage], groups: list[int], placement: Placement, fanout: Fanout
    ) -> None:
        """`groups` is the first column of each stage's seeds."""
        self.route, self.stages, self.groups = route, stages, groups
        self.placement, self.fanout = placement, fanout
        self._seeds, self._tests = [route.seed], list[list[Test]]()
        pending = list(route.body.tests)
        for number, stage in enumerate(stages):
            bound = variables_in([*self._seeds[-1], *(end for link in stage.links for end in link.ends)])
            self._tests.append([test for test in pending if _are_bound(test.ends, bound)])
            pending = [test for test in pending if test not in self._tests[-1]]
            if later := stages[number + 1 :]:
                rows = [*route.outputs, *pending, *(k[:3] for other in later for k in other.links)]
                used = {term for row in rows for term in row[1:]} - {later[0].term}
                self._seeds.append([later[0].term, *(variable for variable in bound if variable in used)])

    def starting_at(self, first: int) -> Iterator[Plan]:
        """A plan for each stage at which a match may have to leave, and one for the rest."""
        start = self.stages[first]
        return self._legs(first, {start.term: OWN} if start.place == AT_NODE else {})

    def from_interior(self) -> Iterator[Plan]:
        """`starting_at(0)` for a seed whose ends are interior, so that their neighbours need no test."""
        return self._legs(0, dict.fromkeys(self.route.seed, INTERIOR))

    def _legs(self, first: int, held: dict[int, int]) -> Iterator[Plan]:
        tests: list[Test] = []
        for end, stage in enumerate(self.stages[first + 1 :], first + 1):
            if stage.place != AT_NODE or not self.placement.keeps_neighbours:
                yield self._leg(first, end, tests)
                return
            for link in self.stages[end - 1].links:
                if link.arc in self.placement.joining and INTERIOR in map(held.get, link.ends):
                    held = dict.fromkeys(link.ends, GHOST) | held
            if held.get(stage.term, 0) < stage.holding and self.placement.owners.seat.size > 1:
                yield self._leg(first, end, [*tests, Test(NOT_HELD, stage.term, stage.holding)])
                held[stage.term] = stage.holding
                tests.append(Test(HELD, stage.term, stage.holding))
        yield self._leg(first, len(self.stages), tests)

    def _leg(self, first: int, end: int, tests: list[Test]) -> Plan:
        seed, head, is_last = self._seeds[first], self.route.head, end == len(self.stages)
        links = tuple(link for stage in self.stages[first:end] for link in stage.links)
        pattern = Pattern(links, (*tests, *(test for ready in self._tests[first:end] for test in ready)))
        outputs = self.route.outputs if is_last else [(self.groups[end], *self._seeds[end])]
        plain = plan(pattern, seed, outputs, self.fanout)
        if not (head and _are_bound(head.ends, [*seed, *pattern.variables])):
            return plain
        if is_last and not gains_by_head(plain):
            return plain
        # A member that happens to have the head already can drop the match early.
        one_way = {head.arc} - {link.arc for link in self.route.body.links}
        return plan(pattern.with_links(head), seed, outputs, self.fanout, one_way=one_way)


def _are_bound(terms: Sequence[int], bound: Sequence[int]) -> bool:
    return all(term >= 0 or term in bound for term in terms)
