"""Sharing a time limit among relations, so that each gets its turn."""

import threading
from collections.abc import Callable
from time import monotonic
from typing import TypeVar

import numpy as np

from hornbeam.learning.lesson import Lesson
from hornbeam.runtime.messages import progress

T = TypeVar("T")

_OVERHEAD = 60
"""What a relation costs before its first fact, in facts."""
_FACTS_IN_ALL = 120_000
_FEWEST, _MOST, _HURRIED = 600, 5000, 20


def fact_quota(sizes: np.ndarray) -> int:
    """The most facts of one relation to train on. Small relations leave more for the large ones."""
    quotas = np.arange(_FEWEST, _MOST + 1, 100)
    return max((int(q) for q in quotas if np.minimum(sizes, q).sum() <= _FACTS_IN_ALL), default=_FEWEST)


def learn_relations(
    lesson: Lesson, learn: Callable[[int, int], T], quota: int | None = None
) -> tuple[list[T], bool]:
    """Call `learn(relation, facts to use)` for each, and say whether the deadline lowered any quota."""
    sizes = lesson.scene.graph.adjacency.sizes[: lesson.scene.graph.type_label : 2]
    planned = np.minimum(sizes, quota or fact_quota(sizes))
    waiting, lock = np.ones(len(sizes), np.bool_), threading.Lock()
    spent: list[tuple[float, int]] = []
    hurried = False

    def affordable(relation: int) -> int:
        """The highest quota at which the waiting relations end in time, at the recent speed."""
        # The first turns include loading the kernels, so they say little.
        seconds, facts = np.sum([(0, 1), *spent[lesson.workers.threads :][-30:]], axis=0)
        budget = lesson.seconds_left * min(lesson.workers.threads, waiting.sum())
        quota = int(planned[relation])
        if seconds * (planned[waiting] + _OVERHEAD).sum() / facts <= budget:
            return quota
        while (
            quota > _HURRIED
            and seconds * (np.minimum(planned[waiting], quota) + _OVERHEAD).sum() / facts > budget
        ):
            quota = quota * 9 // 10
        return quota

    def turn(relation: int) -> T:
        nonlocal hurried
        with lock:
            quota, started = affordable(relation), monotonic()
            waiting[relation] = False
        learned = learn(relation, quota)
        with lock:
            spent.append((monotonic() - started, quota + _OVERHEAD))
            hurried |= quota < int(planned[relation]) or lesson.workers.cut_short
        advance(planned[relation] + _OVERHEAD)
        return learned

    # Large and small relations alternate, so that the recent speed stands for those to come.
    by_size = np.argsort(sizes, kind="stable")
    order = by_size[np.argsort(np.arange(len(sizes)) * 0.618 % 1, kind="stable")].tolist()
    with progress("Learning rules", (planned + _OVERHEAD).sum()) as advance:
        learned = dict(zip(order, lesson.workers.map(turn, order), strict=True))
    return [learned[relation] for relation in lesson.relations], hurried
