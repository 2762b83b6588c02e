"""The main job: the facts that are probably missing."""

from collections.abc import Iterable
from functools import partial
from typing import Any, get_args

import polars as pl

from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.completer import Completer
from hornbeam.completion.decisions import apply_decisions
from hornbeam.completion.selection import Selection
from hornbeam.completion.trees import require_lightgbm
from hornbeam.io.findings.ids import with_ids
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import as_rule_set, without_priors
from hornbeam.measures.confidences import Beta, check_beta
from hornbeam.prediction.rule_choice import Confidence
from hornbeam.rules.unknown_names import warn_of_unknown_names
from hornbeam.runtime.errors import require
from hornbeam.runtime.workers import Workers

_EMPTY = pl.lit(None, pl.String)


def complete(
    graph: Any,
    *,
    top: int = 1000,
    min_score: float = 0.0,
    relation: str | Iterable[str] | None = None,
    rules: Any = None,
    model: Any = None,
    constraints: Any = None,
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

    The columns are `subject relation object score reason rule decision id`. By default `score` estimates
    the chance that the fact is true. `decision` is empty, for a reviewer, and `id` ties the row to its fact.

    Args:
        graph: A `Graph`, or anything that `read` takes.
        top: The most facts to return.
        min_score: Leave out facts with a lower score.
        relation: Suggest only facts of this relation, or these.
        rules: The rules to apply. Without them, rules are mined.
        model: A trained model, or its path, to rank with in place of rules.
        constraints: Rules that the suggestions must not break, alone or together.
        decisions: Earlier suggestions with `accept` or `reject` filled in: a path, a frame, or a list.
        confidence: Score by plain noisy-or of this measure. `stated` is what a rule file says, or else RC.
        missing: The share of the true facts that the graph lacks. It is estimated if not given.
        types: Where nodes have labels, suggest only facts whose ends fit the relation.
        seed: Picks the facts that are hidden to measure the scores.
        mining: Options for `mine`, such as `max_atoms`.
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
    if model is None and confidence is None:
        require_lightgbm()
    relation = relation if relation is None or isinstance(relation, str) else list(relation)
    checked = () if constraints is None else without_priors(as_rule_set(constraints))
    selection, assumptions = Selection(top, min_score, checked), Assumptions(types, seed, missing)
    review = apply_decisions(read(graph), decisions, checked, threads)
    warn_of_unknown_names(review.graph, checked)
    if model is not None:
        from hornbeam.models.model import as_model

        supply = partial(as_model(model).suggest, review.graph, relations=relation, threads=threads)
        found = selection.pick(supply, review.graph, review.decided, threads).with_columns(rule=_EMPTY)
    else:
        given = None if rules is None else as_rule_set(rules)
        with Workers(threads) as workers:
            found = Completer(
                review, assumptions, workers, given, mining, relation, confidence, beta
            ).suggestions(selection)
    return with_ids(found.with_columns(decision=_EMPTY))
