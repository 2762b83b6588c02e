"""Learning the terms and weights of one directed label."""

import inspect
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam.learning.descent import minimise
from hornbeam.learning.lesson import Lesson
from hornbeam.learning.paths.softmax import add_curvature, softmax_loss
from hornbeam.learning.walks.evidence import pool_measures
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
from hornbeam.learning.walks.traces import constants_for
from hornbeam.runtime.arrays import Floats, Ints

S = dict(
    search=300,
    chains=1000,
    work=25000,
    rivals=24,
    l2=1.0,
    l2a=3.0,
    l2p=3.0,
    l2f=1.0,
    it=50,
    an=24,
    pri=40,
    first=0.2,
    w0=0.5,
    m0=2,
    m1=0.2,
    m2=0.2,
    lpow=1,
    cv=0.03,
    en=0.7,
    share=0.03,
)

ConstantRule = tuple[int, str, int, str, float, float]
"""A row of `rule_book.CONSTANT_RULES`."""

_LISTED_FAMILIES, _LISTED_FACTS, _LISTED_RULES = 4, 40, 20
_TYPICAL_QUESTIONS = 100


def learn_label(lesson: Lesson, label: int, quota: int, length: int) -> tuple[Terms, list[ConstantRule]]:
    """Fit twice: on a few facts, and then on all, against the wrong answers that the first fit favours."""
    surveyor = Surveyor(lesson.scene.index, label, lesson.workers, lesson.random(label, 2))
    everything = lesson.walkable_facts(label)
    # Where there are facts to spare, those that suggest the paths are not those that weigh them.
    facts, searched = everything[:quota], everything[-min(S["search"], quota) :]
    terms = surveyor.affordable(_propose(surveyor, searched, length), facts, S["work"])
    centre = terms.weights.astype(np.float64)
    contrasts = surveyor.contrasts(terms, facts, lesson.rejected.of(label))
    for part, evaluations in ((facts[: int(len(facts) * S["first"]) + 10], S["it"] // 2), (facts, S["it"])):
        examples = surveyor.examples(terms, part, S["rivals"])
        terms = _fit(surveyor, terms, [examples, contrasts], centre, evaluations)
    terms = replace(terms, strength=_strengths(terms, examples))
    constants = sorted(
        set(_constant_rules(lesson, surveyor, terms, facts)), key=lambda rule: (-rule[-1], rule)
    )
    return terms, constants[:_LISTED_RULES]


def _propose(surveyor: Surveyor, facts: Ints, length: int) -> Terms:
    """The terms worth weighing. The pools start with some weight, which serves a relation with few facts."""
    chains = surveyor.find_chains(facts, length, min(S["chains"], 50 + 10 * len(facts)))
    at_source, at_answer = (surveyor.common_labels(ends, S["share"])[:, None] for ends in facts.T)
    # An edge that never joins the ends of a fact is evidence too, against it.
    unseen = np.setdiff1d(surveyor.common_labels(facts[:, 0], 0)[:100], chains.labels[chains.lengths == 1, 0])
    terms = Terms.join(
        Terms.of(np.arange(HAS), np.zeros((HAS, 0))),
        Terms.of(HAS, at_answer[at_answer[:, 0] != surveyor.label ^ 1][: S["pri"]]),
        Terms.of(LIKE_SOURCE, at_source[: S["an"]]),
        Terms.of(LIKE_ANSWER, at_answer[: S["an"]]),
        Terms.of(CHAIN, unseen[:, None], 0.0),
        chains,
    )
    terms.weights[[CHAIN_POOL, SOURCE_POOL, ANSWER_POOL]] = S["w0"]
    terms.weights[TAKEN, :2] = 0.25
    return terms


def _penalties(terms: Terms, examples: Examples) -> Floats:
    """The L2 penalty of each weight. It is higher in a group of which many terms apply at once."""
    kinds, is_chain = terms.kinds, terms.kinds == CHAIN
    base = np.select(
        [kinds < HAS, kinds == HAS, ~is_chain],
        [S["l2f"], S["l2p"], S["l2a"]],
        S["l2"] * np.maximum(terms.lengths, 1.0) ** S["lpow"],
    )
    rows = np.bincount(examples.evidence.terms[: examples.evidence_ends[-1]], minlength=len(terms))
    groups = np.where(kinds < HAS, kinds, kinds + terms.lengths)
    at_once = np.bincount(groups, rows)[groups] / max(examples.candidate_ends[-1], 1)
    by_measure = np.where(is_chain[:, None], [S["m0"], S["m1"], S["m2"]], 1)
    return (base * np.maximum(at_once, 1) ** S["en"])[:, None] * by_measure  # type: ignore[no-any-return]


def _fit(surveyor: Surveyor, terms: Terms, lists: list[Examples], centre: Floats, evaluations: int) -> Terms:
    penalty = _penalties(terms, lists[0])
    chances = np.empty(np.diff(lists[0].candidate_ends).max(initial=2), np.float32)

    def loss(weights: Floats) -> tuple[float, Floats]:
        gradient, singles = np.zeros((len(terms), MEASURES), np.float32), weights.astype(np.float32)
        value = sum(softmax_loss(examples, singles, chances, gradient) for examples in lists)
        pull = penalty * (weights - centre)
        return value + float((pull * (weights - centre)).sum()) / 2, gradient + pull

    curvature = np.zeros(penalty.shape)
    add_curvature(lists[0], terms.weights, chances, curvature)
    # Terms overlap, so most directions are far flatter than the axes are.
    curvature = S["cv"] * curvature + penalty
    start = terms.weights.astype(np.float64)
    return terms.weighted(minimise(loss, start, curvature, evaluations, lambda: surveyor.workers.cut_short))


def _strengths(terms: Terms, examples: Examples) -> np.ndarray:
    """Each term's mean share of a score, where it applies. One that seldom does is marked down."""
    ends = examples.evidence_ends[: _TYPICAL_QUESTIONS + 1]
    evidence, rows = examples.evidence, slice(ends[-1])
    places, found, values = evidence.nodes[rows], evidence.terms[rows], evidence.values[rows]
    answers = places + np.repeat(examples.candidate_ends[: len(ends) - 1], np.diff(ends))
    totals = np.bincount(found, terms.shares(answers, found, values), len(terms))
    return (totals / (np.bincount(found, minlength=len(terms)) + 2)).astype(np.float32)


def _constant_rules(lesson: Lesson, surveyor: Surveyor, terms: Terms, facts: Ints) -> Iterator[ConstantRule]:
    """Rules with constants behind some facts, each weighted by what it would add to a score by itself."""
    families = np.flatnonzero((terms.kinds == LIKE_SOURCE) & (terms.strength > 0))
    best: dict[tuple[int, int, int], float] = {}
    for term in families[np.argsort(-terms.strength[families], kind="stable")[:_LISTED_FAMILIES]].tolist():
        family = surveyor.label, LIKE_SOURCE, int(terms.labels[term, 0])
        for fact in facts[:_LISTED_FACTS]:
            found = constants_for(surveyor.index, family, surveyor.desk, fact[None], fact[1])
            best |= {
                (term, fact[1], node): confidence for node, confidence, support in found[:1] if support > 1
            }
    names = lesson.scene.nodes
    for (term, answer, constant), confidence in best.items():
        weight = float((terms.weights[term] * [confidence, confidence**0.25, confidence]).sum())
        weight += float(
            (terms.weights[SOURCE_POOL] * inspect.unwrap(pool_measures)(confidence, confidence)).sum()
        )
        yield surveyor.label, names[answer], int(terms.labels[term, 0]), names[constant], confidence, weight
