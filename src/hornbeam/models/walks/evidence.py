"""All the evidence for the answers to a question, and the scores that follow from it."""

from math import inf, log

import numpy as np

from hornbeam.graph.adjacency import BEGIN, END
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.analogies import draw_analogies
from hornbeam.models.walks.chains import follow_chains
from hornbeam.models.walks.layout import (
    BACKWARD_POOL,
    CHAIN_POOL,
    COUNT_POOL,
    DEGREE,
    LINKED,
    LOOP,
    TAKEN,
    TERM,
    TERM_ARC,
    Evidence,
    Question,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.pools import pool_measures, pooled_parts
from hornbeam.models.walks.steps import drain, hidden_target, record, steps, take, touch, unsigned
from hornbeam.prediction.query_graph import NOBODY
from hornbeam.runtime.arrays import Floats, Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel, subroutine


@inline
def _pool(plan: WalkPlan, scratch: WalkScratch, begin: int, end: int) -> None:
    """Sum up a run of rows that feed the same pools."""
    evidence, tally = scratch.evidence, scratch.tally
    pool = plan.pools[evidence.terms[begin]]
    for row in range(unsigned(begin), unsigned(end)):
        trust, parts = plan.trust[unsigned(evidence.terms[row])], pooled_parts(evidence, row, pool)
        if trust * parts[0] > 0:
            node = unsigned(evidence.nodes[row])
            touch(tally, node)
            tally.sums[node, 0] += trust * parts[0]
            tally.sums[node, 1] += trust * parts[1]
            tally.sums[node, 2] += trust * parts[2]
    for number in range(drain(tally)):
        node, total, backward, count = take(tally, number)
        record(evidence, node, pool, pool_measures(total))
        if pool == CHAIN_POOL:
            record(evidence, node, BACKWARD_POOL, pool_measures(backward))
            record(evidence, node, COUNT_POOL, pool_measures(count))


@inline
def _record_links(index: WalkIndex, question: Question, scratch: WalkScratch) -> None:
    """The nodes that any edge already joins to the source."""
    for at in range(index.starts[question.source], index.starts[question.source + 1]):
        node = index.adjacency.targets[index.edges[at]]
        if node != question.source and node != hidden_target(
            index, question, index.arcs[at], question.source
        ):
            touch(scratch.tally, node)
            scratch.tally.sums[node, 0] = 1
    for number in range(drain(scratch.tally)):
        record(scratch.evidence, take(scratch.tally, number)[0], LINKED, (1.0, 0.0, 0.0))


@subroutine
def gather(index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch) -> None:
    """Fill `scratch.evidence` with every term but the priors."""
    evidence = scratch.evidence
    evidence.size[0] = 0
    if not plan.counts_only:
        record(evidence, question.source, LOOP, (3.0, 0.0, 0.0))
        _record_links(index, question, scratch)
    first = evidence.size[0]
    draw_analogies(index, plan, question, scratch)
    follow_chains(index, plan, question, scratch)
    last = 0 if plan.counts_only else evidence.size[0]
    for row in range(first + 1, last + 1):
        if row == last or plan.pools[evidence.terms[row]] != plan.pools[evidence.terms[first]]:
            _pool(plan, scratch, first, row)
            first = row


@inline
def _record_degrees(index: WalkIndex, question: Question, node: int, evidence: Evidence) -> None:
    degree = index.starts[node + 1] - index.starts[node]
    if question.hidden != NOBODY:
        degree -= int(node == question.source) + int(node == question.hidden)
    degree = max(degree, 1)
    record(evidence, node, DEGREE, (log(degree), 1.0 / degree, 0.0))
    taken = steps(index, question, question.arc ^ 1, node)[1]
    if taken:
        record(evidence, node, TAKEN, (2.0, 2.0 * log(taken), 2.0 / taken))


@inline
def _record_has(evidence: Evidence, node: int, term: int, edges: int) -> None:
    if edges:
        record(evidence, node, term, (0.5, 0.5 * log(edges), 0.0))


@subroutine
def record_priors(
    index: WalkIndex, plan: WalkPlan, question: Question, node: int, evidence: Evidence
) -> None:
    """Append the terms that depend on the answer alone."""
    if plan.counts_only:
        return
    _record_degrees(index, question, node, evidence)
    for row in range(len(plan.priors)):
        edges = steps(index, question, plan.priors[row, TERM_ARC], node)[1]
        _record_has(evidence, node, plan.priors[row, TERM], edges)


@inline
def contribution(evidence: Evidence, row: int, weights: Singles) -> float:
    term, values = unsigned(evidence.terms[row]), evidence.values
    total = weights[term, 0] * values[row, 0] + weights[term, 1] * values[row, 1]
    return total + weights[term, 2] * values[row, 2]  # type: ignore[no-any-return]


@inline
def _spend(evidence: Evidence, weights: Singles) -> float:
    """The summed contributions of the evidence, which is emptied."""
    total = 0.0
    for row in range(evidence.size[0]):
        total += contribution(evidence, row, weights)
    evidence.size[0] = 0
    return total


@inline
def prior_of(
    index: WalkIndex, plan: WalkPlan, question: Question, node: int, weights: Singles, scratch: WalkScratch
) -> float:
    scratch.evidence.size[0] = 0
    record_priors(index, plan, question, node, scratch.evidence)
    return _spend(scratch.evidence, weights)


@kernel
def add_priors(
    index: WalkIndex, plan: WalkPlan, weights: Singles2D, scratch: WalkScratch, priors: Floats
) -> None:
    """Add `prior_of` for every node. Going arc by arc spares a search for each node and arc."""
    question, evidence = Question(plan.arc, NOBODY, NOBODY), scratch.evidence
    evidence.size[0] = 0
    for node in range(0 if plan.counts_only else len(priors)):
        _record_degrees(index, question, node, evidence)
        priors[node] += _spend(evidence, weights)
    spans, sources = index.adjacency.spans, index.adjacency.sources
    for row in range(len(plan.priors)):
        arc = plan.priors[row, TERM_ARC]
        if arc < len(spans):
            first, end = spans[arc, BEGIN], spans[arc, END]
            for at in range(first + 1, end + 1):
                if at == end or sources[at] != sources[first]:
                    _record_has(evidence, sources[first], plan.priors[row, TERM], at - first)
                    priors[sources[first]] += _spend(evidence, weights)
                    first = at


def all_priors(index: WalkIndex, plan: WalkPlan, weights: Singles, scratch: WalkScratch) -> Singles:
    """The score of each node when no rule reaches it."""
    priors = np.zeros(len(index.starts) - 1)
    add_priors(index, plan, weights, scratch, priors)
    return priors.astype(np.float32)


@subroutine
def score_reached(
    index: WalkIndex,
    plan: WalkPlan,
    question: Question,
    weights: Singles,
    priors: Singles,
    scratch: WalkScratch,
) -> None:
    """Gather the evidence, and leave in `scratch.votes` the score of each node that does not have its prior.

    The score is the node's second sum. The source and the hidden answer are always among the nodes.
    """
    scores, evidence = scratch.votes, scratch.evidence
    hidden = question.source if question.hidden == NOBODY else question.hidden
    own_priors = (
        prior_of(index, plan, question, question.source, weights, scratch),
        prior_of(index, plan, question, hidden, weights, scratch),
    )
    gather(index, plan, question, scratch)
    for end, node in enumerate((question.source, hidden)):
        touch(scores, node)
        scores.sums[node, 0], scores.sums[node, 1] = 1, own_priors[end] if priors[node] > -inf else -inf
    ends = scores.size[0]
    for row in range(evidence.size[0]):
        node = unsigned(evidence.nodes[row])
        touch(scores, node)
        scores.sums[node, 0] = 1
        scores.sums[node, 1] += contribution(evidence, row, weights)
    for node in scores.touched[ends : scores.size[0]]:
        scores.sums[node, 1] += priors[node]
