"""Rules over property nodes, in the rule language's own words for labels and values."""

from collections import defaultdict
from dataclasses import replace

from hornbeam.graph.columns import LABEL
from hornbeam.graph.properties import MARK, TYPE_RELATION, is_property, property_value
from hornbeam.graph.values import Value
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Different,
    Edge,
    Label,
    Literal,
    Rule,
    Term,
    format_literal,
    format_name,
    format_term,
    format_value,
    terms_of,
)


def _attribute(edge: Edge) -> Attribute:
    return Attribute(edge.subject, str(edge.relation).removeprefix(MARK))


def shown_node(name: str) -> str:
    value = property_value(name) if is_property(name) else Value(LABEL, name)
    return format_name(value.text) if value.kind == LABEL else format_value(value)


def plain_literal(edge: Edge) -> Literal:
    """For an edge whose object is a name."""
    if not is_property(edge.relation):
        return edge
    value = property_value(str(edge.object))
    is_label = edge.relation == TYPE_RELATION
    return Label(value.text, edge.subject) if is_label else Comparison(_attribute(edge), "=", value)


def edge_text(edge: Edge) -> str:
    """A fact or a question."""
    if not is_property(edge.relation) or isinstance(edge.object, str):
        return format_literal(plain_literal(edge))
    if edge.relation == TYPE_RELATION:
        return f"the labels of {format_term(edge.subject)}"
    return format_literal(_attribute(edge))


def plain_rule(rule: Rule, match: Rule | None = None) -> Rule | None:
    """A value's variable becomes an equality. No variable stands for a label, so that takes a `match`."""
    literals: list[Literal | None] = [*rule.head, *rule.body]
    places: dict[Term, list[tuple[int, Edge]]] = defaultdict(list)
    for place, edge in enumerate(literals):
        if isinstance(edge, Edge) and is_property(edge.relation):
            places[edge.object].append((place, edge))
    for term, found in places.items():
        is_shared_value = len(found) == 2 and all(edge.relation != TYPE_RELATION for _, edge in found)
        if is_shared_value and not isinstance(term, str):
            (first, left), (second, right) = found
            literals[first], literals[second] = Comparison(_attribute(left), "=", _attribute(right)), None
        elif isinstance(term, str) or match is not None:
            for place, edge in found:
                name = terms_of((*match.head, *match.body)[place])[1] if match else term
                literals[place] = plain_literal(replace(edge, object=name))
        else:
            return None
    head, *body = (
        k for k in literals if k and not (isinstance(k, Different) and places.keys() & terms_of(k))
    )
    return replace(rule, head=(head,), body=tuple(body))
