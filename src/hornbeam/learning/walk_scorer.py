"""Applying a book of weighted rules to a graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hornbeam.learning.embeddings.vectors import VectorScorer
from hornbeam.learning.explanation import Contribution
from hornbeam.learning.rule_book import RuleBook
from hornbeam.learning.scene import Scene, open_questions
from hornbeam.learning.scorer import SHORTLIST, Answers, ModelScorer
from hornbeam.learning.walks.answers import describe, score_all, shortlist
from hornbeam.learning.walks.evidence import all_priors
from hornbeam.learning.walks.layout import CHAIN, LIKE_SOURCE, NOBODY, Desk, Index, Plan, Singles
from hornbeam.learning.walks.memory import new_desk
from hornbeam.learning.walks.terms import Terms
from hornbeam.learning.witness import Witness
from hornbeam.runtime.arrays import Ints

_PRIORS_KEPT = 2**23
_SCREENING_TERMS = {CHAIN: 8, LIKE_SOURCE: 1}


class _Head(NamedTuple):
    terms: Terms
    plan: Plan
    priors: Singles
    by_prior: Ints
    embedding_weight: float


class WalkScorer(ModelScorer):
    """The scene must have every relation of the book. `index` may add edge strengths to the scene's own."""

    def __init__(
        self, book: RuleBook, scene: Scene, index: Index | None = None, embedding: VectorScorer | None = None
    ) -> None:
        self.book, self.scene, self.index, self.embedding = book, scene, index or scene.index, embedding
        self._relations = list(scene.relations)
        ids = {name: number for number, name in enumerate(self._relations)}
        self._labels = np.array(
            [2 * ids[name] + side for name in book.relations for side in (0, 1)], np.int32
        )
        self._book_labels = {label: number for number, label in enumerate(self._labels.tolist())}
        self._free_desks: list[Desk] = []
        self._head = lru_cache(max(8, _PRIORS_KEPT // max(len(scene.nodes), 1)))(self._prepare)

    @contextmanager
    def _desk(self) -> Iterator[Desk]:
        """Desks outlive threads: making one costs more than answering a question."""
        try:
            desk = self._free_desks.pop()
        except IndexError:
            desk = new_desk(self.index)
        yield desk
        self._free_desks.append(desk)

    def _prepare(self, label: int) -> _Head:
        own = self._book_labels.get(label)
        terms = self.book.terms[:0] if own is None else self.book.terms_of(own).relabelled(self._labels)
        plan = terms.plan(label)
        with self._desk() as desk:
            priors = all_priors(self.index, plan, terms.weights, desk)
        by_prior = np.argsort(-priors[: len(self.scene.graph.nodes)], kind="stable").astype(np.int32)
        return _Head(terms, plan, priors, by_prior, 0 if own is None else self.book.embedding_weights[own])

    def scores(self, label: int, batch: Ints) -> Singles:
        with self._desk() as desk:
            return self._scores(label, batch, desk)

    def _scores(self, label: int, batch: Ints, desk: Desk) -> Singles:
        head = self._head(label)
        scores = np.tile(head.priors, (len(batch), 1))
        score_all(self.index, head.plan, head.terms.weights, head.priors, desk, batch, scores)
        if self.embedding is not None:
            scores += head.embedding_weight * self.embedding.scores(label, batch)
        return scores

    def best(self, label: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        with self._desk() as desk:
            return self._best(label, batch, top, desk)

    def _best(self, label: int, batch: Ints, top: int, desk: Desk) -> tuple[Ints, Singles]:
        if self.embedding is not None or top > SHORTLIST:
            return self.best_of(self._scores(label, batch, desk), label, batch, top)
        return self._shortlist(self._head(label), batch, top, desk)

    def _shortlist(self, head: _Head, batch: Ints, top: int, desk: Desk) -> tuple[Ints, Singles]:
        shape = len(batch), min(top, len(head.by_prior))
        lists = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
        shortlist(self.index, head.plan, (head.terms.weights, head.priors, head.by_prior), desk, batch, lists)
        return lists

    def screen(self, label: int) -> Callable[[Ints], Singles]:
        """The best new score from the priors and a few of the strongest rules."""
        head = self._head(label)
        kinds, kept = head.terms.kinds, head.terms.kinds < LIKE_SOURCE
        for kind, most in _SCREENING_TERMS.items():
            own = np.flatnonzero(kinds == kind)
            kept[own[np.argsort(-head.terms.strength[own], kind="stable")[:most]]] = True
        few = head._replace(terms=head.terms[kept], plan=head.terms[kept].plan(label))

        def promise(sources: Ints) -> Singles:
            with self._desk() as desk:
                return self._shortlist(few, open_questions(sources), 1, desk)[1][:, 0]

        return promise

    @contextmanager
    def _witness(self, label: int, question: Ints) -> Iterator[Witness]:
        head = self._head(label)
        with self._desk() as desk:
            yield Witness(
                self.index, head.plan, head.terms, desk, question, self.scene.nodes, self._relations
            )

    def contributions(self, label: int, question: Ints, answer: int) -> list[Contribution]:
        with self._witness(label, question) as witness:
            parts = witness.contributions(answer)
        if self.embedding is not None:
            (part,) = self.embedding.contributions(label, question, answer)
            parts.append(
                Contribution(part.kind, part.name, float(self._head(label).embedding_weight) * part.value)
            )
        return parts

    def _reasons(self, witness: Witness, answers: Ints) -> list[str]:
        otherwise = "no rule applies" if witness.plan.counts_only else "prior"
        if self.embedding is not None:
            otherwise = f"embedding: {self.embedding.vectors.family}"
        return [reason or otherwise for reason in witness.reasons(answers)]

    def reasons(self, label: int, source: int, answers: Ints) -> list[str]:
        with self._witness(label, open_questions(np.array([source]))) as witness:
            describe(self.index, witness.plan, witness.desk, witness.question, NOBODY)
            return self._reasons(witness, answers)

    def answer(self, label: int, sources: Ints, top: int) -> Iterator[Answers]:
        """One walk serves both the scores and the reasons."""
        for question in open_questions(sources)[:, None]:
            with self._witness(label, question) as witness:
                nodes, scores = self._best(label, question, top, witness.desk)
                nodes, scores = nodes[np.isfinite(scores)], scores[np.isfinite(scores)]
                reasons = self._reasons(witness, nodes)
            yield nodes, scores, reasons


class CountScorer(WalkScorer):
    """An LNN's scores are weighted counts, which span many orders of size."""

    def logits(self, scores: Singles) -> Singles:
        return np.where(np.isfinite(scores), np.log(np.maximum(scores, 0) + np.float32(1e-7)), scores)
