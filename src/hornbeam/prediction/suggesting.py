"""The missing facts with the most evidence, found without listing every prediction."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.graph.columns import TRIPLE
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.evidence import ANSWER, BEST_RULE, QUESTION, RULE_COUNT
from hornbeam.prediction.rule_scorer import RuleScorer, noisy_or
from hornbeam.rules.printer import format_rule
from hornbeam.runtime.arrays import Floats, Ints, offsets_of, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers

_SEEDS_PER_TASK = 1 << 14
_SMALLEST = 5e-324
NO_SUGGESTIONS = pl.DataFrame(
    schema={**dict.fromkeys(TRIPLE, pl.String), "score": pl.Float64, "reason": pl.String, "rule": pl.String}
)


class Ranked(NamedTuple):
    rows: Ints
    """(arc, subject, object, best rule, number of rules)."""
    sums: Floats
    """The evidence under each of the scorer's confidences."""


class _Best:
    """The best `top` rows so far. Ties go by subject, relation and object, so their order does not matter."""

    def __init__(self, top: int, columns: int) -> None:
        self.top = top
        self.floor = _SMALLEST
        self.last_subject = 2**31
        self._parts = [Ranked(np.empty((0, 5), np.int32), np.empty((0, columns)))]
        self._size = 0
        self._lock = threading.Lock()

    def can_enter(self, evidence: Floats, subjects: Ints) -> Ints:
        with self._lock:
            floor, last_subject = self.floor, self.last_subject
        return np.flatnonzero((evidence > floor) | ((evidence == floor) & (subjects <= last_subject)))  # type: ignore[return-value]

    def offer(self, ranked: Ranked) -> None:
        with self._lock:
            self._parts.append(ranked)
            self._size += len(ranked.rows)
            if self._size >= 2 * self.top:
                self.result()

    def result(self) -> Ranked:
        rows, sums = (np.concatenate(column) for column in zip(*self._parts, strict=True))
        order = np.lexsort((rows[:, 2], rows[:, 0], rows[:, 1], -sums[:, 0]))[: self.top]
        self._parts, self._size = [Ranked(rows[order], sums[order])], len(order)
        if len(order) == self.top:
            self.floor, self.last_subject = sums[order[-1], 0], rows[order[-1], 1]
        return self._parts[0]


def best_facts(
    scorer: RuleScorer, admission: Admission, relations: Sequence[int], top: int, workers: Workers
) -> Ranked:
    """Subjects are asked in order of the most evidence that they could get, until that is too little."""

    def bound(relation: int) -> tuple[Ints, Floats]:
        subjects, bounds = scorer.bounds(relation)
        fitting = admission.fits(2 * relation, subjects)
        advance(1)
        return rows_of(2 * relation, subjects[fitting]), bounds[fitting]

    def answer(span: slice) -> None:
        asked = questions[span][best.can_enter(bounds[span], questions[span, 1])]
        for rows, sums in scorer.answers(asked[:, 0], asked[:, 1], best.floor) if len(asked) else ():
            if workers.cut_short:
                return
            facts = rows_of(*asked[rows[:, QUESTION]].T, *rows[:, [ANSWER, BEST_RULE, RULE_COUNT]].T)
            chosen = best.can_enter(sums[:, 0], facts[:, 1])
            chosen = chosen[admission.admits(facts[chosen])]
            best.offer(Ranked(facts[chosen], sums[chosen]))
        advance(1)

    best = _Best(top, scorer.weights.shape[1])
    if not relations:
        return best.result()
    with progress("Applying rules", len(relations)) as advance:
        questions, bounds = (
            np.concatenate(column) for column in zip(*workers.map(bound, relations), strict=True)
        )
    order = np.argsort(-bounds, kind="stable")
    questions, bounds = questions[order], bounds[order]
    seeds = offsets_of(scorer.rule_counts[questions[:, 0] >> 1])
    cuts = np.unique(
        np.searchsorted(seeds, np.arange(0, seeds[-1] + _SEEDS_PER_TASK, _SEEDS_PER_TASK))
    ).tolist()
    with progress("Ranking facts", len(cuts) - 1) as advance:
        workers.map(answer, map(slice, cuts, cuts[1:]))
    return best.result()


class Ranking(NamedTuple):
    """Facts with their final scores."""

    scorer: RuleScorer
    rows: Ints
    """As in `Ranked`."""
    scores: Floats

    def take(self, positions: NDArray[Any] | slice) -> "Ranking":
        return Ranking(self.scorer, self.rows[positions], self.scores[positions])

    def by_score(self) -> "Ranking":
        return self.take(np.argsort(-self.scores, kind="stable"))

    def table(self, top: int) -> pl.DataFrame:
        """The first rows, as `subject relation object score reason rule`."""
        scorer, vocabulary = self.scorer, self.scorer.base.vocabulary
        arcs, subjects, objects, rules = self.rows[:top].T[:4]
        texts = {
            rule: format_rule(scorer.rules[rule], annotations=False) for rule in np.unique(rules).tolist()
        }
        return pl.DataFrame(
            {
                "subject": vocabulary.nodes.decode(subjects),
                "relation": pl.Series([p.name for p in vocabulary.predicates]).gather(arcs >> 1),
                "object": vocabulary.nodes.decode(objects),
                "score": self.scores[:top],
                "reason": pl.Series(scorer.reasons(rules, subjects, objects), dtype=pl.String),
                "rule": pl.Series([texts[rule] for rule in rules.tolist()], dtype=pl.String),
            }
        )


def rank_by_noisy_or(scorer: RuleScorer, types: bool, top: int, workers: Workers) -> Ranking:
    relations = np.flatnonzero(scorer.rule_counts).tolist()
    best = best_facts(scorer, Admission(scorer.base, types), relations, top, workers)
    return Ranking(scorer, best.rows, noisy_or(best.sums[:, 0]))
