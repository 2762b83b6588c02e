"""The relational operations that follow a pattern's links: what each holds. `evaluation` runs them."""

from dataclasses import dataclass

from hornbeam.matching.computing.formulas import Formula, Operand, operands_of
from hornbeam.matching.pattern import Link, Operation, Pattern, fresh_variable, variables_in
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


def variables_read(*formulas: Formula) -> tuple[int, ...]:
    return tuple(variables_in(operand.term for operand in operands_of(*formulas)))


def extended(pattern: Pattern, more: Pattern) -> Pattern:
    """A pattern with further links and tests, which wait for its operations if they need to."""
    named = variables_in(end for part in more.links + more.tests for end in part.ends)
    if set(named).isdisjoint(pattern.computed):
        links = tuple(dict.fromkeys(pattern.links + more.links))
        return pattern._replace(links=links, tests=pattern.tests + more.tests)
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
