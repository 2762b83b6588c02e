"""What the page's rows are made of. Each text and each drawing is stored once, and rows number them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL
from hornbeam.graph.graph import Graph
from hornbeam.graph.joins import targets_of
from hornbeam.graph.values import Value
from hornbeam.reporting.names import short_name, shown_names
from hornbeam.rules.drawing import DrawingShape, Role, Statement, shape_of, statements_of
from hornbeam.rules.prefixes import Prefixes
from hornbeam.rules.syntax import Attribute, Comparison, Literal

_NAMES = ("node", "label", "relation")

PageRow = dict[str, Any]
PageFact = tuple[int, int, int, str]
"""The words of the subject, the relation and the object, and then the role."""


def stored_statement(fact: Sequence[str], role: Role) -> Statement:
    """For a row of a facts table."""
    subject, relation, target, kind = fact
    return Statement(
        subject, relation, target, "node" if kind == EDGE else "label" if kind == LABEL else "value", role
    )


def matched_statements(literals: Iterable[Literal], role: Role) -> list[Statement]:
    """For the literals of a match, in which a node's value reads as it does in a facts table."""
    found = []
    for literal in literals:
        match literal:
            case Comparison(Attribute(str(node), name), "=", Value() as value):
                found.append(Statement(node, name, value.text, "value", role))
            case _:
                found += statements_of([literal], role)
    return found


class Words:
    def __init__(self, graph: Graph, original: Graph) -> None:
        """What `graph` has and `original` lacks is due to decisions, and is shown so."""
        self.graph = graph
        self.shapes: dict[DrawingShape, int] = {}
        self._numbers: dict[tuple[str, str], int] = {}
        self._accepted: set[tuple[str, ...]] = set()
        if graph is not original:
            added = graph.to_frame()[FACT_COLUMNS].join(original.to_frame(), FACT_COLUMNS, "anti")
            self._accepted = {stored_statement(fact, "known") for fact in added.iter_rows()}

    def number(self, text: str, kind: str = "text") -> int:
        """A node, a label, a relation, a place or a text is shortened for the reader. A value stays whole."""
        return self._numbers.setdefault((kind, text), len(self._numbers))

    def fact(self, statement: Statement) -> PageFact:
        subject, relation, target, kind, role = statement
        parts = self.number(subject, "node"), self.number(relation, "relation"), self.number(target, kind)
        return (*parts, "accepted" if statement in self._accepted else role)

    def drawn(self, statements: Iterable[Statement]) -> PageRow:
        """`facts`, and the `shape` that draws them. A fact keeps the role that it has first."""
        distinct: dict[tuple[str, ...], Statement] = {}
        for statement in statements:
            distinct.setdefault(statement[:-1], statement)
        shape = self.shapes.setdefault(shape_of(list(distinct.values())), len(self.shapes))
        return {"facts": list(map(self.fact, distinct.values())), "shape": shape}

    def nodes(self) -> dict[str, int]:
        return {name: number for (kind, name), number in self._numbers.items() if kind == "node"}

    def listed(self, folder: str) -> PageRow:
        """The `words`, the `ids` of those that are shown under another name, and notes for `namesakes`."""
        nodes = self.nodes()
        names = [name for kind, name in self._numbers if kind in ("node", "label")]
        named = dict(zip(names, shown_names(self.graph, names), strict=True))
        shown: dict[str, Callable[[str], str]] = {
            "node": named.__getitem__,
            "label": named.__getitem__,
            "relation": short_name,
            "place": lambda place: place.replace(folder, ""),
            "text": Prefixes(self.graph.notation.prefixes, with_dots=True).respelled,
        }
        words = [shown.get(kind, str)(name) for kind, name in self._numbers]
        ids = {n: name for (kind, name), n in self._numbers.items() if name != words[n] and kind in _NAMES}
        uses = Counter(named[name] for name in nodes)
        namesakes = _qualifiers(self.graph, {name: named[name] for name in nodes if uses[named[name]] > 1})
        return {"words": words, "ids": ids, "namesakes": {nodes[name]: k for name, k in namesakes.items()}}


def _qualifiers(graph: Graph, shown: dict[str, str]) -> dict[str, str]:
    """What tells apart nodes that are shown under one name: a label if that does, or else the id."""
    names = pl.Series(list(shown), dtype=pl.String)
    owners, labels = targets_of(graph, graph.type_arc, graph.nodes.encode(names))
    label_of = dict(zip(names[owners], map(short_name, graph.labels.decode(labels)), strict=True))
    uses = Counter((text, label_of.get(name)) for name, text in shown.items())
    found = {}
    for name, text in shown.items():
        is_told = name in label_of and uses[text, label_of[name]] == 1
        found[name] = label_of[name] if is_told else name if short_name(name) == text else short_name(name)
    return {name: qualifier for name, qualifier in found.items() if qualifier != shown[name]}
