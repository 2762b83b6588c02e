"""An ontology as rules: those of its axioms, and those that OWL's words for individuals need."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args
from typing import Literal as OneOf

import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import BLANK, OWL, RDF, RDFS, SAME_AS
from hornbeam.graph.notation import Notation
from hornbeam.graph.values import XSD
from hornbeam.io.graphs.schema import Schema, read_schema
from hornbeam.io.graphs.scopes import blank_closure, renamed_nodes
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.ontologies.axioms import AXIOMS, Axioms
from hornbeam.ontologies.class_rules import FALSE, X, Y, Z
from hornbeam.ontologies.expressions import NOTHING
from hornbeam.ontologies.property_rules import denial_rules
from hornbeam.rules.selection import select_rules
from hornbeam.rules.syntax import LOCAL, Different, Edge, Label, Rule, Same, Variable
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, listing, notice

Profile = OneOf["owl-rl", "rdfs"]

_STANDARD_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "local": LOCAL}
_DENIED = OWL + "assertionProperty"
_IN_GRAPH = "-of-the-graph"
_AXIOMS_LISTED = 3


def ontology_rules(ontology: Any, profile: Profile = "owl-rl", graph: Graph | None = None) -> RuleSet:
    """The rules of an ontology's axioms, with its prefixes. They are all `@optional`.

    Args:
        ontology: A path, a `Graph`, or a list of these. `owl:imports` is not followed.
        profile: `owl-rl` for OWL 2 RL, or `rdfs` for only hierarchies, domains and ranges.
        graph: What the rules are for. Its prefixes come first, and it may have anonymous classes as types.
    """
    require(profile in get_args(Profile), f"`profile=` is owl-rl or rdfs, not {profile!r}.")
    if ontology is None:
        require(profile == "owl-rl", "`profile=` needs `ontology=`.")
        return RuleSet([])
    notation = Notation() if graph is None else graph.notation
    schema = ontology if isinstance(ontology, Schema) else read_schema(ontology, base=notation.base)
    schema.prefixes = {**_STANDARD_PREFIXES, **schema.prefixes, **notation.prefixes}
    types = (
        []
        if graph is None
        else graph.labels.series.filter(graph.labels.series.str.starts_with(BLANK)).to_list()
    )
    if graph is not None and types:
        schema = Schema(
            pl.concat([schema.triples, _definitions(graph, types)]), schema.prefixes, schema.source
        )

    axioms = Axioms(schema, profile == "owl-rl")
    for name in types:
        concept = axioms.expressions.concept(name + _IN_GRAPH)
        axioms.add(f"{name} = {concept.text}", [(concept.of(X), [Label(name, X)])])
    if axioms.is_owl:
        denied = [name for _, name in schema.pairs(_DENIED) if isinstance(name, str)]
        for name in dict.fromkeys(
            [*denied, *(_edges(graph, _DENIED)["object"] if graph is not None else ())]
        ):
            axioms.add(
                f"owl:NegativePropertyAssertion of {axioms.expressions.spelled(name)}", denial_rules(name)
            )
    rules = axioms.rules()
    _notice_limits(axioms, graph)
    if (
        graph is not None
        and axioms.count
        and not any(rule.body for rule in select_rules(graph, rules).active)
    ):
        notice(
            f"Warning: no axiom of {schema.source} applies to the graph. Check that both use the same IRIs."
        )
    if axioms.is_owl:
        rules += [replace(rule, origin=schema.source, optional=True) for rule in _rules_of_individuals()]
    return RuleSet(rules, prefixes=schema.prefixes)


def _rules_of_individuals() -> Iterator[Rule]:
    """The table of equality, and cls-nothing2."""
    yield Rule((Same(X, Y),), (Edge(SAME_AS, X, Y),), "owl:sameAs", merges=True)
    yield Rule((FALSE,), (Edge(OWL + "differentFrom", X, X),), "owl:differentFrom")
    yield Rule((FALSE,), (Label(NOTHING, X),), "owl:Nothing")
    name, cell, whole = "owl:AllDifferent", LOCAL + "cell", Variable("list")
    for listed in ("members", "distinctMembers"):
        yield Rule(
            (Edge(cell, whole, Y),), (Label(OWL + "AllDifferent", whole), Edge(OWL + listed, whole, Y)), name
        )
    yield Rule((Edge(cell, whole, Z),), (Edge(cell, whole, Y), Edge(RDF + "rest", Y, Z)), name)
    twice = Edge(RDF + "first", Y, X), Edge(RDF + "first", Z, X), Edge(cell, whole, Y), Edge(cell, whole, Z)
    yield Rule((FALSE,), (*twice, Different(Y, Z)), name)


def _edges(graph: Graph, *relations: str) -> pl.DataFrame:
    arcs = (2 * graph.relations.find(name) for name in relations if name in graph.relations)
    return graph.vocabulary.decode(graph.rows(arcs))


def _definitions(graph: Graph, types: list[str]) -> pl.DataFrame:
    """The triples that describe some blank nodes of a graph, under names apart from the ontology's."""
    facts = graph.to_frame()[FACT_COLUMNS].filter(pl.col("subject").str.starts_with(BLANK))
    reached = blank_closure(facts, set(types))
    described = facts.filter(pl.col("subject").is_in(reached))
    return renamed_nodes(described, {name: name + _IN_GRAPH for name in reached}).cast(pl.String)


def _notice_limits(axioms: Axioms, graph: Graph | None) -> None:
    schema, spelled = axioms.schema, axioms.expressions.spelled
    schema.notice_imports()
    if axioms.outside:
        profile = "OWL 2 RL" if axioms.is_owl else "RDFS"
        share = f"{len(axioms.outside):,} of {counted(axioms.count, 'axiom')}"
        heading = f"{schema.source} has {share} outside {profile}, applied in part or not at all:"
        notice(listing(heading, axioms.outside, len(axioms.outside), _AXIOMS_LISTED))
    if not axioms.count and not schema.by_subject(SAME_AS):
        notice(f"Warning: {schema.source} has no axiom of RDFS or OWL.")
    if graph is not None and len(stated := _edges(graph, *AXIOMS)):
        is_named = ~pl.any_horizontal(pl.col("subject", "object").str.starts_with(BLANK))
        if len(
            unused := stated.filter(is_named).join(schema.triples.filter(kind=EDGE), FACT_COLUMNS, "anti")
        ):
            example = " ".join(map(spelled, unused.sort(FACT_COLUMNS).row(0)[:3]))
            notice(
                f"The graph has {counted(len(unused), 'axiom')} that the ontology lacks, such as {example}. "
                "To apply them, give their file as `ontology=` too."
            )
