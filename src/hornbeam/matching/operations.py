"""The relational operations that follow a pattern's links: what each holds. `evaluation` runs them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hornbeam.matching.computing.formulas import Applied, Formula, Operand, operands_of
from hornbeam.matching.pattern import SAME, Link, Operation, Pattern, Test, fresh_variable, variables_in
from hornbeam.rules.syntax import Aggregate


@dataclass(eq=False)
class Site:
    """A part of a rule, and why it could not be worked out for some match, if that has happened."""

    text: str
    fault: str = ""


@dataclass(frozen=True, eq=False)
class Filter(Operation):
    """Keeps the matches for which a comparison holds."""

    formula: Formula
    site: Site


@dataclass(frozen=True, eq=False)
class Assign(Operation):
    """Binds a variable to a formula's value."""

    formula: Formula
    site: Site


@dataclass(frozen=True, eq=False)
class Respelling(Operation):
    """Reads a node and a value of its attribute, and binds each way in which that value was written."""

    attribute: str


@dataclass(frozen=True, eq=False)
class AntiJoin(Operation):
    """Keeps the matches that no match of `body` extends."""

    body: Pattern


@dataclass(frozen=True, eq=False)
class Aggregation(Operation):
    """Binds a variable to an aggregate of the distinct `terms` of the matches of `body` that extend one."""

    body: Pattern
    terms: tuple[Formula, ...]
    aggregate: Aggregate
    site: Site


@dataclass(frozen=True, eq=False)
class IndexJoin(Operation):
    """Extends each match by the matches of `body`."""

    body: Pattern

    @property
    def links(self) -> tuple[Link, ...]:
        return self.body.all_links


@dataclass(frozen=True, eq=False)
class HashJoin(IndexJoin):
    """Pairs each match with those of a separate `body` whose formula has the same value."""

    ours: Formula
    theirs: Formula
    site: Site
    apart: tuple[int, int] | None = None
    """A variable of each side. If given, they must differ, and only `connecting_pairs` are wanted."""


def variables_read(*formulas: Formula) -> tuple[int, ...]:
    return tuple(variables_in(operand.term for operand in operands_of(*formulas)))


def extended(pattern: Pattern, more: Pattern) -> Pattern:
    """A pattern with further links and tests, which wait for its operations if they need to."""
    named = variables_in(end for part in more.links + more.tests for end in part.ends)
    if set(named).isdisjoint(pattern.computed):
        links = tuple(dict.fromkeys(pattern.links + more.links))
        return pattern._replace(links=links, tests=pattern.tests + more.tests)
    for position, join in enumerate(operations := list(pattern.operations)):
        if isinstance(join, HashJoin) and set(named) <= set(join.binds):
            operations[position] = replace(join, body=extended(join.body, more))
            return pattern._replace(operations=tuple(operations))
    bound = {*pattern.variables, *pattern.computed}
    reads, binds = (tuple(term for term in named if (term in bound) == side) for side in (True, False))
    return pattern._replace(operations=(*pattern.operations, IndexJoin(reads, binds, more)))


def with_terms(aggregation: Aggregation) -> tuple[Pattern, list[int]]:
    """An aggregate's body with a variable for each of its terms, and those variables."""
    terms = [term.term if isinstance(term, Operand) else fresh_variable() for term in aggregation.terms]
    assignments = (
        Assign(variables_read(formula), (term,), formula, aggregation.site)
        for term, formula in zip(terms, aggregation.terms, strict=True)
        if not isinstance(formula, Operand)
    )
    return aggregation.body._replace(operations=(*aggregation.body.operations, *assignments)), terms


def for_seed(pattern: Pattern, seed: Sequence[int]) -> tuple[Pattern, list[int]]:
    """A pattern that can start from these terms, and the terms that stand for them in it.

    A join's far side starts from the seed too. Any other computed variable is compared afterwards.
    """
    operations: list[Operation] = []
    for step in pattern.operations:
        if isinstance(step, HashJoin) and not set(seed).isdisjoint(step.binds):
            pattern = Pattern(pattern.links + step.body.links, pattern.tests + step.body.tests)
            equation = Applied("=", (step.ours, step.theirs))
            step = Filter(variables_read(equation), (), equation, step.site)
        operations.append(step)
    computed = pattern._replace(operations=tuple(operations)).computed
    given = [fresh_variable() if term in computed else term for term in seed]
    if tests := tuple(Test(SAME, *pair) for pair in zip(given, seed, strict=True) if pair[0] != pair[1]):
        compared = tuple(variables_in(end for test in tests for end in test.ends))
        operations.append(IndexJoin(compared, (), Pattern((), tests)))
    return pattern._replace(operations=tuple(operations)), given
