"""Negative samples to skip: absent triples that an embedding finds plausible."""

import numpy as np

from hornbeam.models.embeddings.vectors import VectorScorer
from hornbeam.models.walks.layout import Examples
from hornbeam.runtime.arrays import Flags, Ints, rows_of

_DOUBT = 1.0
"""How far a doubted candidate may score below the mean of the known answers."""
_MOST_DOUBTED = 0.1


def likely_missing(embedding: VectorScorer, arc: int, sources: Ints, examples: Examples) -> Flags:
    """The candidates that score almost like their question's known answers, and so may well be true."""
    known, sizes = embedding.query_graph.facts(arc), np.diff(examples.candidate_ends)
    asked = np.repeat(sources[: len(sizes)], sizes)
    totals, counts = np.bincount(known[:, 0], embedding.pair_scores(arc, known)), np.bincount(known[:, 0])
    lags = totals[asked] / counts[asked] - embedding.pair_scores(arc, rows_of(asked, examples.candidates))
    # An embedding that scores everything alike must not take all the false triples away.
    wrong = np.sort(np.delete(lags, examples.candidate_ends[:-1]))
    return lags < wrong[int(_MOST_DOUBTED * len(wrong)) :].min(initial=_DOUBT)  # type: ignore[no-any-return]
