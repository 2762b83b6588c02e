"""What an ontology, and the schema within a graph, change about the findings."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from hornbeam.checking.decisions import Review
from hornbeam.checking.scope import Scope
from hornbeam.graph.columns import LABEL, NO_FACTS
from hornbeam.graph.graph import Graph
from hornbeam.graph.iris import BLANK, RDF_TYPE
from hornbeam.io.graphs.scopes import NAMES_BLANK_NODE
from hornbeam.ontologies.schema_facts import schema_facts
from hornbeam.rules.selection import helpers_and_denials
from hornbeam.rules.syntax import Attribute, Edge, Label, Rule, Triple, Variable, has_class_variable, parts_in
from hornbeam.runtime.messages import counted, notice


def under_ontology(scope: Scope, graph: Graph, axioms: Sequence[Rule], own: Sequence[Rule] = ()) -> Scope:
    helpers, denials = helpers_and_denials(graph, axioms, own)
    return replace(scope, constraints=[*scope.constraints, *denials], helpers=[*scope.helpers, *helpers])


def on_data(
    review: Review, scope: Scope, own: Sequence[Rule] | None, with_schema: bool, with_blank_nodes: bool
) -> tuple[Review, Scope]:
    """Leave the schema's triples and blank nodes out of the findings, unless they are wanted.

    Nothing is learned from the schema either, but what rules read of it stays in the graph. `own` is the
    user's rules, or `None` for a trained model, which may read anything.
    """
    graph, left_out = review.graph, []
    schema, is_schema = (NO_FACTS, pl.lit(False)) if with_schema else schema_facts(graph)
    if len(schema):
        notice(
            f"Left out {counted(len(schema), 'triple')} about classes, properties and shapes. "
            "`with_schema=True` keeps them."
        )
        left_out.append(is_schema)
    if own is not None and 0 < len(schema) < len(graph):
        unread = schema.remove(_is_read([*own, *scope.constraints, *scope.helpers]))
        data = graph.changed(NO_FACTS, unread)
        review = review._replace(
            graph=data,
            original=data if review.original is graph else review.original.changed(NO_FACTS, unread),
        )
    nodes = review.graph.nodes.series
    if not with_blank_nodes and (blanks := nodes.filter(nodes.str.starts_with(BLANK))).len():
        if number := int((~blanks.is_in(schema["subject"].implode())).sum()):
            notice(f"Left out facts of {counted(number, 'blank node')}. `with_blank_nodes=True` keeps them.")
        left_out.append(NAMES_BLANK_NODE)
    return review, replace(scope, left_out=pl.any_horizontal(left_out) if left_out else None)


def _is_read(rules: Sequence[Rule]) -> pl.Expr:
    parts = list(parts_in(literal for rule in rules for literal in rule.head + rule.body))
    names = [k.relation if isinstance(k, Edge) else k.name for k in parts if isinstance(k, Edge | Attribute)]
    labels = [part.label for part in parts if isinstance(part, Label)]
    predicates = {part.predicate for part in parts if isinstance(part, Triple)}
    if any(isinstance(predicate, Variable) for predicate in predicates):
        return pl.lit(True)
    names += map(str, predicates)
    reads_any_label = RDF_TYPE in predicates or any(map(has_class_variable, parts))
    is_label = pl.col("kind") == LABEL
    return (
        pl.when(is_label)
        .then(pl.col("object").is_in(list(filter(None, labels))) | reads_any_label)
        .otherwise(pl.col("relation").is_in(list(filter(None, names))))
    )
