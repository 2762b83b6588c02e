"""How plausible given facts are: the odds of being true, for a fact that is as likely an error as not."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, among, forwards, where
from hornbeam.judging.errors import planted_features
from hornbeam.judging.features import hear
from hornbeam.judging.judge import Judge
from hornbeam.models.scorer import ModelScorer
from hornbeam.numeric.logistic import logit
from hornbeam.numeric.mixtures import UNLABELLED, fit_mixture, stacked
from hornbeam.prediction.query_graph import batches, open_questions, oriented
from hornbeam.runtime.arrays import Floats, Ints, distinct_rows, rows_of
from hornbeam.runtime.sorted_keys import groups_of

_EXAMPLES, _EXAMPLES_PER_RELATION, _FEWEST = 6000, 1000, 10
_RIVALS = 10
_SUREST = 12.0


def log_odds(judge: Judge, facts: pl.DataFrame) -> tuple[Floats, ModelScorer | None]:
    """For a facts table, with the scorer that judged it. NaN where there is no model, or no such name."""
    odds, (is_known, rows) = np.full(len(facts), np.nan), judge.encode(facts)
    scorer = None
    if len(rows):
        odds[is_known], scorer = _edge_odds(judge, rows)
    is_number = ~facts["kind"].is_in([EDGE, LABEL])
    if is_number.any() and (is_number := is_number & facts["relation"].is_in(judge.measured)).any():
        odds[is_number.to_numpy()] = logit(judge.numbers.plausibility(facts.filter(is_number)))
    return odds.clip(-_SUREST, _SUREST), scorer


def _edge_odds(judge: Judge, facts: Ints) -> tuple[Floats, ModelScorer]:
    """Stored facts are told from planted errors, and from new answers that the model finds likely."""
    arcs = np.unique(facts[:, ARC]).tolist()
    pool = where(judge.facts, np.isin(judge.facts[:, ARC], arcs))
    is_asked = among(pool, facts)
    is_asked &= 2 * is_asked.sum() < len(pool)  # Enough must be left to learn from.
    [scorer] = judge.scorers(model := judge.model(arcs, where(pool, is_asked)))
    size = min(_EXAMPLES, _EXAMPLES_PER_RELATION * len(arcs))
    true = judge.random(5).permutation(where(pool, ~is_asked))[:size]
    if len(true) < _FEWEST:
        return np.zeros(len(facts)), scorer
    planted = planted_features(judge, [model], pool, size // 2, [False])[1][0]
    false = stacked(planted, hear([scorer], _likely_answers(judge, scorer, true), judge.workers).against)
    if len(false.groups) < _FEWEST:
        return np.zeros(len(facts)), scorer
    examples = stacked(hear([scorer], true, judge.workers).against, false)
    kinds = np.repeat(np.array([0, UNLABELLED], np.int32), [len(true), len(false.groups)])
    even = np.log(len(true) / len(false.groups))
    mixture = fit_mixture(examples, kinds, np.ones(len(kinds)), len(judge.leading), even + _SUREST / 2)
    return mixture.log_ratios(hear([scorer], facts, judge.workers).against) - even, scorer


def _likely_answers(judge: Judge, scorer: ModelScorer, facts: Ints) -> Ints:
    """For each fact's question, one of its best new answers."""
    places = judge.random(6).integers(_RIVALS, size=len(facts))

    def ask(rows: np.ndarray) -> Ints:
        arc = scorer.query_graph.asked_arc(int(facts[rows[0], ARC]))
        sources = oriented(facts[rows, 1:], arc)[:, 0]
        answers, scores = scorer.best(arc, open_questions(sources), _RIVALS)
        drawn = np.arange(len(rows)), places[rows] % answers.shape[1]
        return where(forwards(rows_of(arc, sources, answers[drawn])), np.isfinite(scores[drawn]))

    nodes = len(scorer.query_graph.nodes)
    tasks = [rows[part] for rows in groups_of(facts[:, ARC]) for part in batches(len(rows), nodes)]
    return distinct_rows(
        judge.leading_forms(np.concatenate([NO_ROWS[:, :RANK], *judge.workers.map(ask, tasks)]))
    )
