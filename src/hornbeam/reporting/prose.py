"""A reason, cut into the facts and nodes that it names and the text between them."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.graph.columns import LABEL_RELATION
from hornbeam.graph.graph import Graph
from hornbeam.reporting.annotations import NAME
from hornbeam.reporting.names import short_name
from hornbeam.rules.drawing import Statement

ANY = "?"
"""The open end of a question."""

_TERM = rf"(?:{NAME})(?=[,)])|[^,()]+"
_PIECE = re.compile(
    rf"(?P<predicate>{NAME})\((?P<first>{_TERM})(?:, (?P<second>{_TERM}))?\)"
    rf"|(?P<owner>{NAME})\.(?P<attribute>{NAME})"
    rf"(?: = (?P<value>-?\d[\d.e+-]*(?<!\.)|{NAME})(?:@[\w-]+|\^\^<\S+>)?)?"
    rf"|(?<=the labels of )(?P<labelled>{NAME})"
    rf"|(?P<rival>{NAME})(?= (?:and [\d,]+ others? are|is) likelier)"
    # A number's reason names a neighbour, and then the edge to it.
    r"|(?<= of )(?P<neighbour>[^,]+)(?=,[^(]*\((?:it, (?P=neighbour)|(?P=neighbour), it)\))"
    rf"|{NAME}"
)


class Node(NamedTuple):
    name: str


Piece = str | Node | Statement


def _unquoted(name: str) -> str:
    try:
        return str(json.loads(name)) if name.startswith('"') else name
    except ValueError:  # A number's reason does not escape its names.
        return name


def _pieces(found: re.Match[str], graph: Graph) -> list[Piece]:
    match {group: _unquoted(text) for group, text in found.groupdict().items() if text is not None}:
        case {"predicate": relation, "first": subject, "second": target} if relation in graph.relations:
            if subject == "it":  # So a number's reason calls the node that has it.
                return [f"{short_name(relation)} ", Node(target)]
            return [Statement(subject, relation, target, "node", "known")]
        case {"predicate": label, "first": node} if label in graph.labels:
            return [Statement(node, LABEL_RELATION, label, "label", "known")]
        case {"owner": node, "attribute": name} as parts if name in graph.attributes:
            return [Statement(node, name, parts.get("value", ANY), "value", "known")]
        case {"labelled": node} | {"rival": node} | {"neighbour": node}:
            return [Node(node)]
    return []


def pieces_of(reason: str, graph: Graph) -> Iterator[Piece]:
    """Whatever is not recognised stays text."""
    done = 0
    for found in _PIECE.finditer(reason):
        if pieces := _pieces(found, graph):
            yield from filter(None, [reason[done : found.start()].replace(" :- ", ", because "), *pieces])
            done = found.end()
    yield from filter(None, [reason[done:]])
