"""The facts that the model puts forward, and the stored ones that it would if they were missing."""

from typing import NamedTuple

import numpy as np

from hornbeam.graph.rows import ARC, NO_ROWS, RANK, forwards
from hornbeam.judging.features import Hearing, hear
from hornbeam.judging.judge import Judge
from hornbeam.models.scorer import likely_sources
from hornbeam.models.standing import ABOVE, PRIOR
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.numeric.mixtures import Features
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.query_graph import open_questions
from hornbeam.runtime.arrays import Flags, Ints, Singles, distinct_rows, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import groups_of

_QUESTIONS, _FEWEST_QUESTIONS, _SCREENED_PER_ASKED = 50_000, 30, 20
_ANSWERS, _LEAST_LOG_EXPECTATION = 32, -3.5
_MOST_GAPS = 2
"""For each fact of a relation."""
_SCREENED_AT_ONCE, _ASKED_AT_ONCE = 5000, 500


class Found(NamedTuple):
    facts: Ints
    features: Features


class Gaps(NamedTuple):
    arcs: Ints
    scores: Singles
    """How much the question's node looks like one that has an answer."""
    is_hidden: Flags


class Search:
    """Each relation's most promising questions are asked, and their best new answers are the candidates.

    A question's promise is its best score from a few strong rules, plus its node's prior from the other end.
    """

    def __init__(self, judge: Judge, scorer: WalkScorer, types: bool) -> None:
        self._judge, self._scorer, self._query_graph = judge, scorer, scorer.query_graph
        self._admission = Admission(judge.walked, types)
        arcs = list(map(self._query_graph.asked_arc, judge.arcs))
        sources = judge.workers.map(lambda arc: likely_sources(self._query_graph, arc), arcs)
        quotas = _quotas(np.array(list(map(len, sources))), judge.walked.adjacency.sizes[arcs])
        self._sources, self._floors = dict(zip(arcs, sources, strict=True)), dict[int, tuple[float, float]]()
        crowded = np.flatnonzero(quotas < list(map(len, sources))).tolist()

        def by_prior(number: int) -> tuple[Ints, Singles]:
            priors = scorer.priors(arcs[number] ^ 1)[sources[number]]
            order = np.argsort(-priors, kind="stable")[: _SCREENED_PER_ASKED * quotas[number]]
            return sources[number][order], priors[order]

        screened = judge.workers.map(by_prior, crowded)
        promises = self._promises(
            [
                (arcs[number], open_questions(nodes))
                for number, (nodes, _) in zip(crowded, screened, strict=True)
            ]
        )
        for number, (nodes, priors), promise in zip(crowded, screened, promises, strict=True):
            best = np.argsort(-(promise := promise + priors), kind="stable")[: quotas[number]]
            self._sources[arcs[number]] = np.sort(nodes[best])
            self._floors[arcs[number]] = priors[-1] - 1e-4, promise[best[-1]]

    def _promises(self, batches: list[tuple[int, Ints]]) -> list[Singles]:
        """For each arc and batch. One relation may hold most of the questions, so the threads share each."""
        sizes = [len(batch) for _, batch in batches]
        tasks = [
            (arc, batch[at : at + _SCREENED_AT_ONCE])
            for arc, batch in batches
            for at in range(0, len(batch), _SCREENED_AT_ONCE)
        ]
        with progress("Choosing questions", sum(sizes)) as advance:

            def promise(task: tuple[int, Ints]) -> Singles:
                found = self._scorer.screen(task[0])(task[1])
                advance(len(found))
                return found

            promises = np.concatenate([np.zeros(0, np.float32), *self._judge.workers.map(promise, tasks)])
        return np.split(promises, np.cumsum(sizes, dtype=np.int64))[:-1]

    def candidates(self) -> Found:
        def ask(task: tuple[int, Ints]) -> Ints:
            arc, sources = task
            answers, scores = self._scorer.best(arc, open_questions(sources), _ANSWERS)
            # The share among the best is no lower than among all, so this keeps every candidate.
            floors = np.logaddexp.reduce(scores, axis=1) - np.log1p(
                self._query_graph.answer_counts(arc, sources)
            )
            questions, places = np.nonzero(scores > floors[:, None] + _LEAST_LOG_EXPECTATION)
            advance(len(sources))
            return forwards(rows_of(arc, sources[questions], answers[questions, places]))

        tasks = [
            (arc, sources[at : at + _ASKED_AT_ONCE])
            for arc, sources in self._sources.items()
            for at in range(0, len(sources), _ASKED_AT_ONCE)
        ]
        with progress("Asking questions", sum(map(len, self._sources.values()))) as advance:
            facts = np.concatenate([NO_ROWS[:, :RANK], *self._judge.workers.map(ask, tasks)])
        facts = distinct_rows(self._judge.leading_forms(facts[self._admission.admits(facts)]))
        hearing = hear([self._scorer], facts, self._judge.workers)
        return _kept(facts, hearing, _are_listed(hearing))

    def gaps(self, hidden: Hearing) -> Gaps:
        """The questions with no answer, and those that have none once a fact is hidden."""
        is_only = hidden.asked.known == 0
        arcs, priors = [hidden.asked.arcs[is_only]], [hidden.other.standings[is_only, PRIOR]]
        for arc in np.unique(arcs[0]).tolist():
            scores = np.delete(
                self._scorer.priors(arc ^ 1), self._judge.walked.adjacency.distinct_sources(arc)
            )
            priors.append(np.sort(scores)[-_MOST_GAPS * self._judge.walked.adjacency.sizes[arc] :])
            priors[-1] = priors[-1][priors[-1] >= priors[0][arcs[0] == arc].min() - 1e-4]
            arcs.append(np.full(len(priors[-1]), arc, np.int32))
        scores = np.concatenate(priors).round(3)
        return Gaps(np.concatenate(arcs), scores, np.arange(len(scores)) < is_only.sum())

    def recovered(self, facts: Ints, hearing: Hearing) -> Found:
        """Those of some stored facts that would be candidates if the graph lacked them."""
        asked, is_kept = hearing.asked, _are_listed(hearing)
        groups = [rows for rows in groups_of(facts[:, ARC]) if asked.arcs[rows[0]] in self._floors]
        batches = [
            (int(asked.arcs[rows[0]]), rows_of(asked.sources[rows], asked.answers[rows])) for rows in groups
        ]
        for rows, (arc, _), promise in zip(groups, batches, self._promises(batches), strict=True):
            priors, (least_prior, least_promise) = hearing.other.standings[rows, PRIOR], self._floors[arc]
            is_kept[rows] &= (priors >= least_prior) & (promise + priors >= least_promise)
        return _kept(facts, hearing, is_kept)


def _are_listed(hearing: Hearing) -> Flags:
    asked = hearing.asked
    return (asked.standings[:, ABOVE] < _ANSWERS) & (asked.log_expectations > _LEAST_LOG_EXPECTATION)


def _kept(facts: Ints, hearing: Hearing, is_kept: Flags) -> Found:
    return Found(facts[is_kept], hearing.in_favour.take(is_kept))


def _quotas(possible: np.ndarray, sizes: np.ndarray) -> Ints:
    """Questions in proportion to a relation's facts. What one has no use for goes to the others."""
    for rate in 2.0 ** np.arange(12, -12, -0.125):
        quotas: Ints = np.minimum(possible, rate * sizes + _FEWEST_QUESTIONS).astype(np.int32)
        if quotas.sum() <= _QUESTIONS:
            break
    return quotas
