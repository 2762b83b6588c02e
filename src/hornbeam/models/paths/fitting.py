"""Learning the terms and weights of each arc."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam.graph.rows import where
from hornbeam.models.pacing import learn_arcs, planned_facts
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
    SHARING_ANSWERS,
    SOURCE_POOL,
    TAKEN,
)
from hornbeam.models.walks.sampler import ExampleSampler, kept_apart
from hornbeam.models.walks.terms import Terms
from hornbeam.runtime.arrays import Ints, rows_of

_PRIORS = 40
_CHAINS = 700
"""Beyond so many, each further chain takes two more facts."""
_SEARCHED = 200
"""So many facts, and a fifth of all, suggest chains as good as all of them do."""
_COMMON = 0.01
"""The share of facts at whose end an arc must be, to give a prior or a family of rules with constants."""
_STEPS_IN_ALL, _FEWEST_STEPS = 7e8, 5000
"""Over the planned facts, for chains of three edges. Each further edge allows as many again."""
_FEWEST_LINKED = 20
_RIVALS, _TWIN_STRENGTH = 24, 20.0


Learned = tuple[Terms, list[ConstantRule]]
Fitted = tuple[dict[int, Learned], bool]
"""What each arc learned, and whether time cut any short."""
_NOTHING: Learned = Terms.of(np.arange(HAS), np.zeros((HAS, 0))), []


def fit_relations(run: TrainingRun, relations: Iterable[int], length: int) -> Fitted:
    return learn_arcs(run, partial(_learn, run, length, affordable_effort(run, length)), relations)


def affordable_effort(run: TrainingRun, length: int) -> Effort:
    """A large, dense graph gets fewer steps along chains, which buy little there, and shorter fits."""
    steps = int(max(_STEPS_IN_ALL * max(length - 2, 1) / max(planned_facts(run).sum(), 1), _FEWEST_STEPS))
    if steps >= run.effort.steps:
        return run.effort
    share = max(steps / run.effort.steps, 2 / 3)
    return run.effort._replace(steps=steps, evaluations=round(share * run.effort.evaluations))


def with_twins(learned: dict[int, Learned], leading: Ints, arc: int) -> Terms:
    """The terms of an arc's leader, and a decisive rule for each twin, which training never got to see."""
    terms = learned.get(int(leading[arc]), _NOTHING)[0]
    twins = np.flatnonzero((leading == leading[arc]) & (np.arange(len(leading)) != arc))
    copying = Terms.of(CHAIN, twins[:, None], 1e-4)
    copying.weights[:, 0], copying.strength[:] = _TWIN_STRENGTH / np.log(2), _TWIN_STRENGTH
    is_twin = (terms.kinds == CHAIN) & (terms.lengths == 1) & np.isin(terms.arcs[:, 0], twins)
    return Terms.join(terms[~is_twin], copying)


def _learn(run: TrainingRun, length: int, effort: Effort, arc: int, quota: int) -> Learned:
    """Fit twice: on a few facts, and then on all, with the wrong answers that the first fit favours."""
    if run.query_graph.leading[arc] != arc:
        return _NOTHING
    sampler = ExampleSampler(run.query_graph.index, arc, run.workers, run.random(run.place(arc), 2))
    everything = _like_those_asked(run, arc)
    # Where there are facts to spare, those that suggest the paths are not those that weigh them.
    facts, searched = everything[:quota], everything[-min(effort.searched, quota) :]
    terms = sampler.affordable(
        _propose(sampler, searched, length, effort), facts, effort.steps, effort.family_steps
    )
    contrasts, fit = sampler.contrasts(terms, facts, run.rejected.of(arc)), WeightFit(terms, effort.tolerance)
    few = len(facts) // 5 + 10
    first = kept_apart(sampler.examples(terms, facts[:few], _RIVALS, SHARING_ANSWERS))
    terms = fit.descend([first, contrasts], effort.evaluations * 2 // 5, lambda: run.workers.cut_short)
    # Where the first facts are a large part of all, they are worth sampling again.
    earlier = [first] if len(facts) > 3 * few else []
    examples = sampler.examples(terms, facts[few * len(earlier) :], _RIVALS, SHARING_ANSWERS)
    evaluations = effort.evaluations + len(facts) // 1000
    terms = fit.descend([examples, *earlier, contrasts], evaluations, lambda: run.workers.cut_short)
    terms = replace(terms, strength=strengths(terms, examples))
    is_listed = run.effort == FULL_EFFORT
    return terms, constant_rules(sampler, terms, facts, run.query_graph.nodes) if is_listed else []


def _like_those_asked(run: TrainingRun, arc: int) -> Ints:
    """The facts to train on, with only `run.linked_rate` of those whose ends another edge joins."""
    facts = run.walkable_facts(arc)
    if run.linked_rate == 1:
        return facts
    is_linked = run.query_graph.link_counts(rows_of(arc, *facts.T)) > 1
    # Each step of the count keeps a fact, so those that are kept are spread evenly.
    kept = np.ceil(np.cumsum(is_linked) * max(run.linked_rate, _FEWEST_LINKED / max(is_linked.sum(), 1)))
    return where(facts, ~is_linked | (np.diff(kept, prepend=0) > 0))


def _propose(sampler: ExampleSampler, facts: Ints, length: int, effort: Effort) -> Terms:
    """The terms worth weighing. The pools start with some weight, which serves a relation with few facts."""
    most = min(effort.chains, 50 + 10 * len(facts), _CHAINS + len(facts) // 2)
    chains = sampler.find_chains(facts[-(_SEARCHED + len(facts) // 5) :], length, most)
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
