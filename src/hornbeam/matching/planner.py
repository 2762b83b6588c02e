"""Greedy, cost-based choice of the order in which a pattern's variables are bound."""

from collections.abc import Callable, Container, Sequence

from hornbeam.matching.pattern import (
    EARLIER,
    IS_SOURCE,
    POSITIVE,
    SAME,
    SO_FAR,
    Link,
    Pattern,
    Test,
    is_source,
)
from hornbeam.matching.program import EARLIER_REGISTER, SEED_REGISTER, SO_FAR_REGISTER, Plan, Step

Fanout = Callable[[int], float]
"""The expected number of targets for a source of an arc."""

_UNKNOWN_FANOUT = 4.0
_FUNCTIONAL = 1.1
_SCAN = 1e12
_SURVIVAL = 0.2
"""The assumed selectivity of a step's further links."""
_LAST_OUTPUT = 0.3
"""A discount for binding the last output, since the remaining steps then need only one witness."""


def plan(
    pattern: Pattern,
    seed: Sequence[int],
    outputs: Sequence[Sequence[int]],
    fanout: Fanout | None = None,
    first: int | None = None,
    one_way: Container[int] = (),
) -> Plan:
    """Plan a search from seeds that bind the terms `seed`, to write the rows `outputs` for each match.

    Matches that differ only in variables outside `outputs` may be written once or several times. With
    `first`, that variable is bound first, so the outputs of one seed come grouped by it. The arcs
    `one_way` are followed backwards only if nothing else leads to a variable.
    """
    assert not pattern.operations
    planner = _Planner(pattern, seed, fanout or (lambda arc: _UNKNOWN_FANOUT), one_way)
    wanted = {term for output in outputs for term in output}
    planner.check_bound()
    variables, needed, matches, cost = pattern.variables, 0, 1.0, 1.0
    while free := [variable for variable in variables if not planner.knows(variable)]:
        if first in free:
            variable = first
        else:
            last = [v for v in free if v in wanted]
            bonus = {last[0]: _LAST_OUTPUT} if len(last) == 1 else {}
            variable = min(
                free, key=lambda v: (planner.cost(v, v in wanted) * bonus.get(v, 1), v not in wanted)
            )
        cost += matches * planner.candidates(variable)
        matches *= max(planner.cost(variable, variable in wanted), _SURVIVAL)
        planner.bind(variable, variable in wanted)
        needed = len(planner.steps) if variable in wanted else needed
        planner.check_bound()
    rows = [[planner.operand(term) for term in output] for output in outputs]
    return Plan(planner.steps, needed, rows, planner.next_register, cost, len(seed))


