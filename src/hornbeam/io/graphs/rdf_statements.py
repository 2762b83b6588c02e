"""From parsed RDF statements to a facts table.

Reading each term's fields from Python costs more than parsing does. So the statements are written out
again in canonical N-Quads, and Polars takes those lines apart.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, cast

import polars as pl
import pyoxigraph as ox

from hornbeam.graph.columns import EDGE, LABEL, LABEL_RELATION, TRIPLE
from hornbeam.graph.iris import BLANK, RDF_REIFIES, RDF_TYPE
from hornbeam.graph.values import PLAIN_DATATYPES, TEXT, typed_value
from hornbeam.io.graphs.cleaning import FACTS_SCHEMA
from hornbeam.io.graphs.rdf_annotations import Reified
from hornbeam.runtime.workers import Workers

_BATCH = 50_000
_GRAPH_NAME = r' (?:<[^ "]*>|_:[^ "]*)$'
_QUADS = ox.RdfFormat.N_QUADS


class _Batch(NamedTuple):
    terms: pl.DataFrame
    """As N-Triples spells them."""
    nested: list[ox.Quad]
    """The statements about triples, which `terms` leaves out."""
    has_named_graphs: bool


class Statements:
    """What a file's statements held beside their facts.

    Attributes:
        blank_labels: In the order of first use.
        nested: For each statement about a triple, the edge that it reifies, if it does.
    """

    def __init__(self) -> None:
        self.blank_labels: dict[str, None] = {}
        self.nested: list[Reified | None] = []
        self.has_named_graphs = False

    def facts(self, quads: Iterator[ox.Quad], is_lenient: bool) -> pl.DataFrame:
        """Other threads convert each batch while the next is parsed."""
        batches = (chain([first], islice(quads, _BATCH)) for first in quads)
        taken = (list(k) if is_lenient else cast(bytes, ox.serialize(k, format=_QUADS)) for k in batches)
        parts = [pl.DataFrame(schema=FACTS_SCHEMA)]
        with Workers(pl.thread_pool_size()) as workers:
            for (ends, nested, has_named_graphs), facts in workers.stream(_converted, taken):
                for quad in nested:
                    self._note_nested(quad)
                names = chain.from_iterable(ends.iter_rows())
                self.blank_labels.update((k[len(BLANK) :], None) for k in names if k.startswith(BLANK))
                self.has_named_graphs |= has_named_graphs
                parts.append(facts)
        return pl.concat(parts)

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


def _converted(statements: bytes | list[ox.Quad]) -> tuple[_Batch, pl.DataFrame]:
    """The batch with only the ends of its rows that have a blank node, and its facts."""
    batch = _from_lines(statements) if isinstance(statements, bytes) else _from_quads(statements)
    ends = batch.terms["subject", "object"].filter(pl.any_horizontal(pl.all().str.starts_with(BLANK)))
    return batch._replace(terms=ends), _facts(batch.terms)


def _from_lines(text: bytes) -> _Batch:
    lines = pl.read_lines(text).to_series()
    terms = lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(TRIPLE).struct.unnest()
    if has_named_graphs := terms["object"].str.contains(_GRAPH_NAME).any():
        terms = terms.with_columns(pl.col("object").str.replace(_GRAPH_NAME, ""))
    is_nested = terms["object"].str.starts_with("<<(")
    nested = [next(ox.parse(line, _QUADS)) for line in lines.filter(is_nested)]
    return _Batch(terms.filter(~is_nested), nested, has_named_graphs)


def _from_quads(quads: list[ox.Quad]) -> _Batch:
    """An invalid IRI may hold a space, so a line with one could not be split."""
    rows = [tuple(map(str, quad.triple)) for quad in quads if not isinstance(quad.object, ox.Triple)]
    return _Batch(
        pl.DataFrame(rows, dict.fromkeys(TRIPLE, pl.String), orient="row"),
        [quad for quad in quads if isinstance(quad.object, ox.Triple)],
        not all(isinstance(quad.graph_name, ox.DefaultGraph) for quad in quads),
    )


def _facts(terms: pl.DataFrame) -> pl.DataFrame:
    is_literal = terms["object"].str.starts_with('"')
    is_label = ~is_literal & (terms["relation"] == f"<{RDF_TYPE}>")
    facts = terms.select(
        pl.all().str.strip_prefix("<").str.strip_suffix(">"),
        kind=pl.when(is_label).then(pl.lit(LABEL)).otherwise(pl.lit(EDGE)),
    ).with_columns(relation=pl.when(is_label).then(pl.lit(LABEL_RELATION)).otherwise("relation"))
    rows, (kinds, texts) = is_literal.arg_true(), _values(terms["object"].filter(is_literal))
    valued = facts["kind"].scatter(rows, kinds), facts["object"].scatter(rows, texts)
    return facts.with_columns(valued).cast(FACTS_SCHEMA)


def _values(literals: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The kind and the text of each."""
    endings = literals.str.split('"').list.last()
    in_quotes = literals.str.strip_suffix(endings)
    texts = in_quotes.str.strip_prefix('"').str.strip_suffix('"')
    if len(rows := texts.str.contains("\\", literal=True).arg_true()):  # The escapes are JSON's.
        texts = texts.scatter(rows, in_quotes[rows].str.json_decode(pl.String))
    spelled = endings.unique().to_list()
    named = [ending[3:-1] if ending.startswith("^^") else TEXT + ending.lower() for ending in spelled]
    kinds = endings.replace_strict(spelled, named, return_dtype=pl.String)
    if len(rows := kinds.is_in(PLAIN_DATATYPES).arg_true()):
        typed = pl.DataFrame({"text": texts[rows], "datatype": kinds[rows]})
        distinct = typed.unique()
        found = pl.Series("kind", [typed_value(*literal).kind for literal in distinct.iter_rows()])
        typed = typed.join(distinct.with_columns(found), typed.columns, maintain_order="left")
        kinds = kinds.scatter(rows, typed["kind"])
    return kinds, texts
