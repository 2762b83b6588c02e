"""The triples of an ontology or of shapes, to look up one at a time."""

from collections.abc import Mapping
from typing import Any, Unpack

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NODE
from hornbeam.graph.iris import BLANK, OWL, RDF, RDF_TYPE
from hornbeam.graph.values import Value
from hornbeam.io.graphs.options import ReadArguments, ReadOptions
from hornbeam.io.graphs.reader import Reader
from hornbeam.io.sources import flatten, is_path
from hornbeam.rules.prefixes import using_prefixes
from hornbeam.rules.syntax import format_name, format_value
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import notice

RdfTerm = str | Value
"""The name of an IRI or a blank node, or a literal as it was written."""

_FIRST, _REST, _NIL = RDF + "first", RDF + "rest", RDF + "nil"


def is_blank(term: RdfTerm) -> bool:
    return isinstance(term, str) and term.startswith(BLANK)


class Schema:
    """Triples in the order of their files, each once. A label is a triple of `rdf:type` again."""

    def __init__(self, facts: pl.DataFrame, prefixes: Mapping[str, str], source: str) -> None:
        """`source` names the files in messages."""
        self.prefixes, self.source = prefixes, source
        relation = pl.when(pl.col("kind") == LABEL).then(pl.lit(RDF_TYPE)).otherwise("relation")
        facts = facts[FACT_COLUMNS].cast(pl.String).filter(pl.col("kind") != NODE)
        self.triples = facts.with_columns(relation=relation).unique(maintain_order=True)
        parts = self.triples.partition_by("relation", as_dict=True, include_key=False)
        self._tables = {str(predicate): part for (predicate,), part in parts.items()}
        self._objects: dict[str, dict[str, list[RdfTerm]]] = {}
        self._imports = list(dict.fromkeys(target for _, target in self.pairs(OWL + "imports")))

    @property
    def predicates(self) -> list[str]:
        return list(self._tables)

    def by_subject(self, predicate: str) -> Mapping[str, list[RdfTerm]]:
        """The objects of each subject that has the predicate."""
        if predicate not in self._objects:
            found = self._objects[predicate] = {}
            rows = self._tables[predicate].iter_rows() if predicate in self._tables else ()
            for subject, target, kind in rows:
                found.setdefault(subject, []).append(target if kind in (EDGE, LABEL) else Value(kind, target))
        return self._objects[predicate]

    def objects(self, subject: str, predicate: str) -> list[RdfTerm]:
        return self.by_subject(predicate).get(subject, [])

    def pairs(self, predicate: str) -> list[tuple[str, RdfTerm]]:
        return [(subject, k) for subject, objects in self.by_subject(predicate).items() for k in objects]

    def subjects(self, predicate: str, target: RdfTerm) -> list[str]:
        return [subject for subject, objects in self.by_subject(predicate).items() if target in objects]

    def is_list(self, term: RdfTerm) -> bool:
        """Whether it starts a list, whole or not."""
        return term == _NIL or term in self.by_subject(_FIRST) or term in self.by_subject(_REST)

    def members(self, start: RdfTerm, what: str) -> list[RdfTerm]:
        """The members of a list. If it is malformed, the error calls it `what`, as in `the sh:in of ex:A`."""
        cells: dict[str, RdfTerm] = {}
        while start != _NIL:
            flaw = f"{self.source}: {what} is not a well-formed list: "
            if isinstance(start, Value) or not self.is_list(start):
                raise HornbeamError(f"{flaw}{self.spelled(start)} is no list. Write it as `( a b )`.")
            require(start not in cells, f"{flaw}it runs in a circle. End it with rdf:nil.")
            firsts, rests = self.objects(start, _FIRST), self.objects(start, _REST)
            counts = f"member {len(cells) + 1} has {len(firsts)} rdf:first and {len(rests)} rdf:rest"
            require(len(firsts) == len(rests) == 1, f"{flaw}{counts}. Give it one of each.")
            cells[start], start = firsts[0], rests[0]
        return list(cells.values())

    def notice_imports(self) -> None:
        """Once, though a file may be both an ontology and shapes."""
        targets, self._imports = self._imports, []
        for target in map(self.spelled, targets):
            notice(f"{self.source} imports {target}, which is not fetched. If it is needed, give it too.")

    def spelled(self, term: RdfTerm) -> str:
        """A term as a message shows it."""
        with using_prefixes(self.prefixes):
            return format_value(term) if isinstance(term, Value) else format_name(term)


def read_schema(sources: Any, **options: Unpack[ReadArguments]) -> Schema:
    """One schema from a path, a `Graph` or a list of them. Each source keeps its own blank nodes."""
    parts = list(flatten([sources]))
    facts, notation, _ = Reader(ReadOptions(**options)).read(parts)
    source = ", ".join(str(part) if is_path(part) else "the given graph" for part in parts)
    require(not facts.is_empty(), f"There are no triples in {source}. Check that the file was saved.")
    return Schema(facts, notation.prefixes, source)
