"""Trained vectors, and the scores that they give."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, TypeVar

import numpy as np

from hornbeam.graph.names import ABSENT, Names
from hornbeam.models.embeddings.kernels import ABSOLUTES, BLOCK, MODULI, PRODUCT, SQUARES, compare_all
from hornbeam.models.scorer import ModelScorer
from hornbeam.numeric.logistic import sigmoid
from hornbeam.prediction.explanation import Contribution
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.runtime.arrays import Ints, Singles, run_starts

EmbeddingFamily = Literal["cp", "complex", "transe", "rotate"]
DISTANCE_FAMILIES = ("transe", "rotate")
_EDGES_AT_ONCE = 4096

Array = TypeVar("Array", bound=Any)


def query_vectors(
    family: EmbeddingFamily, sources: Array, relations: Array, library: ModuleType = np
) -> Array:
    """What the answers' vectors are compared with. `library` is NumPy or PyTorch.

    A complex vector holds its real parts and then its imaginary parts. A CP node holds its vector as a
    source and then its vector as an answer.
    """
    half = sources.shape[1] // 2
    if family == "transe":
        query = sources + relations
    elif family == "cp":
        query = sources[:, :half] * relations
    else:
        a, b, c, d = sources[:, :half], sources[:, half:], relations[:, :half], relations[:, half:]
        query = library.hstack([a * c - b * d, a * d + b * c])
    return query  # type: ignore[no-any-return]


def arc_width(family: EmbeddingFamily, node_width: int) -> int:
    return node_width // 2 if family == "cp" else node_width


def answer_vectors(family: EmbeddingFamily, nodes: Array) -> Array:
    return nodes[:, nodes.shape[1] // 2 :] if family == "cp" else nodes  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Vectors:
    """An embedding. A distance model scores `margin - distance`, and the others a product."""

    family: EmbeddingFamily
    nodes: Names
    relations: Names
    node_vectors: Singles
    arc_vectors: Singles
    """A row for each arc."""
    margin: float = 0.0
    norm: int = 2

    @property
    def form(self) -> int:
        if self.family not in DISTANCE_FAMILIES:
            return PRODUCT
        return SQUARES if self.norm == 2 else ABSOLUTES if self.family == "transe" else MODULI


class VectorScorer(ModelScorer):
    """A node or a relation that the embedding lacks has a vector of zeros."""

    def __init__(self, vectors: Vectors, query_graph: QueryGraph) -> None:
        self.vectors, self.query_graph = vectors, query_graph
        self._nodes = _rows(vectors.node_vectors, vectors.nodes.encode(query_graph.nodes.series))
        by_relation = vectors.arc_vectors.reshape(len(vectors.relations), -1)
        by_relation = _rows(by_relation, vectors.relations.encode(query_graph.vocabulary.relation_names()))
        self._arcs = by_relation.reshape(-1, vectors.arc_vectors.shape[1])

    @cached_property
    def _blocks(self) -> Singles:
        answers = answer_vectors(self.vectors.family, self._nodes)
        padded = np.pad(answers, [(0, -len(answers) % BLOCK), (0, 0)])
        return np.ascontiguousarray(padded.reshape(-1, BLOCK, answers.shape[1]).transpose(0, 2, 1))

    def _queries(self, arc: int, sources: Ints) -> Singles:
        return query_vectors(self.vectors.family, self._nodes[sources], self._arcs[[arc]])

    def _finish(self, sums: Singles) -> Singles:
        form = self.vectors.form
        if form == PRODUCT:
            return sums
        return np.float32(self.vectors.margin) - (np.sqrt(sums) if form == SQUARES else sums)

    def scores(self, arc: int, batch: Ints) -> Singles:
        sums = np.zeros((len(batch), len(self._blocks), BLOCK), np.float32)
        compare_all(self._queries(arc, batch[:, 0]), self._blocks, self.vectors.form, sums)
        return self._finish(sums.reshape(len(batch), -1)[:, : len(self._nodes)])

    def contributions(self, arc: int, question: Ints, answer: int) -> list[Contribution]:
        score = float(self.scores(arc, question)[0, answer])
        return [Contribution("embedding", self.vectors.family, score)]

    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        return [f"embedding: {self.vectors.family}"] * len(answers)

    def pair_scores(self, arc: int, pairs: Ints) -> Singles:
        """The score of each row of source and answer."""
        parts = np.array_split(pairs, len(pairs) // _EDGES_AT_ONCE + 1)
        return self._finish(np.concatenate([self._pair_sums(arc, part) for part in parts]))

    def _pair_sums(self, arc: int, pairs: Ints) -> Singles:
        queries = self._queries(arc, pairs[:, 0])
        answers, form = answer_vectors(self.vectors.family, self._nodes[pairs[:, 1]]), self.vectors.form
        if form == PRODUCT:
            parts = queries * answers
        elif form == MODULI:
            parts = np.hypot(*np.hsplit(queries - answers, 2))
        else:
            parts = np.abs(queries - answers) ** self.vectors.norm
        return parts.sum(axis=1)  # type: ignore[no-any-return]

    def edge_strengths(self) -> Singles:
        """Each edge's part in sigma: `tanh(margin - distance)`, or `sigmoid(similarity)`.

        An edge is scored from both ends, and has the mean whichever way it is walked.
        """
        strengths = [np.zeros(0, np.float32)]
        for arc in range(0, self.query_graph.graph.type_arc, 2):
            forward, backward = self._beliefs(arc), self._beliefs(arc + 1)
            # The edges are sorted by subject, so a stable sort by object lines them up with their inverses.
            inverse = np.argsort(self.query_graph.facts(arc)[:, 1], kind="stable")
            forward[inverse] = backward = (forward[inverse] + backward) / 2
            strengths += [forward, backward]
        beliefs = np.concatenate(strengths)
        return sigmoid(beliefs) if self.vectors.form == PRODUCT else np.tanh(beliefs)

    def _beliefs(self, arc: int) -> Singles:
        """The scores of an arc's edges.

        A softmax leaves each question's scores free to shift, so similarity is the log of an edge's share
        among its question's known answers. Halving that damps the embedding's noise.
        """
        pairs = self.query_graph.facts(arc)
        scores, starts = self.pair_scores(arc, pairs), run_starts(pairs[:, 0])
        if self.vectors.form == PRODUCT:
            totals = np.logaddexp.reduceat(scores, np.flatnonzero(starts))
            scores = (scores - totals[np.cumsum(starts) - 1]) / 2
        return scores


def _rows(table: Singles, rows: Ints) -> Singles:
    chosen = table[rows]
    chosen[rows == ABSENT] = 0
    return chosen