class _Planner:
    def __init__(
        self, pattern: Pattern, seed: Sequence[int], fanout: Fanout, one_way: Container[int]
    ) -> None:
        self.fanout, self.one_way = fanout, one_way
        self.links, self.tests = list(pattern.links), list(pattern.tests)
        self.steps: list[Step] = []
        self.operands = {EARLIER: ~EARLIER_REGISTER, SO_FAR: ~SO_FAR_REGISTER}
        self.next_register = SEED_REGISTER + 1 + len(seed)
        for register, term in enumerate(seed, SEED_REGISTER + 1):
            if self.knows(term):  # An id, or a variable's second use: the seed must agree with it.
                alias = SO_FAR - register
                self.tests.append(Test(SAME, alias, term))
                term = alias
            self.operands[term] = ~register

    def knows(self, term: int) -> bool:
        return term >= 0 or term in self.operands

    def operand(self, term: int) -> int:
        return term if term >= 0 else self.operands[term]

    def arrivals(self, term: int) -> list[tuple[Link, Link]]:
        """The pending links between `term` and something known, each as written and as leading to `term`."""
        found = []
        for link in self.links:
            if link.target == term and (link.sense == IS_SOURCE or self.knows(link.source)):
                found.append((link, link))
            elif link.source == term and self.knows(link.target):
                found.append((link, link.turned()))
        direct = [(old, new) for old, new in found if not (new.inverse and new.arc in self.one_way)]
        if any(link.sense == POSITIVE for _, link in direct):
            return direct
        return [pair for pair in found if pair in direct or pair[1].sense == POSITIVE]

    def equal_to(self, variable: int) -> int | None:
        """A known term that a pending test equates with this variable."""
        for operator, left, right in self.tests:
            other = right if left == variable else left
            if operator == SAME and variable in (left, right) and self.knows(other):
                return other
        return None

    def uses(self, variable: int) -> int:
        return sum(variable in link.ends for link in self.links)

    def matters(self, variable: int, linked: int) -> bool:
        """Whether anything pending uses a variable, beyond the `linked` links that bind it."""
        return self.uses(variable) > linked or any(variable in test.ends for test in self.tests)

    def cost(self, variable: int, wanted: bool) -> float:
        """The expected number of ids that binding this variable next would leave."""
        if self.equal_to(variable) is not None:
            return 0
        arrivals = self.arrivals(variable)
        sizes = [self._targets(link) for _, link in arrivals if link.sense == POSITIVE]
        if not sizes:
            return _SCAN / self.uses(variable)
        if not wanted and not self.matters(variable, len(arrivals)):
            return _SURVIVAL
        if len(sizes) > 1:
            return min(sizes) * _SURVIVAL
        # A functional arc adds no matches, and may let later steps reject candidates sooner.
        return sizes[0] if sizes[0] > _FUNCTIONAL else _LAST_OUTPUT

    def candidates(self, variable: int) -> float:
        """The expected number of ids that binding this variable next would try."""
        sizes = (self._targets(link) for _, link in self.arrivals(variable) if link.sense == POSITIVE)
        return min(sizes, default=_SCAN)

    def _targets(self, link: Link) -> float:
        return self.fanout(link.arc ^ link.inverse) if link.arc >= 0 else _UNKNOWN_FANOUT

    def bind(self, variable: int, wanted: bool) -> None:
        if (known := self.equal_to(variable)) is not None:
            self.operands[variable] = self.operand(known)
            return
        arrivals = self.arrivals(variable)
        links = [link for _, link in arrivals]
        if not any(link.sense == POSITIVE for link in links):
            links += [
                is_source(link.arc, variable, link.inverse ^ (link.source != variable))
                for link in self.links
                if link.sense == POSITIVE and variable in link.ends
            ]
        self.operands[variable] = ~self.next_register
        self.next_register += 1
        for written, _ in arrivals:
            self.links.remove(written)
        tests = self._take_tests()
        once = not wanted and not self.matters(variable, 0)
        self.steps.append(Step(self.operand(variable), True, self._encode(links), tests, once))

    def check_bound(self) -> None:
        """Add steps for the tests and links whose terms are all known."""
        if tests := self._take_tests():
            self.steps.append(Step(0, False, [], tests, True))
        for link in [k for k in self.links if self.knows(k.source) and self.knows(k.target)]:
            self.links.remove(link)
            self.steps.append(Step(self.operand(link.target), False, self._encode([link]), [], True))

    def _take_tests(self) -> list[tuple[int, int, int]]:
        ready = [test for test in self.tests if self.knows(test.left) and self.knows(test.right)]
        self.tests = [test for test in self.tests if test not in ready]
        return [(operator, self.operand(left), self.operand(right)) for operator, left, right in ready]

    def _encode(self, links: list[Link]) -> list[tuple[int, int, int, int, int]]:
        # Links with few targets reject most candidates, so they are tried first.
        links = sorted(links, key=lambda link: self._targets(link) if link.sense == POSITIVE else 0)
        operand = self.operand
        return [(operand(k.arc), k.inverse, operand(k.source), operand(k.limit), k.sense) for k in links]
