"""The main job: the facts that are probably missing."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from hornbeam.api.graphs import read
from hornbeam.api.mining import measured, mine, relation_names
from hornbeam.api.rule_sets import RuleSet, as_rule_set
from hornbeam.completion.admission import Admission
from hornbeam.completion.ranking import best_facts, suggestion_table
from hornbeam.graph import Graph
from hornbeam.matching.unknown_names import warn_of_unknown_names
from hornbeam.rules.syntax import Edge
from hornbeam.runtime.arrays import Floats
from hornbeam.runtime.errors import require
from hornbeam.runtime.messages import counted, notice
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.apply import RuleScorer, noisy_or
from hornbeam.scoring.families import predicts_an_edge
from hornbeam.scoring.measures import Beta, check_beta

Confidence = Literal["rc", "pca", "cwa"]


def complete(
    graph: Any,
    *,
    top: int = 1000,
    relation: str | Iterable[str] | None = None,
    rules: Any = None,
    model: Any = None,
    confidence: Confidence | None = None,
    beta: Beta = "rule",
    types: bool = True,
    threads: int | None = None,
    **mining: Any,
) -> pl.DataFrame:
    """The facts that a graph is probably missing, best first: `subject relation object score reason rule`.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        top: How many facts to return.
        relation: Suggest only facts of this relation, or these.
        rules: The rules to apply. Without them, rules are mined.
        model: A trained model, or its path, to rank with in place of rules.
        confidence: The measure that noisy-or combines.
        types: Where nodes have labels, suggest only facts whose ends fit the relation.
        mining: Options for `mine`, such as `max_atoms`.
    """
    require(top >= 1, "--top must be at least 1.")
    require(
        confidence in (None, *get_args(Confidence)), f"confidence must be rc, pca or cwa, not {confidence!r}."
    )
    require(
        rules is None or not mining, f"{', '.join(mining)}: options for mining do not apply to given rules."
    )
    check_beta(beta)
    graph = read(graph)
    if model is not None:
        from hornbeam.api.models import as_model

        require(
            rules is None and not (confidence or mining),
            "A model ranks by itself, without options for rules.",
        )
        return as_model(model).suggest(graph, top, relation, threads)
    if rules is None:
        rules = mine(graph, relation=relation, beta=beta, threads=threads, **mining)
        confidences = rules.measures[f"{confidence or 'rc'}_confidence"].to_numpy()
    else:
        rules = _applicable(graph, as_rule_set(rules), relation)
        confidences = _confidences(graph, rules, confidence, beta, threads)
    scorer = RuleScorer(graph, rules, confidences)
    with Workers(threads) as workers:
        relations = np.flatnonzero(scorer.rule_counts).tolist()
        best = best_facts(scorer, Admission(scorer.store, types), relations, top, workers)
    if len(rules) and not len(best.rows):
        unfit = ", or does not fit its relation's types (--no-types)" if types and graph.label_count else ""
        notice(
            f"No suggestions: all that the rules predict is known already, or has a confidence of 0{unfit}."
        )
    return suggestion_table(scorer, best.rows, noisy_or(best.sums[:, 0]))


def _applicable(graph: Graph, rules: RuleSet, relation: str | Iterable[str] | None) -> RuleSet:
    """The rules that predict one of the chosen relations."""
    heads = {
        position: head.relation
        for position, rule in enumerate(rules)
        if predicts_an_edge(rule) and isinstance(head := rule.head[0], Edge) and head.relation
    }
    if priors := sum(rule.is_prior for rule in rules):
        notice(f"Skipped {counted(priors, 'prior')}: a rule with no body only scores answers in `predict`.")
    if others := len(rules) - priors - len(heads):
        notice(f"Skipped {counted(others, 'rule')} that only `deduce` can apply.")
    chosen = relation_names(relation, [*graph.relations, *heads.values()])
    applicable = rules.take(position for position, name in heads.items() if chosen is None or name in chosen)
    if not applicable:
        notice("No suggestions: no rule predicts an edge" + (" of that relation." if chosen else "."))
    return applicable


def _confidences(
    graph: Graph, rules: RuleSet, measure: Confidence | None, beta: Beta, threads: int | None
) -> Floats:
    """A table's own column; else a written `@confidence`, if no measure is named; else a measurement."""
    column = f"{measure or 'rc'}_confidence"
    stated = rules.measures[column].to_numpy(writable=True)
    if column == "rc_confidence" and beta != "rule":
        stated[:] = np.nan
    elif measure is None:
        for position in np.flatnonzero(
            rules.measures["support"].is_null().to_numpy() & np.isnan(stated)
        ).tolist():
            stated[position] = rules[position].confidence
    missing = np.isnan(stated)
    warn_of_unknown_names(graph, rules.take(np.flatnonzero(~missing)))
    if missing.any():
        stated[missing] = measured(graph, list(rules.take(np.flatnonzero(missing))), beta, threads)[column]
    return stated
