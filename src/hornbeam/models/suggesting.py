"""The best facts that a graph lacks, by a model's scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hornbeam.models.calibration import likely_sources
from hornbeam.models.predictor import ModelPredictor
from hornbeam.prediction.query_graph import batches, oriented, pairs_among
from hornbeam.runtime.arrays import Floats, Ints, rows_of
from hornbeam.runtime.messages import notice, progress
from hornbeam.runtime.workers import Workers

QUESTIONS = 60_000
"""The most questions to ask, unless `top` needs more."""
_QUESTIONS_PER_FACT = 5
_TURNS_AT_ONCE = 16
_SCREENED_AT_ONCE = 1024


@dataclass
class _Queue:
    """The questions of one relation that are still to be asked."""

    relation: str
    sources: Ints
    worth: float = np.inf
    """How good the answers of its last turn were."""


def suggest(predictor: ModelPredictor, relations: Sequence[str], top: int, workers: Workers) -> pl.DataFrame:
    """Relations take turns of one batch, the most fruitful first, until the questions run out."""
    query_graph, budget = predictor.query_graph, max(QUESTIONS, _QUESTIONS_PER_FACT * top)
    queues = [_Queue(name, likely_sources(query_graph, predictor.arc(name))) for name in relations]
    if (possible := sum(len(queue.sources) for queue in queues)) > budget:
        notice(f"Asking the most promising {budget:,} of {possible:,} questions. --relation looks deeper.")
        _screen(predictor, queues, workers)
    size = next(batches(1, len(query_graph.nodes))).stop

    def turn(queue: _Queue) -> tuple[Ints, Floats]:
        sources, queue.sources = queue.sources[:size], queue.sources[size:]
        arc = predictor.arc(queue.relation)
        pairs, scores = predictor.candidates(queue.relation, sources)
        new = ~pairs_among(pairs, predictor.rejected.of(arc))
        queue.worth = float((scores[new] ** 4).sum())
        advance(len(sources))
        return rows_of(arc >> 1, *oriented(pairs[new], arc).T, arc), scores[new]

    best, scores = np.zeros((0, 4), np.int32), np.zeros(0)
    with progress("Asking the model", min(possible, budget)) as advance:
        while budget > 0 and (queues := [queue for queue in queues if len(queue.sources)]):
            chosen = sorted(queues, key=lambda queue: -queue.worth)[:_TURNS_AT_ONCE]
            budget -= sum(min(len(queue.sources), size) for queue in chosen)
            best, scores = map(np.concatenate, zip((best, scores), *workers.map(turn, chosen), strict=True))
            kept = np.flatnonzero(scores >= (np.partition(scores, -top)[-top] if len(scores) > top else 0))
            kept = kept[np.lexsort((best[kept, 2], best[kept, 0], best[kept, 1], -scores[kept]))[:top]]
            best, scores = best[kept], scores[kept]

    def reason(row: Ints) -> str:
        source, answer = oriented(row[None, 1:3], row[3])[0]
        return predictor.scorer.reasons(int(row[3]), source, np.array([answer]))[0]

    return query_graph.decode(best).with_columns(
        score=scores, reason=pl.Series(workers.map(reason, best), dtype=pl.String)
    )


def _screen(predictor: ModelPredictor, queues: list[_Queue], workers: Workers) -> None:
    """Put each relation's most promising questions first."""

    def screen(queue: _Queue) -> None:
        promise = predictor.scorer.screen(predictor.arc(queue.relation))
        parts = np.array_split(queue.sources, len(queue.sources) // _SCREENED_AT_ONCE + 1)
        hopes = [promise(part) for part in parts if not workers.cut_short]
        queue.sources = queue.sources[np.argsort(-np.concatenate(hopes), kind="stable")]
        advance(1)

    with progress("Choosing questions", len(queues)) as advance:
        workers.map(screen, queues)
