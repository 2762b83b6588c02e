"""From questions by name to ranked answers and explanations."""

from itertools import chain

import numpy as np
import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.prediction.query_graph import batches, oriented
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.arrays import Ints, Longs, Singles, rows_of
from hornbeam.runtime.messages import progress
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.runtime.workers import Workers


def answer_questions(scorer: Scorer, questions: pl.DataFrame, top: int, workers: Workers) -> pl.DataFrame:
    """Each question is a triple with a null end, and the scorer's query graph has all its names."""
    query_graph = scorer.query_graph
    asked = [
        (subject is None, target if subject is None else subject) for subject, _, target in questions.rows()
    ]
    arcs = np.array(list(map(query_graph.arc, questions["relation"])), np.int32) + [
        backwards for backwards, _ in asked
    ]
    sources = query_graph.nodes.encode(pl.Series([source for _, source in asked], dtype=pl.String))
    groups = groups_of(arcs)

    def answer(numbers: Longs) -> tuple[Ints, Singles, list[str]]:
        arc = int(arcs[numbers[0]])
        nodes, scores, reasons = zip(*scorer.answer(arc, sources[numbers], top), strict=True)
        owners = np.repeat(numbers, list(map(len, nodes)))
        ends = oriented(rows_of(sources[owners], np.concatenate(nodes)), arc)
        advance(len(numbers))
        return rows_of(arc & ~1, *ends.T, owners), np.concatenate(scores), list(chain(*reasons))

    with progress("Answering", len(questions)) as advance:
        parts = workers.map(
            answer, [group[rows] for group in groups for rows in batches(len(group), len(query_graph.nodes))]
        )
    rows = np.concatenate([np.zeros((0, 4), np.int32), *(part[0] for part in parts)])
    scores = np.concatenate([np.zeros(0), *(part[1] for part in parts)])
    reasons = pl.Series("reason", [text for part in parts for text in part[2]], pl.String)
    frame = query_graph.vocabulary.decode(rows)[TRIPLE].hstack(
        [pl.Series("score", scores), reasons, pl.Series("query", rows[:, 3], pl.Int64)]
    )
    return frame[np.argsort(rows[:, 3], kind="stable")]
