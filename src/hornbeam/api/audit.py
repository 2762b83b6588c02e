"""The facts that are probably wrong."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from hornbeam.checking.audit import audit_facts
from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.narrowing import on_data, under_ontology
from hornbeam.checking.prefixed_reasons import with_prefixed_reasons
from hornbeam.checking.scope import MIN_SCORE, Kind, Scope, chosen_kinds
from hornbeam.checking.turnover import OF_AUDIT, notice_turnover
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.judging.judge import Judge
from hornbeam.models.model import as_model
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.runtime.workers import Workers
from hornbeam.shapes.compiling import with_shapes


def audit(
    graph: Any,
    *,
    top: int = 1000,
    min_score: float = MIN_SCORE,
    kind: Kind | Iterable[Kind] | None = None,
    constraints: Any = None,
    shapes: Any = None,
    ontology: Any = None,
    profile: Profile = "owl-rl",
    with_schema: bool = False,
    with_blank_nodes: bool = False,
    decisions: Any = None,
    model: Any = None,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    """The stored facts that are likeliest wrong, best first.

    The columns are `subject relation object kind score reason action replaces replacement decision id`.
    `score` estimates the chance that the fact is wrong. `action` is `remove`, or `replace` where the rest of
    the graph points to a `replacement` for the end that `replaces` names.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        top: The most facts to return.
        min_score: Leave out facts with a lower score.
        kind: List only an `edge`, a `label` or a `value`.
        constraints: Rules that must hold. The facts that `check` blames for breaking them are listed too.
        shapes: The facts to blame for breaking these SHACL shapes are listed too.
        ontology: The facts to blame for contradicting it are listed too. See `deduce`.
        with_schema: Also judge the triples that describe classes, properties and shapes.
        with_blank_nodes: Also list facts that name a blank node.
        decisions: Earlier findings with `accept` or `reject` filled in: a path, a frame, or a list.
        model: A trained model, or its path, in place of one that is trained now.
    """
    checked = with_shapes(() if constraints is None else chosen_rules(constraints), shapes)
    scope = Scope(top, min_score, chosen_kinds(kind), checked)
    given = None if model is None else as_model(model).trained
    review = apply_decisions(read(graph), decisions, scope.constraints, threads)
    axioms = ontology_rules(ontology, profile, review.graph)
    scope = under_ontology(scope, review.graph, axioms)
    review, scope = on_data(review, scope, None if given else (), with_schema, with_blank_nodes)
    with Workers(threads) as workers:
        found = audit_facts(Judge(review.graph, seed, workers, given, review.original), review, scope)
    notice_turnover(review, found, OF_AUDIT)
    return with_prefixed_reasons(found, review.graph.with_prefixes(axioms.prefixes))
