"""Warnings of names in rules that nothing in the graph can match, which are usually typos."""

from collections.abc import Iterator, Mapping, Sequence

from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.names import Names
from hornbeam.rules.scopes import edge_variables
from hornbeam.rules.syntax import Assignment, Attribute, Edge, Label, Literal, PlainLiteral, Rule, parts_in
from hornbeam.runtime.errors import HornbeamError, did_you_mean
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
    }
    heads = [k.attribute if isinstance(k, Assignment) else k for rule in defining for k in rule.head]
    defined = dict.fromkeys(_names(heads))
    typing = next((rule for rule in rules if ("relation", RDF_TYPE) in _names(rule.head + rule.body)), None)
    uses: dict[tuple[str, str], Rule] = {}
    for rule in (rules := [rule for rule in rules if not rule.optional]):
        for use in _names(rule.head + rule.body):
            uses.setdefault(use, rule)
    if any(kind == "edge property" for kind, _ in uses):
        known["edge property"] = Names.of(unpacked(graph.edge_properties["properties"].unique())["name"])
    if typing and RDF_TYPE not in graph.relations:
        raise HornbeamError(
            f"{typing.origin or typing}: rdf:type gives labels, and is no relation. "
            "Write the class as a label: ex:Pet(?x) in place of rdf:type(?x, ex:Pet). "
            "A variable cannot stand for a class."
        )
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
    return [rule for rule in rules if not lacking.isdisjoint(_names(rule.body))] if lacking else []


def _hint(name: str, kind: str, known: Mapping[str, Names]) -> str:
    """The name may be that of another kind of thing, or the end of an IRI."""
    if other := next((other for other, names in known.items() if name in names), None):
        return f" It has {'an' if other[0] in 'ae' else 'a'} {other} of that name."
    names = known[kind].series
    iris = names.filter(names.str.ends_with(f"/{name}") | names.str.ends_with(f"#{name}"))
    return f" Did you mean <{iris[0]}>?" if len(iris) else ""


def _names(literals: Sequence[Literal]) -> Iterator[tuple[str, str]]:
    edges = {} if all(isinstance(k, PlainLiteral) for k in literals) else edge_variables(literals)
    for part in parts_in(literals):
        match part:
            case str():
                yield "node", part
            case Edge(str(name), _, _):
                yield "relation", name
            case Label(str(name), _):
                yield "label", name
            case Attribute(node, name):
                yield "edge property" if node in edges else "attribute", name
