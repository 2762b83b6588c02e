"""The kernels that answer a batch of questions. A batch has a row of source and hidden answer for each."""

from math import exp, log

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.analogies import list_constants
from hornbeam.models.walks.evidence import gather, record_priors, score_reached
from hornbeam.models.walks.layout import Examples, Question, WalkPlan, WalkScratch
from hornbeam.models.walks.steps import (
    clear,
    drain,
    edge_at,
    question_at,
    record,
    steps,
    take,
    touch,
    unsigned,
)
from hornbeam.runtime.arrays import Floats, Floats2D, Ints, Ints2D, Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel

# Wrong answers are drawn from a flattened softmax, so that the sample stays fair as the weights move.
_FLATTENING = 0.6
KNOWN = 2


@kernel
def score_all(
    index: WalkIndex,
    plan: WalkPlan,
    weights: Singles2D,
    priors: Singles,
    scratch: WalkScratch,
    batch: Ints2D,
    scores: Singles2D,
) -> None:
    """Correct each row of `scores`, which starts as the priors, at the nodes that rules reach."""
    for number in range(len(batch)):
        score_reached(index, plan, question_at(plan.arc, batch, number), weights, priors, scratch)
        for reached in range(drain(scratch.votes)):
            node, _, score, _ = take(scratch.votes, reached)
            scores[number, node] = score


@kernel
def gather_evidence(
    index: WalkIndex, plan: WalkPlan, scratch: WalkScratch, batch: Ints2D, answer: int
) -> None:
    """Fill `scratch.evidence` for the batch's first question, with the priors of any one answer."""
    question = question_at(plan.arc, batch, 0)
    gather(index, plan, question, scratch)
    if answer >= 0:
        record_priors(index, plan, question, answer, scratch.evidence)


@kernel
def describe_family(
    index: WalkIndex, family: tuple[int, int, int], scratch: WalkScratch, batch: Ints2D, answer: int
) -> None:
    """Fill `scratch.evidence` with the rules behind an answer. `family` is (head arc, kind, body arc)."""
    scratch.evidence.size[0] = 0
    list_constants(index, question_at(family[0], batch, 0), family[1], family[2], answer, scratch)


@inline
def mark_known(index: WalkIndex, question: Question, scratch: WalkScratch) -> None:
    """Set the first sum of each visible answer in `scratch.votes` to `KNOWN`."""
    known = steps(index, question, question.arc, question.source)
    for number in range(known[1]):
        node = index.adjacency.targets[edge_at(known, number)]
        touch(scratch.votes, node)
        scratch.votes.sums[node, 0] = KNOWN


@inline
def _enlist(scratch: WalkScratch, node: int, stands_for: float) -> None:
    touch(scratch.tally, node)
    if scratch.tally.sums[node, 0] == 0:
        scratch.tally.sums[node, 0] = scratch.tally.size[0]
    scratch.tally.sums[node, 1] += stands_for


@inline
def _enlist_rivals(question: Question, scratch: WalkScratch, rivals: int, phase: float) -> None:
    """Sample about `rivals` wrong answers among those reached, the high scorers surely."""
    scores = scratch.votes
    reached = scores.touched[: scores.size[0]]
    scores.sums[question.hidden, 0] = KNOWN
    best, total, wrong = -np.inf, 0.0, 0
    for node in reached:
        if scores.sums[node, 0] != KNOWN:
            best, wrong = max(best, scores.sums[node, 1]), wrong + 1
    for node in reached:
        if scores.sums[node, 0] != KNOWN:
            scores.sums[node, 2] = exp(np.float32(_FLATTENING * (scores.sums[node, 1] - best)))
            total += scores.sums[node, 2]
    for node in reached:
        if scores.sums[node, 0] != KNOWN:
            chance = min(1.0, rivals * (0.8 * scores.sums[node, 2] / total + 0.2 / wrong))
            phase += chance
            if phase >= 1:
                phase -= 1
                _enlist(scratch, node, 1 / chance)


