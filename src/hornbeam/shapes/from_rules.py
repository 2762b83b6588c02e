"""Constraints as shapes, for the rules whose violations a Core shape finds exactly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple, cast

import numpy as np

from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.rows import TARGET
from hornbeam.graph.values import NUMBER, TAGGED_TEXT, XSD, Value
from hornbeam.rules.syntax import (
    Aggregate,
    Attribute,
    Comparison,
    Contradiction,
    Edge,
    Label,
    Literal,
    Membership,
    Negation,
    Rule,
    Same,
    ValueComparison,
    Variable,
    parts_in,
    title_of,
)
from hornbeam.shapes.model import INVERSE, SUBCLASS_OF


class Iri(NamedTuple):
    """A term of SHACL or RDF, where a plain string is a name in the graph."""

    text: str


Description = dict[str, Any]
"""A blank node's values by parameter: names, `Iri`s, `Value`s, descriptions, or lists of these."""

_FOCUS = Variable("x")
"""What a proposal calls the node that it is about."""
_BOUNDS = {">=": "minInclusive", "<=": "maxInclusive", ">": "minExclusive", "<": "maxExclusive"}


class ShapeWriter:
    """The graph tells where the two languages would differ, as they do on subclasses and on years."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        arc = 2 * graph.relations.find(SUBCLASS_OF)
        self._superclasses = set(graph.nodes.decode(graph.adjacency.pairs(arc)[1])) if arc >= 0 else set()
        years = graph.notation.spellings.filter(datatype=XSD + "gYear")["relation"]
        self._unusable = {*years, *(name for name in graph.attributes if name in graph.relations)}

    def shape_for(self, rule: Rule) -> Description | None:
        parts = list(parts_in(rule.head + rule.body))
        names = {
            k.name if isinstance(k, Attribute) else k.relation
            for k in parts
            if isinstance(k, Attribute | Edge)
        }
        labels = {literal.label for literal in rule.body if isinstance(literal, Label)}
        rest = tuple(literal for literal in rule.body if not isinstance(literal, Label))
        if len(rule.head) != 1 or len(labels) > 1 or None in names | labels or names & self._unusable:
            return None
        label = labels.pop() if labels else None
        found = self._of_nodes(rule.head[0], rest, label) or (
            None if label else self._of_edges(rule.head[0], rest)
        )
        if found is None:
            return None
        target, asked = found
        message = {"message": Value.of(rule.message or title_of(rule))}
        if label in self._superclasses:  # SHACL would target its subclasses too.
            return {"targetClass": label, "or": [{"not": self._labelled(label)}, asked], **message}
        target = {"targetClass": label} if label else target
        return (
            target | ({"property": asked | message} if "path" in asked else asked | message)
            if target
            else None
        )

    def _labelled(self, label: str | None) -> Description:
        if label in self._superclasses:
            return {"property": {"path": Iri(RDF_TYPE), "hasValue": label}}
        return {"class": label}

    def _counted(self, label: str | None, **bounds: int) -> Description:
        """`Min` and `Max` for the values that have a label, or for all."""
        if label is None:
            return {f"{side.lower()}Count": Value.of(bound) for side, bound in bounds.items()}
        limits = {f"qualified{side}Count": Value.of(bound) for side, bound in bounds.items()}
        return {"qualifiedValueShape": self._labelled(label), **limits}

    def _kinds(self, *attributes: str) -> set[str]:
        graph = self.graph
        rows = graph.rows(
            graph.attribute_arc(graph.attributes.find(k)) for k in attributes if k in graph.attributes
        )
        return set(graph.values.decode(np.unique(rows[:, TARGET]))["kind"].unique())

    def _of_edges(self, head: Literal, body: Sequence[Literal]) -> tuple[Description, Description] | None:
        """The target and what is asked of it."""
        match head, body:
            case Same(x, y), (Edge(name, a, b), Edge(other, c, d)) if name == other:
                if (b, d) == (x, y) and a == c:
                    return {"targetSubjectsOf": name}, {"path": name, **self._counted(None, Max=1)}
                if (a, c) == (x, y) and b == d:
                    return {"targetObjectsOf": name}, {"path": {INVERSE: name}, **self._counted(None, Max=1)}
            case Contradiction(), (Edge(name, a, b), Edge(other, c, d)) if (name, a, b) == (other, d, c):
                return {"targetSubjectsOf": name}, {"path": {INVERSE: name}, "disjoint": name}
            case Contradiction(), (Edge(name, a, b),) if a == b:
                return {"targetSubjectsOf": name}, {"disjoint": name}
            case Label(label, end), (Edge(name, a, b),) if a != b:
                at_fault = (
                    {"path": name, "node": self._labelled(label)}
                    if label in self._superclasses
                    else {"path": name, "class": label}
                )
                return {"targetSubjectsOf": name}, self._labelled(label) if end == a else at_fault
        return None

    def _of_nodes(
        self, head: Literal, body: Sequence[Literal], label: str | None
    ) -> tuple[Description, Description] | None:
        """The target for want of a label, and what is asked of it."""
        asked: Description | None = None
        match head, body:
            case Attribute(_, name), ():
                return {}, {"path": name, **self._counted(None, Min=1)}
            case Contradiction(), (Negation(inside),):
                return self._of_count(inside, Min=1)
            case Contradiction(), (ValueComparison(Aggregate("count", (_,), inside), sign, Value(_, text)),):
                limits = {"!=": ["Min", "Max"], "<": ["Min"], ">": ["Max"]}.get(sign)
                return self._of_count(inside, **dict.fromkeys(limits, int(text))) if limits else None
            case Contradiction(), (ValueComparison(Attribute(_, name), "=", Variable()), Negation(tests)):
                asked = _of_value(tests)
            case Contradiction(), (Comparison(Attribute(_, name) as one, "!=", other),) if one == other:
                if all(kind.startswith(TAGGED_TEXT) for kind in self._kinds(name)):
                    asked = {"uniqueLang": Value.of(True)}
                elif len(self._kinds(name)) == 1:
                    asked = self._counted(None, Max=1)
            case Contradiction(), (Comparison(Attribute(x, name), ">", Attribute(y, later)),) if x == y:
                asked = {"lessThanOrEquals": later} if len(self._kinds(name, later)) == 1 else None
            case Same(), (Comparison(Attribute(_, name), "=", Attribute(_, other)), *apart) if name == other:
                is_only_holder = {"path": {INVERSE: name}, **self._counted(label, Max=1)}
                exempt = [k.right for k in apart if isinstance(k, Comparison) and k.operator == "!="]
                if len(exempt) == len(apart):
                    asked = (
                        {"or": [{"in": exempt}, is_only_holder]}
                        if exempt
                        else {"node": {"property": is_only_holder}}
                    )
        return ({"targetSubjectsOf": name}, {"path": name, **asked}) if asked else None

    def _of_count(self, body: Sequence[Literal], **bounds: int) -> tuple[Description, Description] | None:
        match body:
            case (Edge(name, subject, _), *sort) if len(sort) <= 1 and all(
                isinstance(k, Label) for k in sort
            ):
                path = name if subject == _FOCUS else {INVERSE: name}
                return {}, {
                    "path": path,
                    **self._counted(cast(Label, sort[0]).label if sort else None, **bounds),
                }
        return None


def _of_value(tests: Sequence[Literal]) -> Description | None:
    asked: Description = {}
    for test in tests:
        match test:
            case Membership(Variable(), choices):
                asked["in"] = list(choices)
            case ValueComparison(Variable(), "matches", pattern):
                asked["pattern"] = pattern
            case ValueComparison(Variable(), sign, Value(kind, text)) if sign in _BOUNDS and kind == NUMBER:
                is_whole = text.lstrip("-").isdigit()
                asked[_BOUNDS[sign]] = (
                    Value(NUMBER, text) if is_whole else Value(XSD + "decimal", f"{Decimal(text):f}")
                )
            case _:
                return None
    return asked
