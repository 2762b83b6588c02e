"""From a rule's body to a pattern."""

from collections.abc import Sequence
from functools import cached_property

from hornbeam.graph.values import Value
from hornbeam.matching.computing.formulas import Applied, Formula, Operand
from hornbeam.matching.literals import LiteralTranslation
from hornbeam.matching.operations import Aggregation, AntiJoin, Filter, Respelling, Site, variables_read
from hornbeam.matching.pattern import DIFFERENT, NEGATED, POSITIVE, Link, Pattern, Test, variables_in
from hornbeam.matching.scheduling import Conjuncts, Equation, scheduled
from hornbeam.rules.functions import AS_WRITTEN
from hornbeam.rules.scopes import Variables, needed_variables, placed_variables, variables_within
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Attribute,
    Call,
    Comparison,
    Different,
    Edge,
    Expression,
    Label,
    Literal,
    Membership,
    Negation,
    Predicts,
    Rule,
    Same,
    Term,
    ValueComparison,
    Variable,
    children_of,
    format_expression,
    format_literal,
    parts_in,
    variables_of,
)
from hornbeam.runtime.arrays import rows_of
from hornbeam.storage.auxiliary import ALIASES, MERGED_INTO
from hornbeam.storage.fact_base import FactBase

_HEAD_VALUE = Variable(" value")


