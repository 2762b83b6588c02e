"""From a plain literal to links and tests."""

from hornbeam.graph.columns import EDGE
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.vocabulary import ANY_EDGE, ANY_NODE, ATTRIBUTE, PREDICTED, TYPES, Predicate
from hornbeam.matching.pattern import (
    AT_MOST,
    BELOW,
    DIFFERENT,
    LESS,
    NEGATED,
    SAME,
    UNEQUAL,
    Link,
    Pattern,
    Test,
)
from hornbeam.matching.triples import any_triple_arcs, triple_arc
from hornbeam.rules.scopes import edge_variables
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    NamedEdge,
    Predicts,
    Rule,
    Same,
    Term,
    Triple,
    Variable,
    local_name,
)
from hornbeam.storage.auxiliary import EDGE_PROPERTY, FIRST_TOKEN, LOCAL_EDGE, LOCAL_LABEL, STORED_UNKNOWN
from hornbeam.storage.fact_base import FactBase

_OPERATORS = {"!=": UNEQUAL, "<": LESS, ">": LESS, "<=": AT_MOST, ">=": AT_MOST}


class LiteralTranslation:
    """One rule in a fact base's ids. Its variables for nodes come first, then all others."""

    def __init__(self, base: FactBase, rule: Rule) -> None:
        self.base = base
        self.rule = rule
        self.variables = {variable: ~number for number, variable in enumerate(rule.variables)}
        self.terms: dict[Term, int] = dict(self.variables.items())
        """The term of each variable so far, and of each name that stands for its group of merged nodes."""
        self._next = len(self.variables)
        self.edges = {} if rule.is_plain else edge_variables(rule.head + rule.body)

    def fresh(self) -> int:
        self._next += 1
        return ~(self._next - 1)

    def term(self, term: Term) -> int:
        if term not in self.terms:
            if not isinstance(term, Variable):
                return self.base.vocabulary.nodes.add(term)
            self.terms[term] = self.fresh()
        return self.terms[term]

    def edge(self, edge: Edge, predictor: str | None = None) -> Link:
        if edge.relation is None:
            predicate = ANY_EDGE
        else:
            predicate = Predicate(EDGE if predictor is None else PREDICTED, edge.relation, predictor or "")
        return Link(self.base.arc(predicate), self.term(edge.subject), self.term(edge.object))

    def attribute(self, attribute: Attribute, value: int) -> Link:
        kind = EDGE_PROPERTY if attribute.node in self.edges else ATTRIBUTE
        return Link(self.base.arc(Predicate(kind, attribute.name)), self.term(attribute.node), value)

    def literal(self, literal: Literal) -> Pattern:
        """What must match for a literal to hold."""
        match literal:
            case Edge(_, node, target) if name := local_name(literal):
                arc = self.base.arc(Predicate(LOCAL_EDGE, name))
                return Pattern((Link(arc, self.term(node), self.term(target)),))
            case Label(_, node) if name := local_name(literal):
                return Pattern((Link(self.base.arc(Predicate(LOCAL_LABEL, name)), self.term(node), 0),))
            case Triple():
                return self._triple(literal)
            case Edge(relation, node, kind) if (
                relation == RDF_TYPE and relation not in self.base.graph.relations
            ):
                if isinstance(kind, str):
                    return self.literal(Label(kind, node))
                has_label = Link(self.base.arc(TYPES), self.term(node), label := self.fresh())
                return Pattern((has_label, Link(self.base.list_classes(), label, self.term(kind))))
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
            case NamedEdge(edge):
                link, number = self.edge(edge), self.term(literal.name)
                start, end = self.base.edge_arcs(str(edge.relation))
                return Pattern((link, Link(start, number, link.source), Link(end, number, link.target)))
        assert isinstance(literal, Contradiction)
        return Pattern((), (Test(DIFFERENT, 0, 0),))

    def _triple(self, triple: Triple) -> Pattern:
        subject, target = self.term(triple.subject), self.term(triple.object)
        if isinstance(triple.predicate, str):
            return Pattern((Link(triple_arc(self.base, triple.predicate), subject, target),))
        (has, named), arc = any_triple_arcs(self.base), self.fresh()
        naming = Link(named, arc, self.term(triple.predicate))
        return Pattern((Link(has, subject, arc), naming, Link(arc, subject, target)))

    def known(self, value: int) -> Pattern:
        """What must match for a value to be a known one."""
        tests = [Test(BELOW, value, FIRST_TOKEN)]
        if self.base.first_known:
            tests.append(Test(BELOW, self.base.first_known - 1, value))
        if not len(self.base.unknown_values):
            return Pattern((), tuple(tests))
        return Pattern((Link(self.base.arc(STORED_UNKNOWN), 0, value, sense=NEGATED),), tuple(tests))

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
        self.base.order_values()
        lower, upper = (theirs, ours) if operator.startswith(">") else (ours, theirs)
        return Pattern(tuple(links), (Test(_OPERATORS[operator], lower, upper),))
