"""Everything that a trained model consists of, by name and independent of any graph's ids."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from hornbeam.graph.columns import NO_TRIPLES
from hornbeam.graph.graph import Graph
from hornbeam.graph.properties import TYPE_RELATION, with_property_nodes
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.embeddings.vectors import Vectors, VectorScorer
from hornbeam.models.scorer import ModelCalibration, ModelScorer
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.scorer import CountScorer, WalkScorer
from hornbeam.prediction.query_graph import QueryGraph, Twin

Method = Literal["paths", "lnn-mp", "lnn-cm", "cp", "complex", "transe", "rotate"]
RULE_METHODS = ("paths", "lnn-mp", "lnn-cm")


@dataclass(frozen=True, eq=False)
class Trained:
    method: Method
    book: RuleBook | None
    vectors: Vectors | None
    calibration: ModelCalibration
    """Its rows follow `relations`."""
    settings: dict[str, Any] = field(default_factory=dict)
    cut_short: bool = False
    held_out: pl.DataFrame = field(default_factory=NO_TRIPLES.clone)
    """True facts that an embedding never trained on."""
    confirmed: pl.DataFrame = field(default_factory=NO_TRIPLES.clone)
    rejected: pl.DataFrame = field(default_factory=NO_TRIPLES.clone)
    """With `confirmed`, the feedback. A predictor never contradicts it."""
    twins: Sequence[Twin] = ()
    attributes: Sequence[str] = ()
    """The attributes whose values it takes as nodes."""

    @property
    def relations(self) -> list[str]:
        if self.book is not None:
            return self.book.relations
        assert self.vectors is not None
        return list(self.vectors.relations)

    def walked(self, graph: Graph) -> Graph:
        """The graph with the property nodes that this model knows."""
        return with_property_nodes(graph, self.attributes, TYPE_RELATION in self.relations)

    def query_graph(self, walked: Graph, triples: pl.DataFrame = NO_TRIPLES) -> QueryGraph:
        return QueryGraph(walked, triples, self.relations, self.twins)

    def scorer(self, query_graph: QueryGraph) -> ModelScorer:
        """The query graph must have every one of `relations`."""
        scorer: ModelScorer | None
        scorer = embedding = None if self.vectors is None else VectorScorer(self.vectors, query_graph)
        if self.book is not None and self.method == "paths":
            scorer = WalkScorer(self.book, query_graph, embedding=embedding)
        elif self.book is not None:
            scorer = CountScorer(self.book, query_graph, weighted_index(query_graph, embedding))
        assert scorer is not None
        scorer.calibration = self.calibration
        scorer.calibration_rows = {query_graph.arc(name): row for row, name in enumerate(self.relations)}
        return scorer


def weighted_index(query_graph: QueryGraph, embedding: VectorScorer | None) -> WalkIndex:
    """The index in which an LNN counts paths."""
    return (
        query_graph.index
        if embedding is None
        else query_graph.index._replace(strengths=embedding.edge_strengths())
    )
