"""What `predict` asks of the model beyond ranking nodes: given facts, relations and numbers."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, TRIPLE
from hornbeam.graph.properties import is_property
from hornbeam.io.findings.columns import NO_TEXT
from hornbeam.judging.judge import Judge
from hornbeam.judging.plausibility import log_odds
from hornbeam.models.model import Model
from hornbeam.numeric.logistic import sigmoid
from hornbeam.prediction.inputs import check_names
from hornbeam.runtime.errors import require

_ANSWERS = [*TRIPLE, "score", "reason", "query"]


def score_facts(judge: Judge, facts: pl.DataFrame) -> pl.DataFrame:
    """A facts table with each row's `score` and `reason`. Its other columns stay."""
    odds, scorer = log_odds(judge, facts)
    is_modelled = pl.col("kind").is_in([EDGE, LABEL]) | pl.col("relation").is_in(list(judge.attributes))
    scored = facts.with_columns(
        score=pl.Series(sigmoid(np.nan_to_num(odds))).scatter(np.flatnonzero(np.isnan(odds)), None),
        reason=pl.when(is_modelled)
        .then(pl.lit("the graph has no such name"))
        .otherwise(pl.lit("no model of this attribute")),
    ).with_columns(pl.col("score").fill_null(pl.when(is_modelled).then(0.0).otherwise(0.5)))
    reasons, (is_known, rows) = scored["reason"], judge.encode(facts)
    if scorer is not None:
        grounds = scorer.explain(rows, judge.workers).with_columns(odds=odds[is_known])
        weak = pl.when(pl.col("odds") < 0).then("Too weak: " + pl.col("reason")).otherwise("reason")
        text = pl.when(pl.col("reason") == "prior").then(pl.lit("no rule applies")).otherwise(weak)
        reasons.scatter(np.flatnonzero(is_known), grounds.select(text).to_series())
    numbers = facts.with_row_index("row").filter(~is_known & ~np.isnan(odds))
    for (name,), part in numbers.partition_by("relation", as_dict=True).items():
        reasons.scatter(part["row"], expectations(judge, str(name), part["subject"]))
    return scored.with_columns(reasons)


def estimates(judge: Judge, attribute: str, nodes: pl.Series) -> pl.DataFrame:
    ids = judge.graph.nodes.encode(nodes)
    return judge.numbers.estimates(attribute, np.where(ids < 0, len(judge.graph.nodes), ids).astype(np.int32))


def expectations(judge: Judge, attribute: str, nodes: pl.Series) -> pl.Series:
    """In words, what the rest of the graph says of these nodes' numbers."""
    text = pl.format("Expected {} to {}: {}", "low", "high", "reason")
    return estimates(judge, attribute, nodes).select(text).to_series()


def answer_any(
    judge: Judge, model: Model | None, questions: pl.DataFrame, top: int, place: str | None
) -> pl.DataFrame:
    """`Model.answer`, also for relations and numbers. Without a model, one is trained for the questions."""
    require(top >= 1, "`top=` must be at least 1.")
    graph, numbered = judge.graph, questions.with_row_index("query").cast({"query": pl.Int64})
    is_relation = numbered["relation"].is_null()
    is_number = ~numbered["kind"].is_in([EDGE, LABEL]) & numbered["object"].is_null()
    if is_number.any():
        is_number &= numbered["relation"].is_in(judge.measured)
    parts, ranked = [], numbered.filter(~is_relation & ~is_number)
    if model is None and not judge.arcs:  # There is nothing to train on.
        for relation in ranked["relation"] if place is None else ():
            check_names(graph, judge.measured, relation)
        parts.append(ranked.clear().with_columns(score=0.0, reason=NO_TEXT)[_ANSWERS])
    elif len(ranked) or numbered.is_empty():
        found = (model or Model(judge.model())).answer(graph, ranked[FACT_COLUMNS], top, place, judge.workers)
        parts.append(found.with_columns(query=ranked["query"].gather(found["query"])))
    if is_relation.any():
        names = [judge.stored.relations[arc >> 1] for arc in range(0, len(judge.leading), 2)]
        relations = pl.DataFrame(
            {"relation": [k for k in names if not is_property(k)]}, {"relation": pl.String}
        )
        facts = numbered.filter(is_relation).drop("relation").join(relations, how="cross")
        facts = facts.filter(~graph.has(graph.vocabulary.encode(facts[TRIPLE])))
        scored = (
            score_facts(judge, facts)
            .filter(pl.col("score") > 0)
            .sort("score", descending=True, maintain_order=True)
        )
        parts.append(scored.filter(pl.int_range(pl.len()).over("query") < top)[_ANSWERS])
    for (name,), part in numbered.filter(is_number).partition_by("relation", as_dict=True).items():
        if place is None:
            check_names(graph, judge.measured, str(name), part["subject"][0])
        found = estimates(judge, str(name), part["subject"]).with_columns(score=pl.lit(None, pl.Float64))
        parts.append(found.hstack(part["subject", "relation", "query"])[[*_ANSWERS, "kind", "low", "high"]])
    answers = pl.concat(parts, how="diagonal").sort("query", maintain_order=True)
    return answers.with_columns(pl.col("kind").fill_null(EDGE)) if "kind" in answers.columns else answers
