"""Weighing the rules, the embedding and existing links against each other, on held-out facts.

An embedding has memorised the training facts, so only held-out ones show what it is worth. They also show
whether the facts that will be asked for join linked nodes as often as the graph's own facts do.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from hornbeam.models.embeddings.vectors import VectorScorer
from hornbeam.models.paths.softmax import SoftmaxLoss
from hornbeam.models.training_run import TrainingRun
from hornbeam.models.walks.layout import LINKED, TERM_FEATURES, Evidence, Examples
from hornbeam.models.walks.memory import new_factors
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.numeric.lbfgs import minimise
from hornbeam.prediction.query_graph import batches
from hornbeam.prediction.scorer import top_positions
from hornbeam.runtime.arrays import Floats, Singles, offsets_of
from hornbeam.runtime.messages import progress

_FACTS, _FACTS_WITHOUT_EMBEDDING = 10_000, 2000
_RIVALS = 40
_COMMON_PENALTY, _OWN_PENALTY = 0.3, np.array([100.0, 60.0, 3.0])


def blend(book: RuleBook, run: TrainingRun, embedding: VectorScorer | None) -> RuleBook:
    scorer = WalkScorer(book, run.query_graph)
    facts = run.held_out.sample(_FACTS if embedding else _FACTS_WITHOUT_EMBEDDING, run.random())
    arcs = [arc for arc in facts.arcs if arc < len(book.embedding_weights)]

    def contests(arc: int) -> list[Singles]:
        """For each question, the three scores of its answer and then of its strongest rivals."""
        pairs, true, found = facts.of(arc), run.held_out.of(arc), []
        batch = run.query_graph.asking(arc, pairs)
        for rows in batches(len(batch), len(run.query_graph.nodes)):
            if run.workers.cut_short:
                break
            tables = [model.scores(arc, batch[rows]) for model in (scorer, embedding) if model]
            for (source, hidden), answer, *scores in zip(batch[rows], pairs[rows, 1], *tables, strict=True):
                excluded = np.concatenate(
                    [run.query_graph.answers(arc, source), true[true[:, 0] == source, 1]]
                )
                nodes = _contenders(scores, answer, excluded[excluded != answer])
                if len(nodes):
                    linked = np.isin(nodes, _linked(run, source, hidden))
                    by_embedding = scores[1][nodes] if embedding else np.zeros(len(nodes))
                    found.append(np.column_stack([scores[0][nodes], by_embedding, linked]).astype(np.float32))
        advance(1)
        return found

    with progress("Weighing on held-out facts", len(arcs)) as advance:
        by_arc = dict(zip(arcs, run.workers.map(contests, arcs), strict=True))
    start = np.array([0.6, 0.4, 0.0] if embedding else [1.0, 0.0, 0.0])
    return _apply(book, _fit(by_arc, len(book.embedding_weights), start))


def _contenders(scores: list[Singles], answer: int, excluded: np.ndarray) -> np.ndarray:
    """The answer and then the nodes that either model ranks high; nothing if the answer is not among them."""
    leaders = []
    for own in scores:
        own[excluded] = -np.inf
        leaders.append(top_positions(own, _RIVALS))
    nodes = np.setdiff1d(np.concatenate(leaders), excluded)
    return np.append(answer, nodes[nodes != answer]) if answer in nodes else nodes[:0]


def _linked(run: TrainingRun, source: int, hidden: int) -> np.ndarray:
    index = run.query_graph.index
    nodes = index.adjacency.targets[index.edges[index.starts[source] : index.starts[source + 1]]]
    return np.delete(nodes, np.append(np.flatnonzero(nodes == hidden)[:1], np.flatnonzero(nodes == source)))


def _fit(by_arc: dict[int, list[Singles]], arcs: int, start: Floats) -> Floats:
    """Three weights for each arc: common ones, plus its own departure from them."""
    contests = [(arc, values - values[0]) for arc, found in by_arc.items() for values in found]
    if not contests:
        return np.tile(start, (arcs, 1))
    sizes = np.array([len(values) for _, values in contests])
    ends, values = offsets_of(sizes), np.concatenate([values for _, values in contests])
    places = (np.arange(ends[-1]) - np.repeat(ends[:-1], sizes)).astype(np.int32)
    terms = np.repeat([arc for arc, _ in contests], sizes).astype(np.int32)
    examples = Examples(
        Evidence(places, terms, values, ends[-1:]),
        ends,
        ends,
        np.zeros(ends[-1], np.float32),
        np.ones(len(sizes), np.int32),
    )
    penalty = np.vstack([np.tile(_OWN_PENALTY, (arcs, 1)), np.full(TERM_FEATURES, _COMMON_PENALTY)])
    cross_entropy = SoftmaxLoss([examples], model := new_factors(arcs))

    def loss(shifts: Floats) -> tuple[float, Floats]:
        model.terms[:, :TERM_FEATURES] = start + shifts[:-1] + shifts[-1]
        value, slopes = cross_entropy()
        gradient = slopes.terms[:, :TERM_FEATURES]
        pull = penalty * shifts
        return value + (pull * shifts).sum() / 2, np.vstack([gradient, gradient.sum(0)]) + pull

    questions = np.bincount([arc for arc, _ in contests], minlength=arcs)
    curvature = penalty + np.outer(np.append(questions, len(contests)), [1, 1, 0.05])
    shifts = minimise(loss, np.zeros(penalty.shape), curvature, 100)
    return start + shifts[:-1] + shifts[-1]  # type: ignore[no-any-return]


def _apply(book: RuleBook, mix: Floats) -> RuleBook:
    scale, embedding, linked = mix.astype(np.float32).T
    scale = np.maximum(scale, np.float32(0.05))  # However good the embedding, a rule keeps its sign.
    by_term = np.repeat(scale, np.diff(book.starts))
    terms = replace(
        book.terms, weights=book.terms.weights * by_term[:, None], strength=book.terms.strength * by_term
    )
    terms.weights[book.starts[:-1] + LINKED, 0] += linked
    constants = book.constant_rules.with_columns(
        pl.col("weight") * scale[book.constant_rules["head"].to_numpy()]
    )
    return replace(book, terms=terms, embedding_weights=embedding.copy(), constant_rules=constants)
