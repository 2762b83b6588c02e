"""Property paths: from triples, to triples, and in SPARQL's notation."""

from collections.abc import Sequence
from itertools import count, pairwise

import polars as pl

from hornbeam.graph.columns import EDGE, NO_FACTS
from hornbeam.graph.iris import BLANK, RDF
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import RdfTerm, Schema, is_blank
from hornbeam.rules.prefixes import prefixed
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.shapes.model import (
    ALTERNATIVE,
    INVERSE,
    ONE_OR_MORE,
    SEQUENCE,
    SH,
    ZERO_OR_MORE,
    ZERO_OR_ONE,
    ComplexPath,
    PropertyPath,
)

_SIGNS = {ZERO_OR_MORE: "*", ONE_OR_MORE: "+", ZERO_OR_ONE: "?"}
_DEEPEST, _MOST_STEPS = 40, 2000

RdfTriple = tuple[str, str, RdfTerm]


def read_path(schema: Schema, start: RdfTerm, what: str) -> PropertyPath:
    """If it is malformed, the error calls it `what`."""
    flaw, steps = f"{schema.source}: {what} is not a well-formed path: ", count()

    def path_at(node: RdfTerm, within: tuple[RdfTerm, ...]) -> PropertyPath:
        if isinstance(node, Value):
            raise HornbeamError(f"{flaw}{schema.spelled(node)} is a literal. Name a predicate.")
        require(node not in within, f"{flaw}it holds itself.")
        is_small = len(within) <= _DEEPEST and next(steps) < _MOST_STEPS
        require(is_small, f"{flaw}the limits are {_MOST_STEPS:,} parts, nested {_DEEPEST} deep.")
        if schema.is_list(node):
            operator, parts = SEQUENCE, schema.members(node, what)
        elif not is_blank(node):
            return node
        else:
            found = [
                (k, part) for k in (ALTERNATIVE, INVERSE, *_SIGNS) for part in schema.objects(node, SH + k)
            ]
            require(len(found) == 1, f"{flaw}a blank node needs exactly one property such as sh:inversePath.")
            [(operator, part)] = found
            parts = schema.members(part, what) if operator == ALTERNATIVE else [part]
        require(
            operator not in (SEQUENCE, ALTERNATIVE) or len(parts) >= 2, f"{flaw}a list needs two members."
        )
        return ComplexPath(operator, tuple(path_at(part, (*within, node)) for part in parts))

    return path_at(start, ())


def path_text(path: PropertyPath, is_nested: bool = False) -> str:
    if isinstance(path, str):
        return iri_text(path)
    parts = [path_text(part, True) for part in path.parts]
    if path.operator in (SEQUENCE, ALTERNATIVE):
        text = ("/" if path.operator == SEQUENCE else "|").join(parts)
    else:
        text = f"^{parts[0]}" if path.operator == INVERSE else parts[0] + _SIGNS[path.operator]
    return f"({text})" if is_nested else text


def iri_text(name: str) -> str:
    return name if is_blank(name) else prefixed(name) or f"<{name}>"


class TripleList(list[RdfTriple]):
    """Triples to write, with blank nodes of their own for lists and paths."""

    def __init__(self, stem: str) -> None:
        self._blanks = (f"{BLANK}{stem}{number}" for number in count(1))

    def blank(self) -> str:
        return next(self._blanks)

    def of_list(self, members: Sequence[RdfTerm]) -> str:
        cells = [*(self.blank() for _ in members), RDF + "nil"]
        for member, (cell, rest) in zip(members, pairwise(cells), strict=True):
            self += [(cell, RDF + "first", member), (cell, RDF + "rest", rest)]
        return cells[0]

    def of_path(self, path: PropertyPath) -> str:
        if isinstance(path, str):
            return path
        parts = list(map(self.of_path, path.parts))
        if path.operator == SEQUENCE:
            return self.of_list(parts)
        target = self.of_list(parts) if path.operator == ALTERNATIVE else parts[0]
        self.append((node := self.blank(), SH + path.operator, target))
        return node

    def to_facts(self) -> pl.DataFrame:
        rows = [
            (*triple[:2], k, EDGE) if isinstance(k := triple[2], str) else (*triple[:2], k.text, k.kind)
            for triple in self
        ]
        return pl.DataFrame(rows, NO_FACTS.schema, orient="row")
