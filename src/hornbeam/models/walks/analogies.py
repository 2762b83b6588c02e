"""Rules with constants, whose confidence is counted in the graph when a question needs it.

For the question `h(u, ?)` and an arc `b` there are two families:

- like the source, `h(?x, c) :- b(?x, d)`: the other nodes that share `d` with `u` tend to have `c`;
- like an answer, `h(u, ?y) :- b(?y, d)`: the known answers tend to have `d`.

Counting on demand, without the hidden fact, keeps a fact from raising the confidence of its own rule.
Long lists of neighbours are sampled at even spaces, which bounds the work at hubs.
"""

from math import sqrt

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    KIND,
    LIKE_SOURCE,
    MAX_BRANCHING,
    PREFETCHED,
    TERM,
    TERM_ARC,
    NodeSums,
    Question,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.steps import (
    clear,
    credit,
    drain,
    edge_at,
    is_asked_arc,
    is_left_out,
    is_sampled,
    prefetch_credit,
    record,
    sampled_target,
    soon,
    steps,
    steps_along,
    take,
    touch,
    unsigned,
    way_along,
)
from hornbeam.runtime.intrinsics import prefetch
from hornbeam.runtime.kernels import inline, subroutine

CONSTANTS = 32
PEERS = 128
DOUBT = 3.0
"""Added to the number of a rule's cases, so that a rule with few is trusted less."""
LEAST_CONFIDENCE = 0.005


@inline
def vote(votes: NodeSums, index: WalkIndex, span: tuple[int, int, int], limit: int) -> int:
    for number in range(min(span[1], limit)):
        node = unsigned(sampled_target(index, span, number, limit))
        touch(votes, node)
        votes.sums[node, 0] += np.float32(1)
    return min(span[1], limit)


@inline
def poll_peers(
    index: WalkIndex, question: Question, arc: int, constant: int, votes: NodeSums, most_work: int
) -> tuple[int, int]:
    """Vote for the answers of the source's peers at a constant. Returns the voters, and the work."""
    peers, way = steps(index, question, arc ^ 1, constant), way_along(index, question, question.arc)
    voters = work = 0
    for number in range(min(peers[1], PEERS)):
        peer = sampled_target(index, peers, number, PEERS)
        if peer != question.source and work < most_work:
            cast = vote(votes, index, steps_along(index, question, way, peer), PEERS)
            voters += cast > 0
            work += 1 + cast
    return voters, work


@inline
def poll_answers(index: WalkIndex, question: Question, arc: int, votes: NodeSums) -> tuple[int, int]:
    """Vote for the constants of the known answers. Returns the number of known answers, and the work."""
    answers, way = steps(index, question, question.arc, question.source), way_along(index, question, arc)
    work = 0
    for number in range(min(answers[1], PEERS)):
        answer = sampled_target(index, answers, number, PEERS)
        work += 1 + vote(votes, index, steps_along(index, question, way, answer), CONSTANTS)
    return answers[1], work


@inline
def answer_confidence(support: float, answers: int, members: int) -> float:
    """Of `h(u, ?y) :- b(?y, d)`, from the sampled answers that have `d` and all the nodes that do."""
    confidence = min(support * max(answers / PEERS, 1.0), members - 1) / (members - 1 + DOUBT)
    return confidence if confidence >= LEAST_CONFIDENCE and members <= MAX_BRANCHING else 0.0


@inline
def _add_rule(tally: NodeSums, node: int, confidence: float, emphasis: float) -> None:
    touch(tally, node)
    sums = tally.sums[unsigned(node)]
    sums[0] += np.float32(confidence)
    sums[1] = max(sums[1], np.float32(confidence))
    sums[2] += np.float32(confidence * emphasis)


@inline
def _like_source(index: WalkIndex, question: Question, arc: int, scratch: WalkScratch, branching: int) -> int:
    constants = steps(index, question, arc, question.source)
    work = 0
    for number in range(min(constants[1], CONSTANTS)):
        constant = sampled_target(index, constants, number, CONSTANTS)
        voters, cost = poll_peers(index, question, arc, constant, scratch.votes, branching)
        work += cost
        # Such a constant is the source's only by the fact that is left out.
        is_own = is_asked_arc(index, question, arc) and is_left_out(question, scratch.reached, constant)
        skipped = constant if is_own else -1
        for voted in range(drain(scratch.votes)):
            prefetch(scratch.tally.sums, 4 * soon(scratch.votes.touched, voted))
            answer, support, _, _ = take(scratch.votes, voted)
            confidence = support / (voters + DOUBT)
            if answer != skipped:
                _add_rule(scratch.tally, answer, confidence, confidence)
    return work


