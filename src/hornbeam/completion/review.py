"""What a reviewer's decisions say about the suggestions that are still open."""

import numpy as np
import polars as pl

from hornbeam.numeric.logistic import Design, fit_logistic, logit, sigmoid

_RELATION_VARIANCE, _RULE_VARIANCE = 0.5, 1.0
"""How far decisions are expected to move the log odds of a relation, and of one rule within it."""
_SUREST = 1 - 1e-6


def reviewed(
    suggestions: pl.DataFrame, judged: pl.DataFrame, like: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Shift the log odds of each relation and each rule, by how the decisions differ from the scores.

    `judged` has the `relation`, `rule` and `score` that each decided fact had, and whether it `holds`.
    `like` has the `relation` and `rule` that each suggestion counts under, if they are not its own.
    """
    if judged.is_empty() or suggestions.is_empty():
        return suggestions
    both = pl.concat(
        [judged["rule", "relation"], (suggestions if like is None else like)["rule", "relation"]]
    )
    rules, relations = (
        both.select(pl.all().fill_null(pl.col("relation")).rank("dense").cast(pl.Int64) - 1).to_numpy().T
    )
    penalty = 1 / np.repeat([_RULE_VARIANCE, _RELATION_VARIANCE], [rules.max() + 1, relations.max() + 1])

    def design(rows: slice) -> Design:
        columns = np.concatenate([rules[rows], rules.max() + 1 + relations[rows]])
        return Design(np.tile(np.arange(len(columns) // 2), 2), columns, np.ones(len(columns)))

    offsets, scores = (
        logit(judged["score"].to_numpy().clip(1 - _SUREST, _SUREST)),
        suggestions["score"].to_numpy(),
    )
    fitted = fit_logistic(design(slice(len(judged))), judged["holds"].to_numpy(), penalty, offsets=offsets)
    shifts = design(slice(len(judged), None)).times(fitted, len(scores))
    shifted = np.where(shifts != 0, sigmoid(logit(scores.clip(max=_SUREST)) + shifts), scores)
    return suggestions.with_columns(score=shifted).sort("score", descending=True, maintain_order=True)
