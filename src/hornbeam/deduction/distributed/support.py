"""Clauses that mark every fact that some proof of a marked fact could use.

A chase of only the marked stored facts derives the marked facts in the same rounds as the whole graph's does,
so one machine can explain them. An attribute is marked with all its values, and with its class.
"""

from collections.abc import Iterable, Iterator

from hornbeam.deduction.distributed.merges import FIRST_NODE, SECOND_NODE, UNKNOWN_VALUE, Merges
from hornbeam.deduction.distributed.placement import Placement
from hornbeam.deduction.program.clauses import Clause, Output
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.deduction.program.predicates import NEEDED, TOUCHED
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.pattern import Link, Pattern
from hornbeam.rules.syntax import Predicts


class SupportMarking:
    def __init__(self, placement: Placement, logic: LogicProgram, merges: Merges) -> None:
        self.placement, self.logic, self.merges = placement, logic, merges
        bodies = [] if logic.has_operations else [denial.clause.body for denial in logic.denials]
        self.denials = self._marking(bodies)
        """Clauses that mark the matches of `false`, and of broken keys."""
        self.denies_outright = len(self.denials) < len(bodies)
        """Whether a conflict may rest on no fact at all."""

    def mark(self, arc: int, source: int, target: int = 0) -> Output:
        predicate = self.placement.base.vocabulary.predicate(arc)
        if predicate.kind == TOUCHED:
            return self.mark(predicate.about[0], source)
        return self.placement.mark(NEEDED, arc), source, 0 if predicate.kind == ATTRIBUTE else target

    def _marking(self, bodies: Iterable[Pattern]) -> list[Clause]:
        return [self._clause(body, body.links) for body in bodies if body.links]

    def _clause(self, body: Pattern, needed: Iterable[Link]) -> Clause:
        marks = tuple(dict.fromkeys(self.mark(*link[:3]) for link in needed))
        return Clause(self.logic.no_rule, body, marks)

    def feedback(self) -> list[Clause]:
        """Clauses that mark the matches of rules with `predicts` in the head."""
        teaching = (t for t in self.logic.translations if any(isinstance(k, Predicts) for k in t.rule.head))
        return self._marking(translation.body for translation in teaching)

    def backward(self) -> Iterator[Clause]:
        """Clauses that pass a mark, their first link, from a head to its premises."""
        merges = self.merges
        for clause in merges.heads:
            body = clause.body
            for mark in dict.fromkeys(self.mark(*output) for output in clause.outputs if body.links):
                yield self._clause(body._replace(links=(Link(*mark), *body.links)), body.links)
        for (first, second), arc in merges.pairs.items():
            ends = Link(first, FIRST_NODE, 0), Link(second, SECOND_NODE, 0)
            for known, other in (ends, ends[::-1]):
                body = Pattern((Link(*self.mark(*known[:3])), Link(arc, FIRST_NODE, SECOND_NODE)))
                yield self._clause(body, [other])
        shared = Link(merges.stands_for, UNKNOWN_VALUE, 0)
        for arc in merges.unknown:
            stored = Link(arc, FIRST_NODE, UNKNOWN_VALUE)
            body = Pattern((Link(*self.mark(arc, FIRST_NODE)), stored), merges.is_unknown)
            yield self._clause(body, [shared])
            yield self._clause(Pattern((Link(*self.mark(*shared[:3])), stored)), [stored])
