"""The facts behind `triple`: edges, labels and values, listed again with a node for every RDF term."""

from collections.abc import Callable

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, fact_rows
from hornbeam.graph.datatypes import canonical
from hornbeam.graph.iris import RDF_TYPE
from hornbeam.graph.notation import respelled
from hornbeam.graph.rows import ARC, RANK, SOURCE, TARGET, where
from hornbeam.graph.terms import literal_names, literal_values
from hornbeam.graph.vocabulary import ATTRIBUTE, TYPES, Predicate, Vocabulary
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.runtime.sorted_keys import Ids, dense_codes
from hornbeam.storage.auxiliary import FIRST_TOKEN, TRIPLE_ARCS, TRIPLE_NAMES, TRIPLES
from hornbeam.storage.fact_base import FactBase


def triple_arc(base: FactBase, name: str) -> int:
    """The arc of a predicate's triples. They are listed when it is first named."""
    is_new = Predicate(TRIPLES, name) not in base.vocabulary
    arc = base.arc(Predicate(TRIPLES, name))
    if is_new:
        _list(base, arc, base.rows)
    return arc


def any_triple_arcs(base: FactBase) -> tuple[int, int]:
    """The arcs of `TRIPLE_ARCS` and `TRIPLE_NAMES`, for which every predicate's triples are listed."""
    is_new = TRIPLE_ARCS not in base.vocabulary
    arcs = base.arc(TRIPLE_ARCS), base.arc(TRIPLE_NAMES)
    if is_new:
        for arc in base.vocabulary.arcs_of(TRIPLES):
            _note_subjects(base, arc, base.tables(arc)[:, SOURCE])
        _name_every_predicate(base)
    return arcs


def list_deduced_triples(base: FactBase, since: int) -> None:
    """Bring the triples up to date with the facts of this rank and later ones."""

    def deduced(arc: int) -> Ints:
        rows = base.appended(arc)
        return where(rows, rows[:, RANK] >= since)

    for arc in base.vocabulary.arcs_of(TRIPLES):
        _list(base, arc, deduced)
    if TRIPLE_ARCS in base.vocabulary:
        _name_every_predicate(base)


def _name_every_predicate(base: FactBase) -> None:
    named = (
        predicate.name for predicate in base.vocabulary.predicates if predicate.kind in (EDGE, ATTRIBUTE)
    )
    for name in [RDF_TYPE, *named]:
        triple_arc(base, name)


def _list(base: FactBase, arc: int, rows_under: Callable[[int], Ints]) -> None:
    vocabulary, name = base.vocabulary, base.vocabulary.predicate(arc).name
    predicates = [Predicate(EDGE, name), Predicate(ATTRIBUTE, name), *([TYPES] if name == RDF_TYPE else [])]
    for predicate in predicates:
        if predicate not in vocabulary or not len(rows := rows_under(vocabulary.arc(predicate))):
            continue
        subjects, objects = rows[:, SOURCE], rows[:, TARGET]
        if predicate == TYPES:
            objects = vocabulary.nodes.add_all(vocabulary.labels.series)[objects]
        elif predicate.kind == ATTRIBUTE:
            is_known = (objects < FIRST_TOKEN) & ~np.isin(objects, base.unknown_values)
            subjects, objects = _with_literal_nodes(base, name, where(rows, is_known))
        base.add(rows_of(arc, subjects, objects, 0))
        if TRIPLE_ARCS in vocabulary:
            _note_subjects(base, arc, subjects)


def _note_subjects(base: FactBase, arc: int, subjects: Ids) -> None:
    name = base.vocabulary.nodes.add(base.vocabulary.predicate(arc).name)
    base.add(rows_of(base.arc(TRIPLE_ARCS), subjects, arc, 0))
    base.add(rows_of(base.arc(TRIPLE_NAMES), arc, name, 0))


def _with_literal_nodes(base: FactBase, attribute: str, rows: Ints) -> tuple[Ints, Ints]:
    """The subject and the literal's node, for each way in which each value was written."""
    vocabulary, notation = base.vocabulary, base.graph.notation
    subjects, (places, firsts) = rows[:, SOURCE], dense_codes([rows[:, TARGET]], len(rows))
    values = vocabulary.values.decode(rows[firsts, TARGET])
    # A deduced value is written as its subject wrote it for any attribute, since rules copy values.
    are_deduced = rows[:, RANK] > 0
    spellings = notation.spellings if are_deduced.any() else notation.of_attributes([attribute])
    if spellings.is_empty():
        return subjects, vocabulary.nodes.add_all(literal_names(values))[places]
    kinds, texts = values[places]
    facts = fact_rows(vocabulary.nodes.decode(subjects), attribute, texts, kinds).with_columns(node=subjects)
    stored = respelled(facts.filter(~are_deduced), spellings)
    written = pl.concat([stored, respelled(facts.filter(are_deduced), spellings.drop("relation"))])
    names = literal_names(written.select("kind", text="object"))
    return written["node"].to_numpy(), vocabulary.nodes.add_all(names)


def facts_behind(vocabulary: Vocabulary, triples: Ints) -> Ints:
    """For rows under arcs of `TRIPLES`, the edge, label or value that each was listed from."""
    objects = vocabulary.nodes.decode(triples[:, TARGET])
    values, relations = canonical(literal_values(objects)), vocabulary.relation_names()[triples[:, ARC] >> 1]
    facts = fact_rows(vocabulary.nodes.decode(triples[:, SOURCE]), relations, values["text"], values["kind"])
    facts = facts.with_columns(pl.col("object").fill_null(objects), pl.col("kind").fill_null(EDGE))
    is_label = (pl.col("kind") == EDGE) & (pl.col("relation") == RDF_TYPE)
    if Predicate(EDGE, RDF_TYPE) not in vocabulary:
        facts = facts.with_columns(kind=pl.when(is_label).then(pl.lit(LABEL)).otherwise("kind"))
    return vocabulary.encode(facts)
