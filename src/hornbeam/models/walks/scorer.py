"""Applying a book of weighted rules to a graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.embeddings.vectors import VectorScorer
from hornbeam.models.scorer import ModelScorer
from hornbeam.models.standing import STANDING_COLUMNS
from hornbeam.models.walks.answers import score_all, shortlist
from hornbeam.models.walks.evidence import all_priors
from hornbeam.models.walks.explainer import Explainer
from hornbeam.models.walks.layout import (
    CHAIN,
    EACH,
    LIKE_SOURCE,
    SHARING_ANSWERS,
    Priors,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.memory import new_scratch
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.standings import find_standings
from hornbeam.models.walks.terms import Terms
from hornbeam.prediction.explanation import Contribution
from hornbeam.prediction.query_graph import QueryGraph, open_questions
from hornbeam.prediction.scorer import SHORTLIST, Shortlist
from hornbeam.runtime.arrays import Floats, Ints, Singles, rows_of
from hornbeam.runtime.sorted_keys import falling_order

_PRIORS_KEPT = 2**23
_SCREENING_BRANCHING = 512
_SCREENING_TERMS = {CHAIN: 8, LIKE_SOURCE: 1}


class _Head(NamedTuple):
    terms: Terms
    plan: WalkPlan
    priors: Priors
    embedding_weight: float


class WalkScorer(ModelScorer):
    """The query graph must have every relation of the book. `index` may add edge strengths to its own."""

    def __init__(
        self,
        book: RuleBook,
        query_graph: QueryGraph,
        index: WalkIndex | None = None,
        embedding: VectorScorer | None = None,
    ) -> None:
        self.book, self.query_graph, self.embedding = book, query_graph, embedding
        self.index = index or query_graph.index
        self._relations = query_graph.vocabulary.relation_names().to_list()
        self._arcs = np.array(
            [query_graph.arc(name) + side for name in book.relations for side in (0, 1)], np.int32
        )
        self._book_arcs = {arc: number for number, arc in enumerate(self._arcs.tolist())}
        self.free_scratch: list[WalkScratch] = []
        """Scorers of graphs with the same nodes may share this."""
        self._head = lru_cache(max(8, _PRIORS_KEPT // max(len(query_graph.nodes), 1)))(self._prepare)

    @contextmanager
    def _scratch(self) -> Iterator[WalkScratch]:
        """Scratch memory outlives its thread, since making it costs more than answering a question."""
        try:
            scratch = self.free_scratch.pop()
        except IndexError:
            scratch = new_scratch(self.index)
        yield scratch
        self.free_scratch.append(scratch)

    def _prepare(self, arc: int) -> _Head:
        own = self._book_arcs.get(arc)
        if own is None:
            terms, plan = self.book.terms[:0], self.book.terms[:0].plan(arc)
        else:
            terms, plan = self.book.planned(own, self._arcs)
        with self._scratch() as scratch:
            priors = all_priors(self.index, plan, scratch)
        priors[~self.query_graph.possible_answers(arc)] = -np.inf
        by_prior = falling_order(priors[: len(self.query_graph.graph.nodes)])
        mixed, top = 0 if own is None else self.book.embedding_weights[own], float(priors.max().clip(-1e9))
        odds = np.exp(priors - np.float32(top))
        return _Head(
            terms, plan, Priors(priors, by_prior, top, odds, float(odds.sum(dtype=np.float64))), mixed
        )

    def priors(self, arc: int) -> Singles:
        """The score of each node where no rule reaches it."""
        return self._head(arc).priors.scores

    def scores(self, arc: int, batch: Ints) -> Singles:
        with self._scratch() as scratch:
            return self._scores(arc, batch, scratch)

    def _scores(self, arc: int, batch: Ints, scratch: WalkScratch) -> Singles:
        head = self._head(arc)
        scores = np.tile(head.priors.scores, (len(batch), 1))
        score_all(self.index, head.plan, head.priors.scores, scratch, batch, scores)
        if self.embedding is not None:
            scores += head.embedding_weight * self.embedding.scores(arc, batch)
        return scores

    def best(self, arc: int, batch: Ints, top: int) -> tuple[Ints, Singles]:
        with self._scratch() as scratch:
            return self._best(arc, batch, top, scratch)

    def _best(self, arc: int, batch: Ints, top: int, scratch: WalkScratch) -> tuple[Ints, Singles]:
        if self.embedding is not None or top > SHORTLIST:
            return self.best_of(self._scores(arc, batch, scratch), arc, batch, top)
        return self._shortlist(self._head(arc), batch, top, scratch)

    def _shortlist(self, head: _Head, batch: Ints, top: int, scratch: WalkScratch) -> tuple[Ints, Singles]:
        shape = len(batch), min(top, len(head.priors.order))
        lists = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
        shortlist(self.index, head.plan, head.priors, scratch, batch, lists)
        return lists

    def _screening_head(self, arc: int) -> _Head:
        """The priors, and a few of the strongest rules along their likelier paths."""
        head = self._head(arc)
        kinds, kept = head.terms.kinds, head.terms.kinds < LIKE_SOURCE
        for kind, most in _SCREENING_TERMS.items():
            own = np.flatnonzero(kinds == kind)
            kept[own[np.argsort(-head.terms.strength[own], kind="stable")[:most]]] = True
        return head._replace(plan=head.terms.plan(arc, kept)._replace(branching=_SCREENING_BRANCHING))

    def screen(self, arc: int) -> Callable[[Ints], Singles]:
        head = self._screening_head(arc)

        def promise(batch: Ints) -> Singles:
            with self._scratch() as scratch:
                return self._shortlist(head, batch, 1, scratch)[1][:, 0]

        return promise

    def standings(self, arc: int, asked: Ints, roughly: bool = False) -> Floats:
        if self.embedding is not None or self._head(arc).plan.counts_only:
            return super().standings(arc, asked)
        head, out = (
            (self._screening_head if roughly else self._head)(arc),
            np.empty((len(asked), STANDING_COLUMNS)),
        )
        shares = self.query_graph.answer_counts(arc, asked[:, 0]) >= (2 if roughly else SHARING_ANSWERS)
        asked = rows_of(asked[:, 0], np.where(shares, EACH, asked[:, 1]), asked[:, 2])
        with self._scratch() as scratch:
            find_standings(self.index, head.plan, head.priors, scratch, asked, out)
        return out

    @contextmanager
    def _explainer(self, arc: int, question: Ints) -> Iterator[Explainer]:
        head = self._head(arc)
        with self._scratch() as scratch:
            yield Explainer(
                self.index, head.plan, head.terms, scratch, question, self.query_graph.nodes, self._relations
            )

    def contributions(self, arc: int, question: Ints, answer: int) -> list[Contribution]:
        with self._explainer(arc, question) as explainer:
            parts = explainer.contributions(answer)
        if self.embedding is not None:
            (part,) = self.embedding.contributions(arc, question, answer)
            parts.append(
                Contribution(part.kind, part.name, float(self._head(arc).embedding_weight) * part.value)
            )
        return parts

    def _grounds(
        self, explainer: Explainer, answers: Ints, readable: bool = False
    ) -> list[tuple[str, str | None]]:
        otherwise = "no rule applies" if explainer.plan.counts_only else "prior"
        if self.embedding is not None:
            otherwise = f"embedding: {self.embedding.vectors.family}"
        return [found or (otherwise, None) for found in explainer.grounds(answers, readable)]

    def grounds(self, arc: int, question: Ints, answers: Ints) -> list[tuple[str, str | None]]:
        with self._explainer(arc, question) as explainer:
            return self._grounds(explainer, answers, readable=True)

    def reasons(self, arc: int, source: int, answers: Ints) -> list[str]:
        return [reason for reason, _ in self.grounds(arc, open_questions(np.array([source])), answers)]

    def answer(self, arc: int, sources: Ints, top: int) -> Iterator[Shortlist]:
        for question in open_questions(sources)[:, None]:
            with self._explainer(arc, question) as explainer:
                nodes, scores = self._best(arc, question, top, explainer.scratch)
                nodes, scores = nodes[np.isfinite(scores)], scores[np.isfinite(scores)]
                reasons = [reason for reason, _ in self._grounds(explainer, nodes)]
            yield nodes, scores, reasons


class CountScorer(WalkScorer):
    """An LNN's scores are weighted counts, which span many orders of size."""

    def logits(self, scores: Singles) -> Singles:
        return np.where(np.isfinite(scores), np.log(np.maximum(scores, 0) + np.float32(1e-7)), scores)
