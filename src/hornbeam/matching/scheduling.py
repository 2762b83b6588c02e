"""Putting the parts of one scope in order: what the kernel matches, and then the operations."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hornbeam.matching.computing.formulas import AS_STORED, Applied, Formula, Operand
from hornbeam.matching.operations import (
    Aggregation,
    AntiJoin,
    Assign,
    Filter,
    HashJoin,
    IndexJoin,
    Respelling,
    Site,
    variables_read,
)
from hornbeam.matching.pattern import POSITIVE, SAME, Link, Operation, Pattern, Test, variables_in


class Equation(NamedTuple):
    """It becomes a test, a filter, an assignment or a join, by what binds its variables."""

    left: Formula
    right: Formula
    site: Site

    @property
    def ways(self) -> tuple[tuple[Formula, Formula], ...]:
        return (self.left, self.right), (self.right, self.left)


@dataclass
class Conjuncts:
    """The parts of a scope, in no order."""

    links: list[Link] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)

    def add(self, pattern: Pattern) -> None:
        self.links += [link for link in dict.fromkeys(pattern.links) if link not in self.links]
        self.tests += pattern.tests


def scheduled(parts: Conjuncts, given: Collection[int]) -> Pattern:
    """`given` is the variables that the enclosing scope binds."""
    positive = [link for link in parts.links if link.sense == POSITIVE and link.arc >= 0]
    linked = {*given, *Pattern(tuple(positive)).variables}
    parts.operations += _along_variable_arcs(parts.links, set(linked))
    equations = []
    for equation in parts.equations:
        terms = [side.term for side in equation[:2] if isinstance(side, Operand) and side.term in linked]
        if len(terms) == 2:
            parts.tests.append(Test(SAME, *terms))
        else:
            equations.append(equation)
    definitions = _definitions(equations, linked | {k for step in parts.operations for k in step.binds})
    pending = [*parts.operations, *definitions.values()]
    checks: list[Link | Test] = [*(link for link in parts.links if link.sense != POSITIVE), *parts.tests]
    joins = _joins(equations, definitions, positive, parts.tests, given)
    for equation, ours, theirs, variables in joins:
        body = _take(variables, positive, checks)
        pending.append(
            HashJoin(variables_read(ours), tuple(body.variables), body, ours, theirs, equation.site)
        )
        linked -= variables
    for left, right, site in equations:
        pending.append(Filter(variables_read(left, right), (), Applied("=", (left, right)), site))
    pattern = _take(linked, positive, checks)
    pattern = pattern._replace(links=tuple(sorted(pattern.links, key=parts.links.index)))
    for check in checks:
        body = Pattern((check,)) if isinstance(check, Link) else Pattern((), (check,))
        pending.append(IndexJoin(tuple(variables_in(check.ends)), (), body))
    return pattern._replace(operations=tuple(_in_order(pending, linked)))


def _along_variable_arcs(links: Sequence[Link], bound: set[int]) -> Iterator[IndexJoin]:
    """The kernel can follow an arc that is a variable only if a seed binds it."""
    for link in (link for link in links if link.arc < 0):
        binds = tuple(term for term in variables_in([link.target]) if term not in bound)
        reads = tuple(term for term in variables_in(link[:3]) if term not in binds)
        bound.update(binds)
        yield IndexJoin(reads, binds, Pattern((link,)))


def _definitions(equations: list[Equation], bound: set[int]) -> dict[int, Assign]:
    """Take out the equations that give a variable its value."""
    definitions: dict[int, Assign] = {}
    while found := [
        (equation, one.term, other)
        for equation in equations
        for one, other in equation.ways
        if isinstance(one, Operand)
        and one.term not in (known := bound | definitions.keys())
        and known.issuperset(variables_read(other))
    ]:
        equation, term, formula = found[0]
        definitions[term] = Assign(variables_read(formula), (term,), formula, equation.site)
        equations.remove(equation)
    return definitions


def _joins(
    equations: list[Equation],
    definitions: Mapping[int, Assign],
    links: Sequence[Link],
    tests: Sequence[Test],
    given: Collection[int],
) -> list[tuple[Equation, Formula, Formula, set[int]]]:
    """Take out the equations that alone tie a part of the pattern to the rest, with that part's variables."""

    def inlined(formula: Formula) -> Formula:
        if isinstance(formula, Applied):
            return Applied(formula.function, tuple(map(inlined, formula.arguments)))
        is_defined = isinstance(formula, Operand) and formula.term in definitions
        return Applied(AS_STORED, (inlined(definitions[formula.term].formula),)) if is_defined else formula  # type: ignore[union-attr]

    components: dict[int, set[int]] = {}
    equalities = (test.ends for test in tests if test.operator == SAME)
    for ends in [given, *(link.ends for link in links), *equalities]:
        joined = set().union(*(components.get(term, {term}) for term in variables_in(ends)))
        components |= dict.fromkeys(joined, joined)
    joins, taken = [], set(given)
    for equation in list(equations):
        for ours, theirs in equation.ways:
            own, other = (variables_read(inlined(side)) for side in (ours, theirs))
            part = components.get(other[0], set()) if other and own else set()
            if (
                part
                and part.issuperset(other)
                and part.isdisjoint([*own, *taken])
                and components.keys() >= set(own)
            ):
                joins.append((equation, ours, inlined(theirs), part))
                equations.remove(equation)
                taken.update(part, own)
                break
    return joins


def _take(variables: set[int], links: list[Link], checks: list[Link | Test]) -> Pattern:
    """Take out the links and checks over these variables. One without variables goes with the first taker."""
    pending: list[Link | Test] = [*links, *checks]
    taken = [part for part in pending if variables.issuperset(variables_in(part.ends))]
    links[:], checks[:] = (k for k in links if k not in taken), (k for k in checks if k not in taken)
    return Pattern(
        tuple(k for k in taken if isinstance(k, Link)), tuple(k for k in taken if isinstance(k, Test))
    )


def _in_order(pending: list[Operation], bound: set[int]) -> Iterator[Operation]:
    """Operations that drop matches come as early as they can, and the cheapest first."""
    kinds = [IndexJoin, Respelling, Filter, AntiJoin, HashJoin, Aggregation, Assign]
    pending = sorted(pending, key=lambda operation: kinds.index(type(operation)))
    while pending:
        ready = next(operation for operation in pending if bound.issuperset(variables_in(operation.reads)))
        pending.remove(ready)
        bound = bound | set(ready.binds)
        yield ready
