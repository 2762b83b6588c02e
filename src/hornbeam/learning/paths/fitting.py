"""Learning the terms and weights of each directed label."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.learning.descent import minimise
from hornbeam.learning.lesson import Lesson
from hornbeam.learning.pace import learn_labels
from hornbeam.learning.paths.listing import ConstantRule, constant_rules, strengths
from hornbeam.learning.paths.softmax import COLUMNS, Parameters, add_curvature, softmax_loss
from hornbeam.learning.walks.layout import (
    ANSWER_POOL,
    CHAIN,
    CHAIN_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    MEASURES,
    SOURCE_POOL,
    TAKEN,
    Examples,
)
from hornbeam.learning.walks.surveyor import Surveyor
from hornbeam.learning.walks.terms import Terms
from hornbeam.runtime.arrays import Floats, Ints

_SEARCHED_FACTS, _CHAINS, _FAMILIES, _PRIORS = 300, 1000, 16, 40
_WORK = 25_000
"""The steps along chains that an average question may take."""
_COMMON = 0.03
"""The share of facts at whose end a label must be, to give a prior or a family of rules with constants."""
_RIVALS, _EVALUATIONS = 24, 50

_FIXED_PENALTY, _LABEL_PENALTY, _CHAIN_PENALTY = 1.0, 10.0, 3.0
_CHAIN_MEASURE_PENALTIES = [2, 0.2, 0.2]
_CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY = 2.0, 1.0

Learned = tuple[Terms, list[ConstantRule]]
Fitted = tuple[dict[int, Learned], bool]
"""What each label learned, and whether time cut any short."""


def fit_relations(lesson: Lesson, relations: Iterable[int], length: int) -> Fitted:
    return learn_labels(lesson, partial(_learn, lesson, length), relations)


def _learn(lesson: Lesson, length: int, label: int, quota: int) -> Learned:
    """Fit twice: on a few facts, and then on all, against the wrong answers that the first fit favours."""
    surveyor = Surveyor(lesson.scene.index, label, lesson.workers, lesson.random(label, 2))
    everything = lesson.walkable_facts(label)
    # Where there are facts to spare, those that suggest the paths are not those that weigh them.
    facts, searched = everything[:quota], everything[-min(_SEARCHED_FACTS, quota) :]
    terms = first = surveyor.affordable(_propose(surveyor, searched, length), facts, _WORK)
    contrasts = surveyor.contrasts(terms, facts, lesson.rejected.of(label))
    for part, evaluations in ((facts[: len(facts) // 5 + 10], _EVALUATIONS // 2), (facts, _EVALUATIONS)):
        examples = surveyor.examples(terms, part, _RIVALS)
        terms = _fit(surveyor, first, terms, [examples, contrasts], evaluations)
    terms = replace(terms, strength=strengths(terms, examples))
    return terms, constant_rules(surveyor, terms, facts, lesson.scene.nodes)


def _propose(surveyor: Surveyor, facts: Ints, length: int) -> Terms:
    """The terms worth weighing. The pools start with some weight, which serves a relation with few facts."""
    chains = surveyor.find_chains(facts, length, min(_CHAINS, 50 + 10 * len(facts)))
    at_source, at_answer = (surveyor.common_labels(ends, _COMMON)[:, None] for ends in facts.T)
    # An edge that never joins the ends of a fact is evidence too, against it.
    unseen = np.setdiff1d(surveyor.common_labels(facts[:, 0], 0)[:100], chains.labels[chains.lengths == 1, 0])
    terms = Terms.join(
        Terms.of(np.arange(HAS), np.zeros((HAS, 0))),
        Terms.of(HAS, at_answer[at_answer[:, 0] != surveyor.label ^ 1][:_PRIORS]),
        Terms.of(LIKE_SOURCE, at_source[:_FAMILIES]),
        Terms.of(LIKE_ANSWER, at_answer[:_FAMILIES]),
        Terms.of(CHAIN, unseen[:, None], 1e-4),
        chains,
    )
    terms.weights[CHAIN_POOL] = 1.5
    terms.weights[[SOURCE_POOL, ANSWER_POOL]] = 0.5
    terms.weights[TAKEN, :2] = 0.25
    return terms


def _penalties(terms: Terms, examples: Examples) -> Floats:
    """The L2 penalties of each term's weights and trust. They rise with how many like it apply at once."""
    kinds, lengths, is_chain = terms.kinds, terms.lengths, terms.kinds == CHAIN
    base = np.select([kinds < HAS, is_chain], [_FIXED_PENALTY, _CHAIN_PENALTY * lengths], _LABEL_PENALTY)
    rows = np.bincount(examples.evidence.terms[: examples.evidence_ends[-1]], minlength=len(terms))
    at_once = np.bincount(kinds + lengths, rows)[kinds + lengths] / max(examples.candidate_ends[-1], 1)
    by_measure = np.where(is_chain[:, None], _CHAIN_MEASURE_PENALTIES, 1)
    trust = np.where(is_chain, _CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY)
    return np.column_stack([(base * np.maximum(at_once, 1))[:, None] * by_measure, trust])


def _fit(surveyor: Surveyor, first: Terms, start: Terms, lists: list[Examples], evaluations: int) -> Terms:
    """Descend from `start`, with a pull towards `first`. Trust is fitted as a log, and so stays positive."""
    penalty = _penalties(first, lists[0])
    table = np.empty((np.diff(lists[0].candidate_ends).max(initial=2), COLUMNS), np.float32)
    centre, pools = _point(first), first.pools

    def parameters(point: Floats) -> Parameters:
        trust = np.exp(point[:, MEASURES].clip(-30, 10))
        return Parameters(point[:, :MEASURES].astype(np.float32), trust.astype(np.float32), pools)

    def loss(point: Floats) -> tuple[float, Floats]:
        gradient, model = np.zeros(point.shape, np.float32), parameters(point)
        value = sum(softmax_loss(examples, model, table, gradient) for examples in lists)
        gradient[:, MEASURES] *= model.trust
        pull = penalty * (point - centre)
        return value + float((pull * (point - centre)).sum()) / 2, gradient + pull

    curvature = np.zeros(penalty.shape, np.float32)
    add_curvature(lists[0], parameters(_point(start)), table, curvature)
    # Terms overlap, so most directions are far flatter than the axes are.
    scales = 0.03 * curvature + penalty
    best = parameters(minimise(loss, _point(start), scales, evaluations, lambda: surveyor.workers.cut_short))
    return replace(first, weights=best.weights, trust=best.trust)


def _point(terms: Terms) -> Floats:
    return np.column_stack([terms.weights, np.log(terms.trust)]).astype(np.float64)
