"""A patch in SPARQL Update."""

from collections.abc import Iterable, Iterator

import polars as pl

from hornbeam.checking.edits import FROM_NEW, NEW
from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, PROPERTIES
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.iris import BLANK, RDF_REIFIES, RDF_TYPE
from hornbeam.graph.values import UNKNOWN
from hornbeam.io.files import PathLike, ending_of
from hornbeam.io.graphs.rdf import DEFAULT_BASE
from hornbeam.io.graphs.rdf_output import checked_base, rdf_literal, rdf_namer
from hornbeam.io.graphs.scopes import blank_nodes
from hornbeam.repair.blank_nodes import Fact, blank_ends, descriptions
from hornbeam.repair.changes import WHOLE, Changes
from hornbeam.repair.refusals import Refusals
from hornbeam.runtime.messages import notice

_MARK = "<urn:hornbeam:blank-node>"
_WITH_NAMED_GRAPHS = (".nq", ".nquads", ".trig", ".jsonld")


def sparql_patch(changes: Changes, path: PathLike, base: str | None) -> Iterator[str]:
    text = " ;\n".join(_SparqlPatch(changes, path, base).operations())
    if f"<{DEFAULT_BASE}" in text:
        notice(
            f"{path}: relative IRIs were resolved against {DEFAULT_BASE}. Give the store's own with `base=`."
        )
    yield f"# Written by hornbeam apply. Send it as one request.\n{text}\n"


class _SparqlPatch:
    """A request cannot name a blank node. So each is first found by its facts, and marked for the while."""

    def __init__(self, changes: Changes, path: PathLike, base: str | None) -> None:
        notation = changes.graph.notation
        self._changes, self._numbers = changes, dict[str, int]()
        self._term = rdf_namer(path, checked_base(base), notation.schemes, [])
        endings = [ending_of(origin.source) for origin in notation.origins]
        self._has_graphs = any(ending in _WITH_NAMED_GRAPHS for ending in endings) if endings else True

    def operations(self) -> Iterator[str]:
        changes = self._changes
        before, after = (facts.drop_nulls(PROPERTIES) for facts in (changes.before, changes.after))
        annotated = pl.concat([before, after]).filter(pl.struct(WHOLE).is_unique())
        annotated = annotated[FACT_COLUMNS].unique(maintain_order=True)
        images = changes.fates[NEW].drop_nulls().rename(FROM_NEW)
        new = pl.concat([images, changes.additions[FACT_COLUMNS]])
        yield from self._marks(blank_nodes(pl.concat([changes.fates[FACT_COLUMNS], new, annotated])))
        yield from self._moves() if self._has_graphs else self._data("DELETE", changes.fates)
        yield from self._data("INSERT", changes.additions if self._has_graphs else new)
        yield from self._annotations(annotated)
        if self._numbers:
            yield f"DELETE WHERE {{ ?node {_MARK} ?number }}"

    def _marks(self, nodes: set[str]) -> Iterator[str]:
        refusals = Refusals(self._changes)
        for node, facts in descriptions(self._changes.before, nodes):
            if not facts:
                refusals.add(f"the facts of the blank node {node} do not tell it from another", node)
                continue
            number = self._numbers[node] = len(self._numbers)
            patterns = (self._anywhere(self._triple(fact), f"?g{at}") for at, fact in enumerate(facts))
            where = f"{self._marked(facts, node)}{' '.join(patterns)} FILTER isBlank(?b{number})"
            yield f"INSERT {{ ?b{number} {_MARK} {number} }} WHERE {{ {where} }}"
        refusals.settle("SPARQL")

    def _anywhere(self, pattern: str, graph: str) -> str:
        return f"{{ {pattern} }} UNION {{ GRAPH {graph} {{ {pattern} }} }}" if self._has_graphs else pattern

    def _name(self, name: str) -> str:
        return f"?b{self._numbers[name]}" if name.startswith(BLANK) else str(self._term(name))

    def _triple(self, fact: Fact, end: str = " .") -> str:
        subject, relation, target, kind = fact
        predicate = self._term(RDF_TYPE if kind == LABEL else relation, False)
        term = self._name(target) if kind in (EDGE, LABEL) else rdf_literal(target, kind)
        return f"{self._name(subject)} {predicate} {term}{end}"

    def _marked(self, facts: Iterable[Fact], unmarked: str = "") -> str:
        """The patterns that bind the blank nodes of these facts."""
        numbers = {self._numbers[name] for fact in facts for name in blank_ends(fact) if name != unmarked}
        return "".join(f"?b{number} {_MARK} {number} . " for number in sorted(numbers))

    def _data(self, verb: str, facts: pl.DataFrame) -> Iterator[str]:
        rows = facts[FACT_COLUMNS].remove(kind=UNKNOWN).unique(maintain_order=True).rows()
        if lines := [f"  {self._triple(fact)}\n" for fact in rows if not blank_ends(fact)]:
            yield f"{verb} DATA {{\n{''.join(lines)}}}"
        for fact in filter(blank_ends, rows):
            yield f"{verb} {{ {self._triple(fact)} }} WHERE {{ {self._marked([fact])}}}"

    def _moves(self) -> Iterator[str]:
        """A fact that is replaced or merged stays in the graphs that held it."""
        fates = self._changes.fates.remove(kind=UNKNOWN).select(*FACT_COLUMNS, *NEW)
        for row in fates.unique(maintain_order=True).iter_rows():
            facts = [row[:4]] if row[-1] is None else [row[:4], row[4:]]
            triples = list(map(self._triple, facts))
            for within in ("{}", "GRAPH ?g {{ {} }}"):
                old, *new = map(within.format, triples)
                insert = f" INSERT {{ {new[0]} }}" if new else ""
                yield f"DELETE {{ {old} }}{insert} WHERE {{ {self._marked(facts)}{old} }}"

    def _annotations(self, edges: pl.DataFrame) -> Iterator[str]:
        """The reifiers of these edges are written anew."""
        for edge in edges.iter_rows():
            reifies = f"?r <{RDF_REIFIES}> <<( {self._triple(edge, '')} )>> . ?r ?p ?o ."
            is_plain = "FILTER isBlank(?r) FILTER NOT EXISTS { ?r ?q ?n FILTER (isIRI(?n) || isBlank(?n)) }"
            for within in ("{}", "GRAPH ?g {{ {} }}")[: 1 + self._has_graphs]:
                where = self._marked([edge]) + within.format(f"{reifies} {is_plain}")
                yield f"DELETE {{ {within.format('?r ?p ?o')} }} WHERE {{ {where} }}"
        rows = self._changes.after.join(edges, FACT_COLUMNS, "semi", maintain_order="left")
        for (row,), values in unpacked(rows[PROPERTIES]).group_by("row", maintain_order=True):
            edge = rows.row(row)[:4]
            parts = (
                f"{self._term(name, False)} {rdf_literal(text, kind)}"
                for _, name, kind, text in values.rows()
            )
            reifier = f"[] <{RDF_REIFIES}> <<( {self._triple(edge, '')} )>> ; {' ; '.join(parts)}"
            yield f"INSERT {{ {reifier} }} WHERE {{ {self._marked([edge])}}}"
