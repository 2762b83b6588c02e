"""Learning the terms and weights of each arc."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.models.pacing import learn_arcs
from hornbeam.models.paths.listing import ConstantRule, constant_rules, strengths
from hornbeam.models.paths.weights import WeightFit
from hornbeam.models.training_run import FULL_EFFORT, Effort, TrainingRun
from hornbeam.models.walks.layout import (
    ANSWER_POOL,
    BACKWARD_POOL,
    CHAIN,
    CHAIN_POOL,
    COUNT_POOL,
    HAS,
    LIKE_ANSWER,
    LIKE_SOURCE,
    SOURCE_POOL,
    TAKEN,
)
from hornbeam.models.walks.sampler import ExampleSampler
from hornbeam.models.walks.terms import Terms
from hornbeam.runtime.arrays import Ints

_PRIORS = 40
_CHAINS = 700
"""Beyond so many, each further chain takes two more facts."""
_COMMON = 0.03
"""The share of facts at whose end an arc must be, to give a prior or a family of rules with constants."""
_RIVALS, _TWIN_STRENGTH = 24, 20.0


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
    terms = sampler.affordable(
        _propose(sampler, searched, length, effort), facts, effort.steps, effort.family_steps
    )
    contrasts, fit = sampler.contrasts(terms, facts, run.rejected.of(arc)), WeightFit(terms, effort.tolerance)
    for part, evaluations in (
        (facts[: len(facts) // 5 + 10], effort.evaluations // 2),
        (facts, effort.evaluations),
    ):
        examples = sampler.examples(terms, part, _RIVALS)
        terms = fit.descend([examples, contrasts], evaluations, lambda: run.workers.cut_short)
    terms = replace(terms, strength=strengths(terms, examples))
    is_listed = effort == FULL_EFFORT
    return terms, constant_rules(sampler, terms, facts, run.query_graph.nodes) if is_listed else []


def _propose(sampler: ExampleSampler, facts: Ints, length: int, effort: Effort) -> Terms:
    """The terms worth weighing. The pools start with some weight, which serves a relation with few facts."""
    chains = sampler.find_chains(
        facts, length, min(effort.chains, 50 + 10 * len(facts), _CHAINS + len(facts) // 2)
    )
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
    terms.weights[CHAIN_POOL] = 1.2
    terms.weights[[BACKWARD_POOL, COUNT_POOL]] = 0.3
    terms.weights[[SOURCE_POOL, ANSWER_POOL]] = 0.5
    terms.weights[TAKEN, :2] = 0.25
    return terms
