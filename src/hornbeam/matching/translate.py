"""From a rule's literals to a pattern."""

from collections.abc import Iterable

from hornbeam.graph.columns import EDGE
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, PREDICTED, TYPES, Predicate
from hornbeam.matching.pattern import AT_MOST, DIFFERENT, LESS, SAME, UNEQUAL, Link, Pattern, Test
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Term,
    Variable,
    variables_of,
)
from hornbeam.storage.fact_base import FactBase

_OPERATORS = {"!=": UNEQUAL, "<": LESS, ">": LESS, "<=": AT_MOST, ">=": AT_MOST}


class Translation:
    """One rule in a fact base's ids. Its variables come first, then one for each value that it reads."""

    def __init__(self, base: FactBase, rule: Rule) -> None:
        self.base = base
        self.rule = rule
        self.variables = {variable: ~number for number, variable in enumerate(rule.variables)}
        self._next = len(self.variables)
        self.parts = [self.literal(literal) for literal in rule.body]
        """The pattern of each body literal."""
        # A predictor may accept any name, but only the graph's nodes can match.
        bound = set(variables_of(*(k for k in rule.body if not isinstance(k, Predicts | Same | Different))))
        loose = [Label(None, variable) for variable in variables_of(*rule.body) if variable not in bound]
        self.body = joined([*self.parts, *map(self.literal, loose)])

    def fresh(self) -> int:
        self._next += 1
        return ~(self._next - 1)

    def term(self, term: Term) -> int:
        return self.variables[term] if isinstance(term, Variable) else self.base.vocabulary.nodes.add(term)

    def edge(self, edge: Edge, predictor: str | None = None) -> Link:
        if edge.relation is None:
            predicate = ANY_EDGE
        else:
            predicate = Predicate(EDGE if predictor is None else PREDICTED, edge.relation, predictor or "")
        return Link(self.base.arc(predicate), self.term(edge.subject), self.term(edge.object))

    def attribute(self, attribute: Attribute, value: int) -> Link:
        return Link(self.base.arc(Predicate(ATTRIBUTE, attribute.name)), self.term(attribute.node), value)

    def literal(self, literal: Literal) -> Pattern:
        """What must match for a literal to hold."""
        match literal:
            case Edge():
                return Pattern((self.edge(literal),))
            case Label(None, node):
                return Pattern((Link(self.base.arc(ANY_NODE), self.term(node), 0),))
            case Label(str(name), node):
                label = self.base.vocabulary.labels.add(name)
                return Pattern((Link(self.base.arc(TYPES), self.term(node), label),))
            case Attribute():
                return Pattern((self.attribute(literal, self.fresh()),))
            case Comparison():
                return self._comparison(literal)
            case Same(left, right) | Different(left, right):
                operator = SAME if isinstance(literal, Same) else DIFFERENT
                return Pattern((), (Test(operator, self.term(left), self.term(right)),))
            case Predicts(predictor, edge):
                return Pattern((self.edge(edge, predictor),))
        return Pattern((), (Test(DIFFERENT, 0, 0),))  # `false`

    def _comparison(self, comparison: Comparison) -> Pattern:
        left, operator, right = comparison.left, comparison.operator, comparison.right
        theirs = self.fresh() if isinstance(right, Attribute) else self.base.vocabulary.values.add(right)
        # Equal attributes share one variable, which makes equality an indexed join.
        ours = theirs if operator == "=" else self.fresh()
        links = [self.attribute(left, ours)]
        if isinstance(right, Attribute):
            links.append(self.attribute(right, theirs))
        if operator == "=":
            return Pattern(tuple(links))
        self.base.compares_values = True
        lower, upper = (theirs, ours) if operator.startswith(">") else (ours, theirs)
        return Pattern(tuple(links), (Test(_OPERATORS[operator], lower, upper),))


def joined(parts: Iterable[Pattern]) -> Pattern:
    parts = list(parts)
    links = dict.fromkeys(link for part in parts for link in part.links)
    return Pattern(tuple(links), tuple(test for part in parts for test in part.tests))
