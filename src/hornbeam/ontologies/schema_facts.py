"""Which of a graph's facts are an ontology or shapes, and not data."""

import polars as pl

from hornbeam.graph.columns import FACT_COLUMNS, LABEL, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import OWL, RDF, RDFS
from hornbeam.io.graphs.scopes import blank_closure
from hornbeam.ontologies.axioms import AXIOMS
from hornbeam.ontologies.expressions import DEFINING

_SHACL = "http://www.w3.org/ns/shacl#"
_OF_INDIVIDUALS = [
    OWL + k for k in ("Thing", "Nothing", "NamedIndividual", "AllDifferent", "NegativePropertyAssertion")
]


def is_schema_relation(name: str) -> bool:
    return name in AXIOMS or name in DEFINING or name.startswith(_SHACL)


def _is_schema_label(name: str) -> bool:
    is_declaration = name in (RDFS + "Class", RDFS + "Datatype", RDF + "Property")
    return is_declaration or (name.startswith((OWL, _SHACL)) and name not in _OF_INDIVIDUALS)


def schema_facts(graph: Graph) -> tuple[pl.DataFrame, pl.Expr]:
    """The facts about classes, properties and shapes, and whether a row of a facts table would be one."""
    relations = list(filter(is_schema_relation, [*graph.relations, *graph.attributes]))
    labels = list(filter(_is_schema_label, graph.labels))
    if not relations and not labels:
        return NO_FACTS, pl.lit(False)
    declares = pl.col("relation").is_in(relations) | (
        pl.col("object").is_in(labels) & (pl.col("kind") == LABEL)
    )
    facts = graph.to_frame()[FACT_COLUMNS]
    subjects = blank_closure(facts, set(facts.filter(declares)["subject"]))
    is_schema = declares | pl.col("subject").is_in(subjects)
    return facts.filter(is_schema), is_schema