class Translation(LiteralTranslation):
    """With `sees_groups`, variables range over the first names of merged nodes. That needs settled merges."""

    def __init__(self, base: FactBase, rule: Rule, sees_groups: bool = True) -> None:
        super().__init__(base, rule)
        self.sites: dict[Literal | Aggregate, Site] = {}
        self.comparisons: dict[Comparison, Pattern] = {}
        """The pattern of each comparison of the body that the kernel makes."""
        self._skips_aliases = sees_groups and MERGED_INTO in base.vocabulary
        self._written: dict[Term, int] = {}
        """For a variable whose spelling the rule reads, the term of that spelling."""
        self._named: list[Link] = []
        if MERGED_INTO in base.vocabulary:
            for name in dict.fromkeys(k for k in parts_in(rule.head + rule.body) if isinstance(k, str)):
                self._named.append(Link(base.arc(MERGED_INTO), node := self.term(name), self.fresh()))
                self.terms[name] = self._named[-1].target
                base.add(rows_of(base.arc(MERGED_INTO), node, node, 0))
        self.body = self.conjunction(rule.body)

    def conjunction(self, literals: Sequence[Literal]) -> Pattern:
        """The pattern of some literals, in the rule's outermost scope."""
        if not self._named and not self._skips_aliases and all(isinstance(k, Edge) for k in literals):
            # As most mined rules are.
            return Pattern(tuple(dict.fromkeys(link for k in literals for link in self.literal(k).links)))
        self._written = {}
        visible = {} if self.rule.is_plain else variables_within([*self.rule.head, *literals], nested=False)
        return self._scope(literals, (), visible, None)[0]

    def assigned(self, assignment: Assignment) -> tuple[Pattern, Link]:
        """The body, with a head's value worked out, and the fact that the head gives."""
        if isinstance(assignment.value, Variable):
            return self.body, self.attribute(assignment.attribute, self.term(assignment.value))
        equation = ValueComparison(_HEAD_VALUE, "=", assignment.value)
        self.sites.setdefault(equation, Site(format_literal(assignment)))
        return self.conjunction([*self.rule.body, equation]), self.attribute(
            assignment.attribute, self.term(_HEAD_VALUE)
        )

    def _scope(
        self,
        literals: Sequence[Literal],
        terms: Sequence[Expression],
        visible: Variables,
        given: tuple[int, ...] | None,
    ) -> tuple[Pattern, tuple[Formula, ...]]:
        """`given` is what an enclosing scope binds, or `None` for the outermost."""
        parts = Conjuncts()
        # Values are read first, so that the scopes inside find their spellings.
        for literal in literals if self.rule.is_plain else sorted(literals, key=lambda k: not _read_value(k)):
            self._add(literal, parts, visible, given)
        formulas = tuple(self._formula(term, parts, visible) for term in terms)
        if given is None:
            parts.links += self._named
        # A predictor may accept any name, but only the graph's nodes can match.
        bound = set(variables_of(*(k for k in literals if not isinstance(k, Predicts | Same | Different))))
        for variable in variables_of(*(k for k in literals if isinstance(k, Predicts))):
            if variable not in bound and self.term(variable) not in (given or ()):
                parts.add(self.literal(Label(None, variable)))
        if self._skips_aliases:
            nodes = [
                self.term(v) for v in placed_variables([*literals, *terms], False) if v not in self.edges
            ]
            own = [link.target for link in self._named] if given is None else []
            aliases = self.base.arc(ALIASES)
            parts.links += [Link(aliases, k, 0, sense=NEGATED) for k in nodes + own if k not in (given or ())]
        if self.rule.is_plain and not parts.operations:
            return Pattern(tuple(parts.links), tuple(parts.tests)), formulas
        return scheduled(parts, given or ()), formulas

    def _inner(
        self, part: Negation | Aggregate, visible: Variables
    ) -> tuple[tuple[int, ...], Pattern, tuple[Formula, ...]]:
        """The terms that a scope shares with this one, its pattern, and an aggregate's terms."""
        shared: list[Term] = [
            *needed_variables(part, visible),
            *(k for k in parts_in([part]) if isinstance(k, str)),
        ]
        given = tuple(
            variables_in([*map(self.term, shared), *(self._written[k] for k in shared if k in self._written)])
        )
        inner, written = visible | variables_within(children_of(part), nested=False), dict(self._written)
        pattern, terms = self._scope(
            part.body, part.terms if isinstance(part, Aggregate) else (), inner, given
        )
        self._written = written
        return given, pattern, terms

    def _add(
        self, literal: Literal, parts: Conjuncts, visible: Variables, given: tuple[int, ...] | None
    ) -> None:
        def formulas(*expressions: Expression) -> tuple[Formula, ...]:
            return tuple(self._formula(part, parts, visible) for part in expressions)

        def require_that(function: str, *arguments: Expression) -> None:
            formula = Applied(function, formulas(*arguments))
            parts.operations.append(Filter(variables_read(formula), (), formula, self._site(literal)))

        match literal:
            case Edge():
                parts.add(self.literal(literal))
            case Comparison(left, operator, right):
                # The kernel has no order for computed values, and cannot report from within a scope.
                names = {side.name for side in (left, right) if isinstance(side, Attribute)}
                if operator != "=" and (
                    given is not None or not names.isdisjoint(self.base.computed_attributes)
                ):
                    require_that(operator, left, right)
                else:
                    parts.add(pattern := self.literal(literal))
                    if given is None:
                        self.comparisons.setdefault(literal, pattern)
            case ValueComparison() if read := _read_value(literal):
                attribute, variable = read
                self._read(attribute, term := self.term(variable), parts)
                if (
                    variable not in self._written
                    and term not in (given or ())
                    and self._needs_spelling(variable)
                ):
                    self._written[variable] = self._spelling(attribute, term, parts)
            case ValueComparison(left, "=", right):
                ours, theirs = formulas(left, right)
                parts.equations.append(Equation(ours, theirs, self._site(literal)))
            case ValueComparison(left, sign, right):
                require_that(sign, left, right)
            case Membership(element, choices) if isinstance(element, str) or element in self._nodes:
                tests = self._differing(element, choices)
                reads = tuple(variables_in(end for test in tests for end in test.ends))
                parts.operations.append(AntiJoin(reads, (), Pattern((), tests)))
            case Membership(element, choices):
                require_that("in", element, *choices)
            case Negation((Membership(Variable() as element, choices),)) if element in self._nodes:
                parts.tests += self._differing(element, choices)
            case Negation():
                shared, body, _ = self._inner(literal, visible)
                is_one_fact = len(body.links) == 1 and not (body.tests or body.operations)
                if is_one_fact and self.base.is_whole and set(shared) >= set(body.variables):
                    link = body.links[0]
                    if link.sense == POSITIVE:
                        parts.links.append(link._replace(sense=NEGATED))
                        return
                parts.operations.append(AntiJoin(shared, (), body))
            case _:
                parts.add(self.literal(literal))

    def _differing(self, node: Term, names: Sequence[Value | str]) -> tuple[Test, ...]:
        return tuple(Test(DIFFERENT, self.term(node), self.term(str(name))) for name in names)

    def _formula(self, expression: Expression, parts: Conjuncts, visible: Variables) -> Formula:
        match expression:
            case Value():
                return expression
            case Attribute():
                self._read(expression, term := self.fresh(), parts)
                return Operand(term)
            case Call(function, arguments):
                formulas = [self._formula(argument, parts, visible) for argument in arguments]
                for position, argument in enumerate(arguments if function in AS_WRITTEN else ()):
                    if isinstance(argument, Attribute):
                        formulas[position] = Operand(
                            self._spelling(argument, variables_read(formulas[position])[0], parts)
                        )
                    elif isinstance(argument, Variable) and argument in self._written:
                        formulas[position] = Operand(self._written[argument])
                return Applied(function, tuple(formulas))
            case Aggregate():
                shared, body, terms = self._inner(expression, visible)
                site = self._site(expression)
                parts.operations.append(
                    Aggregation(shared, (term := self.fresh(),), body, terms, expression, site)
                )
                return Operand(term)
        return Operand(self.term(expression), isinstance(expression, str) or expression in self._nodes)

    def _read(self, attribute: Attribute, value: int, parts: Conjuncts) -> None:
        parts.add(self.known(value).with_links(self.attribute(attribute, value)))

    def _spelling(self, attribute: Attribute, value: int, parts: Conjuncts) -> int:
        if (
            attribute.node in self.edges
            or self.base.graph.notation.of_attributes([attribute.name]).is_empty()
        ):
            return value
        parts.operations.append(
            Respelling((self.term(attribute.node), value), (term := self.fresh(),), attribute.name)
        )
        return term

    def _needs_spelling(self, variable: Variable) -> bool:
        calls = (part for part in parts_in(self.rule.head + self.rule.body) if isinstance(part, Call))
        return any(call.function in AS_WRITTEN and variable in call.arguments for call in calls)

    @cached_property
    def _nodes(self) -> Variables:
        return placed_variables(self.rule.head + self.rule.body)

    def _site(self, part: Literal | Aggregate) -> Site:
        if part not in self.sites:
            self.sites[part] = Site(
                format_expression(part) if isinstance(part, Aggregate) else format_literal(part)
            )
        return self.sites[part]


def _read_value(literal: Literal) -> tuple[Attribute, Variable] | None:
    """The two sides of `?x.a = ?v`."""
    match literal:
        case ValueComparison(Attribute() as attribute, "=", Variable() as variable) | ValueComparison(
            Variable() as variable, "=", Attribute() as attribute
        ):
            return attribute, variable
    return None
