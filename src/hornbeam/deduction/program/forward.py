"""Semi-naive plans: from all facts in the first round, and from the delta in later ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hornbeam.deduction.program.clauses import Clause
from hornbeam.deduction.program.predicates import FIRST_EFFECT
from hornbeam.graph.rows import NO_ROWS, RANK
from hornbeam.matching.pattern import EARLIER, NEGATED, POSITIVE, SO_FAR, Link, Pattern, fresh_variable
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.fact_base import FactBase
from hornbeam.storage.facts import ABSENT_RANK

SETTLED = fresh_variable()
"""A seed's last term. A match is abandoned as soon as its head is seen to hold with a rank below this."""
UNSEEDED = 1
"""The group of plans without a seed fact. It is an inverse arc, so no fact has it."""

_FEW = 16


def inputs_of(clause: Clause) -> list[int]:
    return clause.body.inputs(term for output in clause.outputs for term in output)


def gains_by_head(plain: Plan) -> bool:
    """Looking the head up costs as much as adding it, so it pays only if it can save further lookups."""
    return sum(len(step.links) for step in plain.steps[max(plain.needed - 1, 0) :]) > min(plain.needed, 1)


class ForwardPlans:
    """Plans for clauses, made on demand. A seed is a fact: (arc, source, target, `SETTLED`).

    A clause with operations must be planned by itself, since its rows are its `inputs_of`.
    """

    def __init__(self, base: FactBase, clauses: Sequence[Clause]) -> None:
        self.base, self.clauses = base, clauses
        self._plans: dict[tuple[int, int], Plan] = {}
        self._sizes: dict[int, int] = {}

    def _from_link(self, number: int, position: int) -> Plan:
        """The plan for matches whose first delta fact is at this link. Position -1 has no seed."""
        if (number, position) not in self._plans:
            clause = self.clauses[number]
            links = clause.body.links
            rest = [
                link.below(EARLIER if place < position else SO_FAR)
                for place, link in enumerate(links)
                if place != position
            ]
            seed = [*(links[position][1:3] if position >= 0 else (0, 0)), SETTLED]
            self._plans[number, position] = self._plan(clause, Pattern(tuple(rest), clause.body.tests), seed)
        return self._plans[number, position]

    def _plan(self, clause: Clause, body: Pattern, seed: list[int]) -> Plan:
        if clause.body.operations:
            return plan(body, seed, [inputs_of(clause) or [0]], self.base.fanout)
        outputs = [(*output, clause.rule) for output in clause.outputs]
        plain = plan(body, seed, outputs, self.base.fanout)
        arc, source, target = clause.outputs[-1]
        if not clause.decisive or arc >= FIRST_EFFECT or not gains_by_head(plain):
            return plain
        one_way = () if any(link.arc == arc for link in body.links) else (arc,)
        unsettled = Link(arc, source, target, SETTLED, NEGATED)
        return plan(body.with_links(unsettled), seed, outputs, self.base.fanout, one_way=one_way)

    def triggered(self, arcs: Collection[int]) -> Program:
        return self._prepare(self.woken(arcs))

    def woken(self, arcs: Collection[int]) -> dict[int, list[Plan]]:
        """By arc, the plans that its new facts seed."""
        groups = defaultdict(list)
        for number, clause in enumerate(self.clauses):
            for position, link in enumerate(clause.body.links):
                if link.arc in arcs and link.sense == POSITIVE:
                    groups[link.arc].append(self._from_link(number, position))
        return groups

    def opening(self) -> tuple[Program, list[int]]:
        """The first round's program, and the groups to seed. A clause starts from its cheapest link."""
        groups = defaultdict(list)
        for number, clause in enumerate(self.clauses):
            links = clause.body.links
            starts = [place for place, link in enumerate(links) if link.sense == POSITIVE]
            # Operations on one variable want each of its ids once, and not once for each fact.
            is_a_scan = (
                bool(clause.body.operations)
                and len(inputs_of(clause)) == 1
                and self._from_link(number, -1).needed <= 1
            )
            if is_a_scan or not starts or any(self._is_narrow(links[place]) for place in starts):
                groups[UNSEEDED].append(self._from_link(number, -1))
            else:
                cheapest = min(
                    starts, key=lambda at: self._size(links[at].arc) * self._from_link(number, at).cost
                )
                groups[links[cheapest].arc].append(self._from_link(number, cheapest))
        return self._prepare(groups), sorted(groups)

    def seeds(self, groups: list[int], limit: int) -> Iterator[Ints]:
        for group in groups:
            seeds = rows_of(group, 0, 0, 0) if group == UNSEEDED else self.base.rows(group)
            if seeds[:, RANK].max(initial=0) >= limit:
                seeds = seeds[seeds[:, RANK] < limit]
            seeds[:, RANK] = ABSENT_RANK
            yield seeds

    def _size(self, arc: int) -> int:
        if arc not in self._sizes:
            self._sizes[arc] = self.base.size(arc)
        return self._sizes[arc]

    def _is_narrow(self, link: Link) -> bool:
        """Whether a link has a constant that leaves few of its arc's facts."""
        ends = [(link.arc ^ side, end) for side, end in enumerate(link[1:3]) if end >= 0]
        is_stored = link.arc < len(self.base.graph.adjacency.spans)
        return is_stored and any(_FEW * self.base.degree(*end) < self._size(link.arc) for end in ends)

    def _prepare(self, groups: dict[int, list[Plan]]) -> Program:
        program = prepare_by_arc(self.base, groups)
        return program if groups else program._replace(outputs=NO_ROWS)
