"""Learning the terms and weights of each arc."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.models.pacing import learn_arcs
from hornbeam.models.paths.listing import ConstantRule, constant_rules, strengths
from hornbeam.models.paths.softmax import SCRATCH_COLUMNS, Parameters, add_curvature, softmax_loss
from hornbeam.models.training_run import FULL_EFFORT, Effort, TrainingRun
from hornbeam.models.walks.layout import (
    ANSWER_POOL,
    CHAIN,
    CHAIN_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    SOURCE_POOL,
    TAKEN,
    TERM_FEATURES,
    Examples,
)
from hornbeam.models.walks.sampler import ExampleSampler
from hornbeam.models.walks.terms import Terms
from hornbeam.numeric.lbfgs import minimise
from hornbeam.runtime.arrays import Floats, Ints

_PRIORS = 40
_COMMON = 0.03
"""The share of facts at whose end an arc must be, to give a prior or a family of rules with constants."""
_RIVALS, _TWIN_STRENGTH = 24, 20.0

_FIXED_PENALTY, _ARC_PENALTY, _CHAIN_PENALTY = 1.0, 10.0, 3.0
_CHAIN_MEASURE_PENALTIES = [2, 0.2, 0.2]
_CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY = 2.0, 1.0

Learned = tuple[Terms, list[ConstantRule]]
Fitted = tuple[dict[int, Learned], bool]
"""What each arc learned, and whether time cut any short."""
_NOTHING: Learned = Terms.of(np.arange(HAS), np.zeros((HAS, 0))), []


def fit_relations(run: TrainingRun, relations: Iterable[int], length: int) -> Fitted:
    return learn_arcs(run, partial(_learn, run, length), relations)


def with_twins(learned: dict[int, Learned], leading: Ints, arc: int) -> Terms:
    """The terms of an arc's leader, and a decisive rule for each twin, which training never got to see."""
    terms = learned.get(int(leading[arc]), _NOTHING)[0]
    twins = np.flatnonzero((leading == leading[arc]) & (np.arange(len(leading)) != arc))
    copying = Terms.of(CHAIN, twins[:, None], 1e-4)
    copying.weights[:, 0], copying.strength[:] = _TWIN_STRENGTH / np.log(2), _TWIN_STRENGTH
    is_twin = (terms.kinds == CHAIN) & (terms.lengths == 1) & np.isin(terms.arcs[:, 0], twins)
    return Terms.join(terms[~is_twin], copying)


def _learn(run: TrainingRun, length: int, arc: int, quota: int) -> Learned:
    """Fit twice: on a few facts, and then on all, against the wrong answers that the first fit favours."""
    if run.query_graph.leading[arc] != arc:
        return _NOTHING
    sampler = ExampleSampler(run.query_graph.index, arc, run.workers, run.random(run.place(arc), 2))
    everything, effort = run.walkable_facts(arc), run.effort
    # Where there are facts to spare, those that suggest the paths are not those that weigh them.
    facts, searched = everything[:quota], everything[-min(effort.searched, quota) :]
    terms = first = sampler.affordable(
        _propose(sampler, searched, length, effort), facts, effort.steps, effort.family_steps
    )
    contrasts = sampler.contrasts(terms, facts, run.rejected.of(arc))
    for part, evaluations in (
        (facts[: len(facts) // 5 + 10], effort.evaluations // 2),
        (facts, effort.evaluations),
    ):
        examples = sampler.examples(terms, part, _RIVALS)
        terms = _fit(sampler, first, terms, [examples, contrasts], evaluations)
    terms = replace(terms, strength=strengths(terms, examples))
    is_listed = effort == FULL_EFFORT
    return terms, constant_rules(sampler, terms, facts, run.query_graph.nodes) if is_listed else []


def _propose(sampler: ExampleSampler, facts: Ints, length: int, effort: Effort) -> Terms:
    """The terms worth weighing. The pools start with some weight, which serves a relation with few facts."""
    chains = sampler.find_chains(facts, length, min(effort.chains, 50 + 10 * len(facts)))
    at_source, at_answer = (sampler.common_arcs(ends, _COMMON)[:, None] for ends in facts.T)
    # An edge that never joins the ends of a fact is evidence too, against it.
    unseen = np.setdiff1d(sampler.common_arcs(facts[:, 0], 0)[:100], chains.arcs[chains.lengths == 1, 0])
    terms = Terms.join(
        _NOTHING[0],
        Terms.of(HAS, at_answer[at_answer[:, 0] != sampler.index.leading[sampler.arc ^ 1]][:_PRIORS]),
        Terms.of(LIKE_SOURCE, at_source[: effort.families]),
        Terms.of(LIKE_ANSWER, at_answer[: effort.families]),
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
    base = np.select([kinds < HAS, is_chain], [_FIXED_PENALTY, _CHAIN_PENALTY * lengths], _ARC_PENALTY)
    rows = np.bincount(examples.evidence.terms[: examples.evidence_ends[-1]], minlength=len(terms))
    at_once = np.bincount(kinds + lengths, rows)[kinds + lengths] / max(examples.candidate_ends[-1], 1)
    by_measure = np.where(is_chain[:, None], _CHAIN_MEASURE_PENALTIES, 1)
    trust = np.where(is_chain, _CHAIN_TRUST_PENALTY, _FAMILY_TRUST_PENALTY)
    return np.column_stack([(base * np.maximum(at_once, 1))[:, None] * by_measure, trust])


def _fit(
    sampler: ExampleSampler, first: Terms, start: Terms, lists: list[Examples], evaluations: int
) -> Terms:
    """Descend from `start`, with a pull towards `first`. Trust is fitted as a log, and so stays positive."""
    penalty = _penalties(first, lists[0])
    table = np.empty((np.diff(lists[0].candidate_ends).max(initial=2), SCRATCH_COLUMNS), np.float32)
    centre, pools = _point(first), first.pools

    def parameters(point: Floats) -> Parameters:
        trust = np.exp(point[:, TERM_FEATURES].clip(-30, 10))
        return Parameters(point[:, :TERM_FEATURES].astype(np.float32), trust.astype(np.float32), pools)

    def loss(point: Floats) -> tuple[float, Floats]:
        gradient, model = np.zeros(point.shape, np.float32), parameters(point)
        value = sum(softmax_loss(examples, model, table, gradient) for examples in lists)
        gradient[:, TERM_FEATURES] *= model.trust
        pull = penalty * (point - centre)
        return value + float((pull * (point - centre)).sum()) / 2, gradient + pull

    curvature = np.zeros(penalty.shape, np.float32)
    add_curvature(lists[0], parameters(_point(start)), table, curvature)
    # Terms overlap, so most directions are far flatter than the axes are.
    scales = 0.03 * curvature + penalty
    best = parameters(minimise(loss, _point(start), scales, evaluations, lambda: sampler.workers.cut_short))
    return replace(first, weights=best.weights, trust=best.trust)


def _point(terms: Terms) -> Floats:
    return np.column_stack([terms.weights, np.log(terms.trust)]).astype(np.float64)
