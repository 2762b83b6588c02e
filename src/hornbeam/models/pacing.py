"""Sharing a time limit among arcs, so that each gets its turn."""

import threading
from collections.abc import Callable, Iterable
from time import monotonic
from typing import TypeVar

import numpy as np

from hornbeam.models.training_run import TrainingRun
from hornbeam.runtime.arrays import Longs
from hornbeam.runtime.messages import progress

T = TypeVar("T")

_OVERHEAD = 60
"""What an arc costs before its first fact, in facts."""
_HURRIED = 20
_RECENT_TURNS = 60


def planned_facts(run: TrainingRun, quota: int | None = None) -> Longs:
    """How many facts of each relation to train on. By default, small relations leave more for large ones."""
    graph = run.query_graph.graph
    sizes = graph.adjacency.sizes[: graph.type_arc : 2]
    facts, fewest = run.effort.facts, run.effort.fewest
    learned = sizes[run.query_graph.leading[: graph.type_arc : 2] >> 1 == np.arange(len(sizes))]
    fitting = (q for q in range(run.effort.most, fewest, -100) if np.minimum(learned, q).sum() <= facts)
    return np.minimum(sizes, quota or next(fitting, fewest))


def learn_arcs(
    run: TrainingRun, learn: Callable[[int, int], T], relations: Iterable[int], quota: int | None = None
) -> tuple[dict[int, T], bool]:
    """Call `learn(arc, facts to use)` for both directions of each relation.

    Returns the results by arc, and whether the deadline lowered any quota.
    """
    by_relation = planned_facts(run, quota)
    by_size = np.array(sorted(relations, key=lambda relation: by_relation[relation]), np.int64)
    # Large and small relations alternate, so that the recent speed stands for those to come.
    mixed = by_size[np.argsort(np.arange(len(by_size)) * 0.618 % 1, kind="stable")]
    order = [2 * relation + side for relation in mixed.tolist() for side in (0, 1)]
    planned = np.repeat(by_relation, 2)
    waiting, lock = np.isin(np.arange(len(planned)), order), threading.Lock()
    spent: list[tuple[float, int]] = []
    hurried = False

    def affordable(arc: int) -> int:
        """The highest quota at which the waiting arcs end in time, at the recent speed."""
        # The first turns include loading the kernels, so they say little.
        seconds, facts = np.sum([(0, 1), *spent[run.workers.threads :][-_RECENT_TURNS:]], axis=0)
        budget = run.seconds_left * min(run.workers.threads, waiting.sum())

        def fits(most: int) -> bool:
            return bool(seconds * (np.minimum(planned[waiting], most) + _OVERHEAD).sum() / facts <= budget)

        most = int(planned[arc])
        if not fits(planned.max()):
            while most > _HURRIED and not fits(most):
                most = most * 9 // 10
        return most

    def turn(arc: int) -> T:
        nonlocal hurried
        with lock:
            most, started = affordable(arc), monotonic()
            waiting[arc] = False
        learned = learn(arc, most)
        with lock:
            spent.append((monotonic() - started, most + _OVERHEAD))
            hurried |= most < int(planned[arc]) or run.workers.cut_short
        advance(planned[arc] + _OVERHEAD)
        return learned

    with progress("Learning rules", (planned[waiting] + _OVERHEAD).sum()) as advance:
        learned = dict(zip(order, run.workers.map(turn, order), strict=True))
    return learned, hurried
