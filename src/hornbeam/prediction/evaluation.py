"""Filtered ranks, and the metrics that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.prediction.query_graph import FactSet, batches, open_questions
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.arrays import Floats, Ints, rows_of
from hornbeam.runtime.messages import counted, progress
from hornbeam.runtime.workers import Workers

_METRICS = {
    "questions": pl.len(),
    "mrr": (1 / pl.col("rank")).mean(),
    **{f"hits@{k}": (pl.col("rank") <= k).mean() for k in (1, 3, 10)},
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Filtered MRR and Hits. Each test fact gives two questions."""

    ranks: pl.DataFrame
    """`subject relation object asked rank`, where `asked` is `object` or `subject`."""

    @property
    def overall(self) -> dict[str, float]:
        """`questions`, `mrr`, `hits@1`, `hits@3` and `hits@10`."""
        return self.ranks.select(**_METRICS).row(0, named=True)

    @property
    def mrr(self) -> float:
        return self.overall["mrr"]

    @property
    def relations(self) -> pl.DataFrame:
        """The same metrics, with a row for each relation."""
        parts = self.ranks.partition_by("relation")  # A grouped mean would add in an order that varies.
        return pl.concat(part.select(pl.first("relation"), **_METRICS) for part in parts).sort("relation")

    def to_frame(self) -> pl.DataFrame:
        """A first row for all relations, which are written `*`, and then a row for each."""
        return pl.concat([self.ranks.select(relation=pl.lit("*"), **_METRICS), self.relations])

    def to_dict(self) -> dict[str, Any]:
        return self.overall | {"relations": self.relations.to_dicts()}

    def __repr__(self) -> str:
        hits = ", ".join(f"Hits@{k} {self.overall[f'hits@{k}']:.3f}" for k in (1, 3, 10))
        return f"MRR {self.mrr:.3f}, {hits}, over {counted(len(self.ranks), 'question')}."


def rank_answers(scorer: Scorer, arc: int, batch: Ints, answers: Ints, true: Ints) -> Floats:
    """Each answer's rank among the nodes that neither the graph nor the pairs `true` give as answers.

    A tie counts as the mean of its best and worst rank.
    """
    ranks = np.empty(len(batch))
    for rows in batches(len(batch), len(scorer.query_graph.nodes)):
        distinct, copies = np.unique(batch[rows], axis=0, return_inverse=True)
        table = scorer.scores(arc, distinct)
        for row, copy in enumerate(copies.ravel(), rows.start):
            source, scores = batch[row, 0], table[copy].copy()
            score = scores[answers[row]]
            for others in (
                scorer.query_graph.answers(arc, source),
                true[true[:, 0] == source, 1],
                answers[row],
            ):
                scores[others] = np.nan
            ranks[row] = 1 + np.count_nonzero(scores > score) + np.count_nonzero(scores == score) / 2
    return ranks


def evaluate_scorer(scorer: Scorer, test: FactSet, true: FactSet, workers: Workers) -> Evaluation:
    """Ask both directions of every test fact. `true` holds the test facts and any others to filter."""
    tasks = []
    for arc in test.arcs:
        pairs, others = test.of(arc), true.of(arc)
        pairs = pairs[np.lexsort(pairs.T[::-1])]  # Equal questions then share their scores.
        tasks += [(arc, pairs[rows], others) for rows in batches(len(pairs), len(scorer.query_graph.nodes))]

    def rank(task: tuple[int, Ints, Ints]) -> Floats:
        arc, pairs, others = task
        ranks = rank_answers(scorer, arc, open_questions(pairs[:, 0]), pairs[:, 1], others)
        advance(len(pairs))
        return ranks

    with progress("Ranking answers", 2 * len(test)) as advance:
        ranks = np.concatenate(workers.map(rank, tasks))
    rows = np.concatenate(
        [rows_of(arc & ~1, *pairs.T[:: -1 if arc & 1 else 1], arc & 1) for arc, pairs, _ in tasks]
    )
    asked = pl.Series(["object", "subject"]).gather(rows[:, 3])
    frame = scorer.query_graph.vocabulary.decode(rows)[TRIPLE].with_columns(asked=asked, rank=ranks)
    return Evaluation(frame.sort("relation", "subject", "object", "asked"))
