"""Warnings of names in rules that nothing in the graph can match, which are usually typos."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import polars as pl

from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.names import Names
from hornbeam.graph.terms import literal_value
from hornbeam.rules.scopes import edge_variables
from hornbeam.rules.substitution import rewritten
from hornbeam.rules.syntax import (
    Assignment,
    Attribute,
    Call,
    Edge,
    Label,
    Literal,
    Part,
    PlainLiteral,
    Predicts,
    Rule,
    Triple,
    has_class_variable,
    local_name,
    parts_in,
)
from hornbeam.runtime.errors import did_you_mean
from hornbeam.runtime.messages import counted, notice

_MOST_WARNINGS = 10
_MOST_SPELLINGS = 20_000
_BLANK = " For any node, write `?`."


def warn_of_unknown_names(graph: Graph, rules: Sequence[Rule], defining: Sequence[Rule] = ()) -> list[Rule]:
    """Warn, and return the rules whose bodies have an unknown name. `@optional` rules are skipped.

    A name that a head of the `defining` rules could bring into the graph is known too.
    """
    known = {
        "relation": graph.relations,
        "label": graph.labels,
        "attribute": graph.attributes,
        "node": graph.nodes,
        "predicate": Names.of(graph.relations.series, graph.attributes.series, pl.Series([RDF_TYPE])),
    }

    def names(literals: Sequence[Literal]) -> Iterator[tuple[str, str]]:
        if all(isinstance(k, Edge) and k.relation != RDF_TYPE and not local_name(k) for k in literals):
            return chain.from_iterable(map(_names_of_edge, literals))  # Mined rules come by the thousand.
        is_typing = any(getattr(k, "relation", None) == RDF_TYPE for k in parts_in(literals))
        if is_typing and RDF_TYPE not in graph.relations:
            literals = [rewritten(literal, _as_label) for literal in literals]
        return _names(literals)

    defining = [*defining, *(rule for rule in rules if rule.is_local)]
    heads = [k.attribute if isinstance(k, Assignment) else k for rule in defining for k in rule.head]
    defined = dict.fromkeys(names(heads))
    defined |= {("predicate", name): None for kind, name in defined if kind in ("relation", "attribute")}
    if any(isinstance(k, Predicts) and k.edge.relation == "sameAs" for rule in rules for k in rule.body):
        defined["relation", "sameAs"] = None  # What `duplicates` predicts, and graphs seldom store.
    uses: dict[tuple[str, str], Rule] = {}
    for rule in (rules := [rule for rule in rules if not rule.optional]):
        for use in names(rule.head + rule.body):
            uses.setdefault(use, rule)
    if any(kind == "edge property" for kind, _ in uses):
        known["edge property"] = Names.of(unpacked(graph.edge_properties["properties"].unique())["name"])
    if any(map(has_class_variable, heads)):  # It may give any node's name as a label.
        defined |= {use: None for use in uses if use[0] == "label" and use[1] in graph.nodes}
    unknown = [(kind, name) for kind, name in uses if (kind, name) not in defined and name not in known[kind]]
    for kind, name in unknown[:_MOST_WARNINGS]:
        spellings = list(known[kind]) if len(known[kind]) <= _MOST_SPELLINGS else []
        spellings += [other for other in (f"<{name}>",) if other in known[kind]]
        spellings += [other for other_kind, other in defined if other_kind == kind]
        place = uses[kind, name].origin or str(uses[kind, name])
        hint = (
            _BLANK
            if (kind, name) == ("node", "_")
            else did_you_mean(name, spellings) or _hint(name, kind, known)
        )
        notice(f'Warning: {place}: the graph has no {kind} "{name}".{hint}')
    if (more := len(unknown) - _MOST_WARNINGS) > 0:
        notice(f"Warning: the graph lacks {counted(more, 'more name')} of the rules.")
    lacking = set(unknown)
    return [rule for rule in rules if not lacking.isdisjoint(names(rule.body))] if lacking else []


@lru_cache(maxsize=1 << 14)
def _names_of_edge(edge: Literal) -> tuple[tuple[str, str], ...]:
    return tuple(_names([edge]))


def _as_label(part: Part) -> Label | None:
    if isinstance(part, Edge) and part.relation == RDF_TYPE:
        return Label(part.object if isinstance(part.object, str) else None, part.subject)
    return None


def _hint(name: str, kind: str, known: Mapping[str, Names]) -> str:
    """The name may be that of another kind of thing, or the end of an IRI."""
    if other := next((other for other, names in known.items() if name in names), None):
        return f" It has {'an' if other[0] in 'ae' else 'a'} {other} of that name."
    names = known[kind].series
    iris = names.filter(names.str.ends_with(f"/{name}") | names.str.ends_with(f"#{name}"))
    return f" Did you mean <{iris[0]}>?" if len(iris) else ""


def _names(literals: Sequence[Literal]) -> Iterator[tuple[str, str]]:
    computing = [literal for literal in literals if not isinstance(literal, PlainLiteral)]
    edges = edge_variables(computing)
    arguments = {k for part in parts_in(computing) if isinstance(part, Call) for k in part.arguments}
    for part in parts_in(literals):
        match part:
            case str() if part not in arguments and literal_value(part) is None:
                yield "node", part
            case Triple(_, str(name), _):
                yield "predicate", name
            case Edge(str(name), _, _):
                yield "relation", name
            case Label(str(name), _):
                yield "label", name
            case Attribute(node, name):
                yield "edge property" if node in edges else "attribute", name
