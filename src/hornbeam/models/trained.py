"""Everything that a trained model consists of, by name and independent of any graph's ids."""

from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from hornbeam.graph.columns import TRIPLE
from hornbeam.models.calibration import ModelCalibration
from hornbeam.models.embeddings.vectors import Vectors, VectorScorer
from hornbeam.models.walks.layout import WalkIndex
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.scorer import CountScorer, WalkScorer
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.scorer import ModelScorer

Method = Literal["paths", "lnn-mp", "lnn-cm", "cp", "complex", "transe", "rotate"]
RULE_METHODS = ("paths", "lnn-mp", "lnn-cm")


def no_triples() -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))


@dataclass(frozen=True, eq=False)
class Trained:
    method: Method
    book: RuleBook | None
    vectors: Vectors | None
    calibration: ModelCalibration
    """Its rows follow `relations`."""
    settings: dict[str, Any] = field(default_factory=dict)
    cut_short: bool = False
    held_out: pl.DataFrame = field(default_factory=no_triples)
    """True facts that an embedding never trained on."""
    confirmed: pl.DataFrame = field(default_factory=no_triples)
    rejected: pl.DataFrame = field(default_factory=no_triples)
    """With `confirmed`, the feedback. A predictor never contradicts it."""

    @property
    def relations(self) -> list[str]:
        if self.book is not None:
            return self.book.relations
        assert self.vectors is not None
        return list(self.vectors.relations)

    def scorer(self, query_graph: QueryGraph) -> ModelScorer:
        """The scene must have every one of `relations`."""
        embedding = None if self.vectors is None else VectorScorer(self.vectors, query_graph)
        if self.book is None:
            assert embedding is not None
            return embedding
        if self.method == "paths":
            return WalkScorer(self.book, query_graph, embedding=embedding)
        return CountScorer(self.book, query_graph, weighted_index(query_graph, embedding))


def weighted_index(query_graph: QueryGraph, embedding: VectorScorer | None) -> WalkIndex:
    """The index in which an LNN counts paths."""
    return (
        query_graph.index
        if embedding is None
        else query_graph.index._replace(strengths=embedding.edge_strengths())
    )
