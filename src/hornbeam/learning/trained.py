"""Everything that a trained model consists of, by name and independent of any graph's ids."""

from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from hornbeam.graph import TRIPLE
from hornbeam.learning.calibration import Calibration
from hornbeam.learning.embeddings.vectors import Vectors, VectorScorer
from hornbeam.learning.rule_book import RuleBook
from hornbeam.learning.scene import Scene
from hornbeam.learning.scorer import ModelScorer
from hornbeam.learning.walk_scorer import CountScorer, WalkScorer
from hornbeam.learning.walks.layout import Index

Method = Literal["paths", "lnn-mp", "lnn-cm", "cp", "complex", "transe", "rotate"]
RULE_METHODS = ("paths", "lnn-mp", "lnn-cm")


def no_triples() -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))


@dataclass(frozen=True, eq=False)
class Trained:
    method: Method
    book: RuleBook | None
    vectors: Vectors | None
    calibration: Calibration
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

    def scorer(self, scene: Scene) -> ModelScorer:
        """The scene must have every one of `relations`."""
        embedding = None if self.vectors is None else VectorScorer(self.vectors, scene)
        if self.book is None:
            assert embedding is not None
            return embedding
        if self.method == "paths":
            return WalkScorer(self.book, scene, embedding=embedding)
        return CountScorer(self.book, scene, weighted_index(scene, embedding))


def weighted_index(scene: Scene, embedding: VectorScorer | None) -> Index:
    """The index in which an LNN counts paths."""
    return scene.index if embedding is None else scene.index._replace(strengths=embedding.edge_strengths())
