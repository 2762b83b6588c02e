"""From parsed RDF statements to a facts table.

Reading each term's fields from Python costs more than parsing does. So the statements are written out
again in canonical N-Quads, and Polars takes those lines apart.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, cast

import polars as pl
import pyoxigraph as ox

from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, TRIPLE
from hornbeam.graph.iris import BLANK, RDF_REIFIES, RDF_TYPE
from hornbeam.graph.values import TEXT, typed_value
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA
from hornbeam.io.graphs.rdf_annotations import Reified

_BATCH = 100_000
_GRAPH_NAME = r' (?:<[^ "]*>|_:[^ "]*)$'
_TERMS = pl.Schema(dict.fromkeys(TRIPLE, pl.String()))
_OBJECT = pl.col("object")


class Statements:
    """What a file's statements held beside their facts.

    Attributes:
        blank_labels: In the order of first use.
        nested: For each statement about a triple, the edge that it reifies, if it does.
    """

    def __init__(self, is_lenient: bool) -> None:
        self.blank_labels: dict[str, None] = {}
        self.nested: list[Reified | None] = []
        self.has_named_graphs = False
        self._terms = self._spelled_singly if is_lenient else self._spelled_together

    def facts(self, quads: Iterator[ox.Quad]) -> pl.DataFrame:
        batches = [pl.DataFrame(schema=FACTS_SCHEMA)]
        for first in quads:
            terms = self._terms(chain([first], islice(quads, _BATCH)))
            batches.append(self._facts(terms))
        return pl.concat(batches)

    def _spelled_together(self, quads: Iterator[ox.Quad]) -> pl.DataFrame:
        text = cast(bytes, ox.serialize(quads, format=ox.RdfFormat.N_QUADS))
        lines = pl.Series(text.decode().split(" .\n")[:-1], dtype=pl.String)
        terms = lines.str.splitn(" ", 3).struct.rename_fields(TRIPLE).struct.unnest()
        if terms["object"].str.contains(_GRAPH_NAME).any():
            self.has_named_graphs, terms = True, terms.with_columns(_OBJECT.str.replace(_GRAPH_NAME, ""))
        for line in lines.filter(is_nested := terms["object"].str.starts_with("<<(")):
            self._note_nested(next(ox.parse(line + " .", ox.RdfFormat.N_QUADS)))
        return terms.filter(~is_nested)

    def _spelled_singly(self, quads: Iterator[ox.Quad]) -> pl.DataFrame:
        """An invalid IRI may hold a space, so a line with one could not be split."""
        rows = []
        for quad in quads:
            self.has_named_graphs |= not isinstance(quad.graph_name, ox.DefaultGraph)
            if isinstance(quad.object, ox.Triple):
                self._note_nested(quad)
            else:
                rows.append(tuple(map(str, quad.triple)))
        return pl.DataFrame(rows, _TERMS, orient="row")

    def _note_nested(self, quad: ox.Quad) -> None:
        def name(term: Any) -> str:
            if isinstance(term, ox.NamedNode):
                return term.value
            self.blank_labels[term.value] = None
            return BLANK + str(term.value)

        subject, predicate, about = quad.subject, quad.predicate, cast(ox.Triple, quad.object)
        is_edge = isinstance(about.object, ox.NamedNode | ox.BlankNode)
        if is_edge and predicate.value == RDF_REIFIES and isinstance(subject, ox.BlankNode):
            self.nested.append(
                (name(subject), name(about.subject), about.predicate.value, name(about.object))
            )
        else:
            self.nested.append(None)

    def _facts(self, terms: pl.DataFrame) -> pl.DataFrame:
        ends = terms["subject", "object"].filter(pl.any_horizontal(pl.all().str.starts_with(BLANK)))
        names = chain.from_iterable(ends.iter_rows())
        self.blank_labels.update((name[len(BLANK) :], None) for name in names if name.startswith(BLANK))
        is_literal = terms["object"].str.starts_with('"')
        is_label = ~is_literal & (terms["relation"] == f"<{RDF_TYPE}>")
        facts = terms.select(
            pl.all().str.strip_prefix("<").str.strip_suffix(">"),
            kind=pl.when(is_label).then(pl.lit(LABEL)).otherwise(pl.lit(EDGE)),
        ).with_columns(relation=pl.when(is_label).then(pl.lit(LABEL_RELATION)).otherwise("relation"))
        rows, (kinds, texts) = is_literal.arg_true(), _values(terms["object"].filter(is_literal))
        return facts.with_columns(
            facts["kind"].scatter(rows, kinds), facts["object"].scatter(rows, texts)
        ).cast(FACTS_SCHEMA)


def _values(literals: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The kind and the text of each."""
    endings = literals.str.split('"').list.last()
    in_quotes = literals.str.strip_suffix(endings)
    texts = in_quotes.str.strip_prefix('"').str.strip_suffix('"')
    if len(rows := texts.str.contains("\\", literal=True).arg_true()):  # The escapes are JSON's.
        texts = texts.scatter(rows, in_quotes[rows].str.json_decode(pl.String))
    kinds = TEXT + endings.str.to_lowercase()
    if len(rows := endings.str.starts_with("^^").arg_true()):
        typed = pl.DataFrame({"text": texts[rows], "ending": endings[rows]})
        distinct = typed.unique()
        found = [typed_value(text, ending[3:-1]).kind for text, ending in distinct.iter_rows()]
        typed = typed.join(distinct.with_columns(kind=pl.Series(found)), typed.columns, maintain_order="left")
        kinds = kinds.scatter(rows, typed["kind"])
    return kinds, texts
