"""The one loop that finds a scorer's best new facts, without listing all that it predicts."""

import threading
from collections.abc import Sequence

import numpy as np

from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.scorer import Queue, Ranking, Scored, Scorer
from hornbeam.runtime.arrays import Floats, Ints, Longs
from hornbeam.runtime.messages import notice, progress
from hornbeam.runtime.workers import Workers

_QUESTIONS_PER_FACT = 5
_TURNS_AT_ONCE = 16
_SMALLEST = 5e-324


class _Best:
    """The best `top` rows so far. Ties go by subject, relation and object, so their order does not matter."""

    def __init__(self, top: int, nothing: Scored) -> None:
        self.top, self.floor, self._last_subject = top, _SMALLEST, 2**31
        self._parts, self._size = [nothing], 0
        self._lock = threading.Lock()

    def can_enter(self, strengths: Floats, subjects: Ints) -> Longs:
        with self._lock:
            floor, last_subject = self.floor, self._last_subject
        return np.flatnonzero((strengths > floor) | ((strengths == floor) & (subjects <= last_subject)))

    def offer(self, scored: Scored) -> None:
        with self._lock:
            self._parts.append(scored)
            self._size += len(scored.rows)
            if self._size >= 2 * self.top:
                self.result()

    def result(self) -> Scored:
        rows, strengths = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.lexsort((rows[:, TARGET], rows[:, ARC], rows[:, SOURCE], -strengths[:, 0]))[: self.top]
        self._parts, self._size = [Scored(rows[order], strengths[order])], len(order)
        if len(order) == self.top:
            self.floor, self._last_subject = strengths[order[-1], 0], rows[order[-1], SOURCE]
        return self._parts[0]


def best_facts(
    scorer: Scorer, admission: Admission, relations: Sequence[int], top: int, workers: Workers
) -> Scored:
    """The strongest admissible facts of some forward arcs. A question whose bound is too low is skipped.

    If the scorer cannot afford every question, its queues take turns, the most fruitful first.
    """
    budget = max(scorer.most_questions, _QUESTIONS_PER_FACT * top)
    queues = scorer.queues(relations, admission, budget, workers) if relations else []
    best, possible = _Best(top, scorer.no_candidates), sum(len(queue.questions) for queue in queues)
    if is_rationed := possible > budget:
        notice(f"Asking the most promising {budget:,} of {possible:,} questions. `relation=` looks deeper.")

    def take_turn(queue: Queue) -> int:
        asked, bounds = queue.questions[: queue.turn], queue.bounds[: queue.turn]
        queue.questions, queue.bounds = queue.questions[queue.turn :], queue.bounds[queue.turn :]
        queue.worth = 0
        hopeful = asked[best.can_enter(bounds, asked[:, SOURCE])]
        for rows, strengths in scorer.candidates(hopeful, best.floor) if len(hopeful) else ():
            if workers.cut_short:
                break
            # A queue's worth must not depend on the floor, which depends on the threads.
            chosen = np.arange(len(rows)) if is_rationed else best.can_enter(strengths[:, 0], rows[:, SOURCE])
            chosen = chosen[admission.admits(rows[chosen])]
            queue.worth += float((strengths[chosen, 0] ** 4).sum())
            best.offer(Scored(rows[chosen], strengths[chosen]))
        advance(len(asked))
        return len(asked)

    with progress("Ranking facts", min(possible, budget)) as advance:
        while budget > 0 and (queues := [queue for queue in queues if len(queue.questions)]):
            turns = sorted(queues, key=lambda queue: -queue.worth)[:_TURNS_AT_ONCE] if is_rationed else queues
            budget -= sum(workers.map(take_turn, turns))
    return best.result()


def suggest(
    scorer: Scorer, admission: Admission, relations: Sequence[int], top: int, workers: Workers
) -> Ranking:
    rows, strengths = best_facts(scorer, admission, relations, top, workers)
    return Ranking(scorer, rows, scorer.score_of(strengths[:, 0]))
