"""How plausible given facts are: the odds of being true, for a fact that is as likely an error as not."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import ARC, among, where
from hornbeam.judging.errors import hear_planted
from hornbeam.judging.features import hear
from hornbeam.judging.judge import Draw, Judge
from hornbeam.judging.planting import plant_errors
from hornbeam.models.scorer import ModelScorer
from hornbeam.numeric.logistic import logit
from hornbeam.numeric.mixtures import UNLABELLED, fit_mixture, stacked
from hornbeam.runtime.arrays import Floats, Ints

_EXAMPLES, _MOST_COPIES, _FEWEST = 1200, 10, 10
_LEAST_SHARE, _ASKED_AT_FULL_SHARE = 0.1, 3000
"""The quick model's effort follows the number of facts that it is to judge."""
_LEAST, _SUREST = -100.0, 12.0


def log_odds(judge: Judge, facts: pl.DataFrame) -> tuple[Floats, ModelScorer | None]:
    """For a facts table, with the scorer that judged it. NaN where there is no model, or no such name."""
    odds, (is_known, rows) = np.full(len(facts), np.nan), judge.encode(facts)
    scorer = None
    if len(rows):
        odds[is_known], scorer = _edge_odds(judge, rows)
    is_number = ~facts["kind"].is_in([EDGE, LABEL])
    if is_number.any() and (is_number := is_number & facts["relation"].is_in(judge.measured)).any():
        odds[is_number.to_numpy()] = logit(judge.numbers.plausibility(facts.filter(is_number)))
    return odds.clip(_LEAST, _SUREST), scorer


def _edge_odds(judge: Judge, facts: Ints) -> tuple[Floats, ModelScorer]:
    """Stored facts are told from planted errors, by one fit for all relations, so that scores compare."""
    arcs = np.unique(facts[:, ARC]).tolist()
    pool = where(judge.facts, np.isin(judge.facts[:, ARC], arcs))
    is_asked = among(pool, facts)
    is_asked &= 2 * is_asked.sum() < len(pool)  # Enough must be left to learn from.
    share = float(np.clip(len(facts) / _ASKED_AT_FULL_SHARE, _LEAST_SHARE, 1))
    [scorer] = judge.scorers(model := judge.model(arcs, where(pool, is_asked), share=share))
    true = judge.random(Draw.TRUE_FACTS).permutation(where(pool, ~is_asked))[:_EXAMPLES]
    if len(true) < _FEWEST:
        return np.zeros(len(facts)), scorer
    [planted] = hear_planted(judge, [model], plant_errors(judge, pool, _EXAMPLES, _MOST_COPIES), [False])[1]
    false = stacked(*(part.in_brief for part in planted))
    if len(false.groups) < _FEWEST:
        return np.zeros(len(facts)), scorer
    examples = stacked(hear([scorer], true, judge.workers).in_brief, false)
    kinds = np.repeat(np.array([0, UNLABELLED], np.int32), [len(true), len(false.groups)])
    even = np.log(len(true) / len(false.groups))
    mixture = fit_mixture(examples, kinds, np.ones(len(kinds)), 2, even + _SUREST / 2)
    return mixture.log_ratios(hear([scorer], facts, judge.workers).in_brief) - even, scorer
