"""Minibatches for an embedding: facts grouped by question, and the nodes that compete as answers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hornbeam.models.training_run import TrainingRun
from hornbeam.runtime.arrays import Ints, Longs, Singles, offsets_of, rows_of, run_starts

_ANSWERS_PER_QUESTION = 8
_RANDOM_RIVALS = 768
_REJECTED_PER_BATCH = 32


class Minibatch(NamedTuple):
    """Nodes are given by their position in `nodes`, whose first `len(corrections)` are the candidates."""

    nodes: Longs
    corrections: Singles
    """For each candidate, minus the log of the chance that it is one."""
    arcs: Longs
    sources: Longs
    rows: Longs
    """For each fact, the number of its question."""
    answers: Longs
    rejected: Longs
    """Rows of arc, source and answer that are known to be false."""


class Questions:
    """The training facts of both directions. A question with many answers is split into several."""

    def __init__(self, run: TrainingRun) -> None:
        arcs = run.arcs
        facts = np.concatenate([rows_of(arc, *run.facts(arc).T) for arc in arcs])
        self._facts = facts[np.lexsort((facts[:, 1], facts[:, 0]))]
        first = run_starts(self._facts[:, 0]) | run_starts(self._facts[:, 1])
        place = np.arange(len(facts)) - np.flatnonzero(first)[np.cumsum(first) - 1]
        self._starts = np.append(np.flatnonzero(place % _ANSWERS_PER_QUESTION == 0), len(facts))
        self._rejected = np.concatenate([rows_of(arc, *run.rejected.of(arc).T) for arc in arcs])
        self.nodes = len(run.query_graph.graph.nodes)
        self._rejected = self._rejected[(self._rejected[:, 1:] < self.nodes).all(axis=1)]
        self._answer_counts = np.bincount(facts[:, 2], minlength=self.nodes)
        self.size = int(np.clip(len(self) // 32, 16, 512))
        """The number of questions in a batch."""

    def __len__(self) -> int:
        return len(self._starts) - 1

    def epoch(self, random: np.random.Generator) -> Iterator[Minibatch]:
        order = random.permutation(len(self))
        for begin in range(0, len(self), self.size):
            yield self._batch(order[begin : begin + self.size], random)

    def _batch(self, questions: Longs, random: np.random.Generator) -> Minibatch:
        starts = self._starts[questions]
        sizes = self._starts[questions + 1] - starts
        rows = np.repeat(np.arange(len(questions)), sizes)
        answers = self._facts[np.arange(len(rows)) + (starts - offsets_of(sizes)[:-1])[rows], 2]
        rivals = random.choice(self.nodes, min(self.nodes, _RANDOM_RIVALS), replace=False)
        candidates = np.union1d(answers, rivals)
        not_an_answer = (1 - len(questions) / len(self)) ** self._answer_counts[candidates]
        corrections = -np.log1p(-(1 - len(rivals) / self.nodes) * not_an_answer).astype(np.float32)

        arcs, sources = self._facts[starts, :2].T
        rejected = random.choice(self._rejected, min(len(self._rejected), _REJECTED_PER_BATCH), replace=False)
        nodes = np.concatenate([candidates, np.setdiff1d(np.append(sources, rejected[:, 1:]), candidates)])
        order = np.argsort(nodes)

        def position(ids: Ints) -> Longs:
            return order[nodes.searchsorted(ids, sorter=order)]

        rejected = np.hstack([rejected[:, :1], position(rejected[:, 1:])])
        return Minibatch(
            nodes, corrections, arcs.astype(np.int64), position(sources), rows, position(answers), rejected
        )
