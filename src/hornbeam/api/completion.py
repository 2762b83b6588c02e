"""The main job: the facts that are probably missing."""

from collections.abc import Iterable
from typing import Any, get_args

import polars as pl

from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.narrowing import on_data, under_ontology
from hornbeam.checking.prefixed_reasons import with_prefixed_reasons
from hornbeam.checking.scope import MIN_SCORE, Kind, Scope, chosen_kinds
from hornbeam.checking.turnover import OF_COMPLETE, notice_turnover
from hornbeam.completion.completer import Completer
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import as_rule_set, without_priors
from hornbeam.measures.confidences import Beta, check_beta
from hornbeam.models.model import as_model
from hornbeam.ontologies.compiling import Profile, ontology_rules
from hornbeam.ontologies.schema_facts import is_schema_relation
from hornbeam.prediction.rule_choice import Confidence
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers
from hornbeam.shapes.compiling import with_shapes


def complete(
    graph: Any,
    *,
    top: int = 1000,
    min_score: float | None = None,
    kind: Kind | Iterable[Kind] | None = None,
    relation: str | Iterable[str] | None = None,
    rules: Any = None,
    model: Any = None,
    constraints: Any = None,
    shapes: Any = None,
    ontology: Any = None,
    profile: Profile = "owl-rl",
    with_schema: bool = False,
    with_blank_nodes: bool = False,
    decisions: Any = None,
    confidence: Confidence | None = None,
    missing: float | None = None,
    beta: Beta = "rule",
    types: bool = True,
    seed: int = 0,
    threads: int | None = None,
    **mining: Any,
) -> pl.DataFrame:
    """The facts that a graph is probably missing, best first.

    The columns are `subject relation object score reason rule decision id kind action replacement`. By
    default `score` estimates the chance that the fact is true. `decision` is for a reviewer, and `id` ties
    the row to its fact.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        top: The most facts to return.
        min_score: Leave out facts with a lower score: 0.05, or 0 with `confidence` or `model`.
        kind: Suggest only an `edge`, a `label` or a `value`.
        relation: Suggest only facts of this relation, or these.
        rules: Suggest only what these rules predict, with them as the reasons.
        model: A trained model, or its path, to rank with in place of one that is trained now.
        constraints: Rules that the suggestions must not break, alone or together.
        shapes: SHACL shapes that the suggestions must not break.
        ontology: Suggest nothing that follows from it anyway, or that contradicts it. See `deduce`.
        with_schema: Also judge the triples that describe classes, properties and shapes.
        with_blank_nodes: Also list facts that name a blank node.
        decisions: Earlier suggestions with `accept` or `reject` filled in: a path, a frame, or a list.
        confidence: Score by plain noisy-or of this measure. `stated` is what a rule file says, or else RC.
        missing: The share of the true facts that the graph lacks. It is estimated if not given.
        types: Where nodes have labels, suggest only facts whose ends fit the relation.
        seed: Picks the facts that are hidden to measure the scores.
        mining: Options for `mine`, such as `max_atoms`. The mined rules then serve as `rules`.
    """
    require(
        missing is None or (confidence is None and model is None), "`missing=` is for the default scores."
    )
    measures = get_args(Confidence)
    require(
        confidence in (None, *measures),
        f"confidence must be one of {', '.join(measures)}, not {confidence!r}.",
    )
    require(
        model is None or (rules is None and not (confidence or mining)),
        "A model ranks by itself, without options for rules.",
    )
    require(
        rules is None or not mining, f"{', '.join(mining)}: options for mining do not apply to given rules."
    )
    check_beta(beta)
    checked = with_shapes(() if constraints is None else without_priors(as_rule_set(constraints)), shapes)
    least = min_score if min_score is not None else MIN_SCORE if model is None and confidence is None else 0
    scope = Scope(top, least, chosen_kinds(kind), checked)
    review = apply_decisions(read(graph), decisions, checked, threads)
    warn_of_unknown_names(review.graph, checked)
    given, trained = None if rules is None else as_rule_set(rules), None if model is None else as_model(model)
    axioms = ontology_rules(ontology, profile, review.graph)
    scope = under_ontology(scope, review.graph, axioms, given or ())
    relation = relation if relation is None or isinstance(relation, str) else list(relation)
    with_schema |= any(map(is_schema_relation, [relation] if isinstance(relation, str) else relation or ()))
    review, scope = on_data(review, scope, None if trained else given or (), with_schema, with_blank_nodes)
    with Workers(threads) as workers:
        found = Completer(
            review, scope, workers, seed, missing, given, relation, trained, confidence, mining, beta, types
        ).suggestions()
    notice_turnover(review, found, OF_COMPLETE)
    return with_prefixed_reasons(found, review.graph.with_prefixes(axioms.prefixes))