@inline
def _file(
    index: WalkIndex,
    plan: WalkPlan,
    question: Question,
    scratch: WalkScratch,
    examples: Examples,
    number: int,
) -> None:
    """Append the enlisted candidates and their evidence."""
    tally, found, filed = scratch.tally, scratch.evidence, examples.evidence
    for candidate in range(tally.size[0]):
        record_priors(index, plan, question, tally.touched[candidate], found)
    for row in range(found.size[0]):
        place = int(tally.sums[unsigned(found.nodes[row]), 0])
        if place:
            values = found.values[row, 0], found.values[row, 1], found.values[row, 2]
            record(filed, place - 1, found.terms[row], values)
    first, candidates = examples.candidate_ends[number], drain(tally)
    for candidate in range(candidates):
        node, _, stands_for, _ = take(tally, candidate)
        examples.candidates[first + candidate], examples.offsets[first + candidate] = node, log(stands_for)
    examples.candidate_ends[number + 1] = first + candidates
    examples.evidence_ends[number + 1] = filed.size[0]


@kernel
def collect_examples(
    index: WalkIndex,
    plan: WalkPlan,
    model: tuple[Singles2D, Singles],
    scratch: WalkScratch,
    batch: Ints2D,
    draws: tuple[int, Floats, Ints2D, Floats2D],
    examples: Examples,
    number: int,
) -> None:
    """File the batch's questions from `number` on, with wrong answers that the current model finds likely.

    `model` is the weights and priors. `draws` is how many reached rivals to sample and, for each question, a
    uniform number, some random nodes, and how many nodes each stands for if no rule reaches it.
    """
    rivals, phases, random_nodes, stand_for = draws
    for row in range(len(batch)):
        question = question_at(plan.arc, batch, row)
        score_reached(index, plan, question, model[0], model[1], scratch)
        mark_known(index, question, scratch)
        _enlist(scratch, question.hidden, 1.0)
        _enlist_rivals(question, scratch, rivals, phases[row])
        for draw in range(random_nodes.shape[1]):
            if scratch.votes.sums[random_nodes[row, draw], 0] == 0:
                _enlist(scratch, random_nodes[row, draw], stand_for[row, draw])
        clear(scratch.votes)
        _file(index, plan, question, scratch, examples, number + row)


@kernel
def shortlist(
    index: WalkIndex,
    plan: WalkPlan,
    model: tuple[Singles2D, Singles, Ints],
    scratch: WalkScratch,
    batch: Ints2D,
    best: tuple[Ints2D, Singles2D],
) -> None:
    """Keep each question's best new answers in order, at a cost that follows the nodes reached.

    `model` is the weights, the priors, and the graph's own nodes by falling prior. The scores in `best`
    start at minus infinity.
    """
    weights, priors, by_prior = model
    for number in range(len(batch)):
        question, nodes, scores = question_at(plan.arc, batch, number), best[0][number], best[1][number]
        score_reached(index, plan, question, weights, priors, scratch)
        mark_known(index, question, scratch)
        for node in by_prior:
            if scratch.votes.sums[node, 0] == 0 and not _rank(nodes, scores, node, priors[node]):
                break
        for reached in range(drain(scratch.votes)):
            node, state, score, _ = take(scratch.votes, reached)
            if state != KNOWN and node < len(by_prior):
                _rank(nodes, scores, node, score)


@inline
def _rank(nodes: Ints, scores: Singles, node: int, score: float) -> bool:
    """Insert a node by falling score and then rising id. False if it is too low for the list."""
    at = len(nodes)
    while at and (score > scores[at - 1] or (score == scores[at - 1] and node < nodes[at - 1])):
        if at < len(nodes):
            nodes[at], scores[at] = nodes[at - 1], scores[at - 1]
        at -= 1
    if at < len(nodes):
        nodes[at], scores[at] = node, score
    return at < len(nodes)
