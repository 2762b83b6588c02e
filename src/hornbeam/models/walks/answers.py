"""The kernels that answer a batch of questions. A batch has a row of source and hidden answer for each."""

from math import exp, log

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.analogies import list_constants
from hornbeam.models.walks.evidence import file_evidence, score_reached
from hornbeam.models.walks.layout import (
    KNOWN,
    REACHED,
    UNREACHED,
    Examples,
    Priors,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.questions import TrainingQuestions
from hornbeam.models.walks.steps import (
    forget,
    question_at,
    reach,
)
from hornbeam.runtime.arrays import Ints, Ints2D, Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel

# Wrong answers are drawn from a flattened softmax, so that the sample stays fair as the weights move.
_FLATTENING = 0.6


@kernel
def score_all(
    index: WalkIndex, plan: WalkPlan, priors: Singles, scratch: WalkScratch, batch: Ints2D, scores: Singles2D
) -> None:
    """Correct each row of `scores`, which starts as the priors, at the nodes that rules reach."""
    reached = scratch.reached
    for number in range(len(batch)):
        score_reached(index, plan, question_at(plan.arc, batch, number), priors, scratch, False)
        for node in reached.nodes[: reached.size[0]]:
            scores[number, node] = reached.scores[node]
        forget(reached)


@kernel
def gather_evidence(
    index: WalkIndex, plan: WalkPlan, scratch: WalkScratch, batch: Ints2D, answers: Ints
) -> None:
    """Fill `scratch.evidence` for some distinct answers to the batch's first question."""
    question = question_at(plan.arc, batch, 0)
    score_reached(index, plan, question, scratch.rivals, scratch, True)  # Any priors will do.
    file_evidence(index, plan, question, scratch, answers, scratch.evidence)
    forget(scratch.reached)


@kernel
def describe_family(
    index: WalkIndex, family: tuple[int, int, int], scratch: WalkScratch, batch: Ints2D, answer: int
) -> None:
    """Fill `scratch.evidence` with the rules behind an answer. `family` is (head arc, kind, body arc)."""
    scratch.evidence.size[0] = 0
    list_constants(index, question_at(family[0], batch, 0), family[1], family[2], answer, scratch)


@inline
def _enlist(examples: Examples, number: int, node: int, stands_for: float) -> None:
    """Add a candidate to a question. Its offset is not yet a log."""
    at, end = examples.candidate_ends[number], examples.candidate_ends[number + 1]
    while at < end and examples.candidates[at] != node:
        at += 1
    if at == end:
        examples.candidates[at], examples.offsets[at], examples.candidate_ends[number + 1] = node, 0, end + 1
    examples.offsets[at] += stands_for


@inline
def _enlist_rivals(scratch: WalkScratch, rivals: int, phase: float, examples: Examples, number: int) -> None:
    """Sample about `rivals` wrong answers among those reached, the high scorers surely."""
    reached, odds = scratch.reached, scratch.rivals
    nodes, best, total, wrong = reached.nodes[: reached.size[0]], np.float32(-np.inf), 0.0, 0
    for node in nodes:
        if reached.states[node] == REACHED:
            best, wrong = max(best, reached.scores[node]), wrong + 1
    for at, node in enumerate(nodes):
        if reached.states[node] == REACHED:
            odds[at] = exp(np.float32(_FLATTENING) * (reached.scores[node] - best))
            total += odds[at]
    rate, least = 0.8 * rivals / total, 0.2 * rivals / wrong
    for at, node in enumerate(nodes):
        if reached.states[node] == REACHED:
            chance = min(1.0, rate * odds[at] + least)
            phase += chance
            if phase >= 1:
                phase -= 1
                _enlist(examples, number, node, 1 / chance)


@kernel
def collect_examples(
    index: WalkIndex,
    plan: WalkPlan,
    priors: Singles,
    scratch: WalkScratch,
    questions: TrainingQuestions,
    rows: tuple[int, int],
    examples: Examples,
) -> None:
    """File a range of the questions, with wrong answers that the current model finds likely."""
    for number in range(rows[0], rows[1]):
        question = question_at(plan.arc, questions.batch, number)
        score_reached(index, plan, question, priors, scratch, True)
        begin = examples.candidate_ends[number + 1] = examples.candidate_ends[number]
        for node in questions.answers[questions.answer_ends[number] : questions.answer_ends[number + 1]]:
            reach(scratch.reached, node, KNOWN)
            _enlist(examples, number, node, 1.0)
        _enlist_rivals(scratch, questions.rivals[number], questions.phases[number], examples, number)
        for draw in range(questions.random_ends[number], questions.random_ends[number + 1]):
            if scratch.reached.states[questions.random_nodes[draw]] == UNREACHED:
                _enlist(examples, number, questions.random_nodes[draw], questions.stand_for[draw])
        end = examples.candidate_ends[number + 1]
        for at in range(begin, end):
            examples.offsets[at] = log(examples.offsets[at])
        file_evidence(index, plan, question, scratch, examples.candidates[begin:end], examples.evidence)
        examples.evidence_ends[number + 1] = examples.evidence.size[0]
        forget(scratch.reached)


@kernel
def shortlist(
    index: WalkIndex,
    plan: WalkPlan,
    priors: Priors,
    scratch: WalkScratch,
    batch: Ints2D,
    best: tuple[Ints2D, Singles2D],
) -> None:
    """Keep each question's best new answers in order, at a cost that follows the nodes reached.

    The scores in `best` start at minus infinity.
    """
    reached = scratch.reached
    for number in range(len(batch)):
        question, nodes, scores = question_at(plan.arc, batch, number), best[0][number], best[1][number]
        score_reached(index, plan, question, priors.scores, scratch, False)
        for node in reached.nodes[: reached.size[0]]:
            if reached.states[node] == REACHED and node < len(priors.order):
                _rank(nodes, scores, node, reached.scores[node])
        for node in priors.order:
            if reached.states[node] == UNREACHED and not _rank(nodes, scores, node, priors.scores[node]):
                break
        forget(reached)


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