@subroutine
def _add_rule_of_others(
    index: WalkIndex, question: Question, rule: tuple[int, int, int, int], member: int, tally: NodeSums
) -> None:
    """Credit an answer that is left out, less its own vote. `rule` is (arc, constant, support, members)."""
    arc, constant, support, members = rule
    if constant == question.source and is_asked_arc(index, question, arc ^ 1):
        return
    answers = steps(index, question, question.arc, question.source)
    if is_sampled(index, answers, member, PEERS):
        support -= is_sampled(index, steps(index, question, arc, member), constant, CONSTANTS)
    confidence = answer_confidence(support, answers[1] - 1, members)
    if confidence > 0:
        _add_rule(tally, member, confidence, support / min(answers[1] - 1, PEERS))


@inline
def _like_answer(index: WalkIndex, question: Question, arc: int, scratch: WalkScratch) -> int:
    answers, work = poll_answers(index, question, arc, scratch.votes)
    for voted in range(drain(scratch.votes)):
        constant, support, _, _ = take(scratch.votes, voted)
        members = steps(index, question, arc ^ 1, constant)
        confidence = answer_confidence(support, answers, members[1])
        if confidence > 0:
            work += members[1]
            share = support / min(answers, PEERS)
            for number in range(members[1]):
                member = index.adjacency.targets[unsigned(edge_at(members, number))]
                later = index.adjacency.targets[
                    unsigned(members[0] + min(number + PREFETCHED, members[1] - 1))
                ]
                prefetch(scratch.tally.sums, 4 * later)
                if is_left_out(question, scratch.reached, member):
                    rule = np.int64(arc), np.int64(constant), np.int64(support), members[1]
                    _add_rule_of_others(index, question, rule, member, scratch.tally)  # type: ignore[arg-type]
                else:
                    _add_rule(scratch.tally, member, confidence, share)
    return work


@subroutine
def list_constants(
    index: WalkIndex, question: Question, kind: int, arc: int, answer: int, scratch: WalkScratch
) -> None:
    """Record a row for each rule of a family that gives an answer: its constant, confidence and support."""
    if kind == LIKE_SOURCE:
        constants = steps(index, question, arc, question.source)
        for number in range(min(constants[1], CONSTANTS)):
            constant = sampled_target(index, constants, number, CONSTANTS)
            voters = poll_peers(index, question, arc, constant, scratch.votes, MAX_BRANCHING)[0]
            support = scratch.votes.sums[answer, 0]
            if support > 0:
                record(scratch.evidence, constant, 0, (support / (voters + DOUBT), 0.0 + support, 0.0))
            clear(scratch.votes)
    else:
        answers = poll_answers(index, question, arc, scratch.votes)[0]
        constants = steps(index, question, arc, answer)
        for number in range(constants[1]):
            constant = index.adjacency.targets[edge_at(constants, number)]
            support, members = scratch.votes.sums[constant, 0], steps(index, question, arc ^ 1, constant)[1]
            confidence = answer_confidence(support, answers, members)
            if confidence > 0:
                record(scratch.evidence, constant, 0, (confidence, 0.0 + support, 0.0))
        clear(scratch.votes)


@subroutine
def draw_analogies(
    index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch, recording: bool
) -> None:
    """Credit the answers of each family of rules with constants."""
    for row in range(len(plan.analogies)):
        term, arc = plan.analogies[row, TERM], plan.analogies[row, TERM_ARC]
        if plan.analogies[row, KIND] == LIKE_SOURCE:
            work = _like_source(index, question, arc, scratch, plan.branching)
        else:
            work = _like_answer(index, question, arc, scratch)
        scratch.work[term] += work
        for number in range(drain(scratch.tally)):
            prefetch_credit(scratch, number)
            node, total, best, stressed = take(scratch.tally, number)
            credit(plan, scratch, node, term, (best, sqrt(sqrt(total)), sqrt(stressed)), recording)
