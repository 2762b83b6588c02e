"""The facts that are probably wrong."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from hornbeam.checking.audit import audit_facts
from hornbeam.checking.decisions import apply_decisions
from hornbeam.checking.scope import MIN_SCORE, Kind, Scope, chosen_kinds
from hornbeam.io.graphs.reading import read
from hornbeam.io.rules.rule_set import chosen_rules
from hornbeam.judging.judge import Judge
from hornbeam.models.model import as_model
from hornbeam.runtime.workers import Workers


def audit(
    graph: Any,
    *,
    top: int = 1000,
    min_score: float = MIN_SCORE,
    kind: Kind | Iterable[Kind] | None = None,
    constraints: Any = None,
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
        decisions: Earlier findings with `accept` or `reject` filled in: a path, a frame, or a list.
        model: A trained model, or its path, in place of one that is trained now.
    """
    scope = Scope(
        top, min_score, chosen_kinds(kind), () if constraints is None else chosen_rules(constraints)
    )
    given = None if model is None else as_model(model).trained
    review = apply_decisions(read(graph), decisions, scope.constraints, threads)
    with Workers(threads) as workers:
        return audit_facts(Judge(review.graph, seed, workers, given, review.original), review, scope)
