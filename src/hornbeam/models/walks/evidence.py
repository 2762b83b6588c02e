"""All the evidence for the answers to a question, and the scores that follow from it."""

from math import inf, log

import numpy as np

from hornbeam.graph.adjacency import BEGIN, END
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.analogies import draw_analogies
from hornbeam.models.walks.chains import follow_chains
from hornbeam.models.walks.layout import (
    DEGREE,
    KNOWN,
    LINKED,
    LOOP,
    REACHED,
    TAKEN,
    TERM,
    TERM_ARC,
    Evidence,
    Question,
    Reached,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.pools import lane_scores, pool_measures
from hornbeam.models.walks.steps import (
    credit,
    drain,
    edge_at,
    is_asked_arc,
    is_left_out,
    reach,
    record,
    soon,
    steps,
    take,
    touch,
    unsigned,
)
from hornbeam.prediction.query_graph import NOBODY
from hornbeam.runtime.arrays import Floats, Ints, Singles
from hornbeam.runtime.intrinsics import LANES, prefetch
from hornbeam.runtime.kernels import inline, kernel, subroutine
from hornbeam.runtime.lanes import as_lanes, lane_sum, load_lanes, store_lanes


@inline
def _credit_links(
    index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch, recording: bool
) -> None:
    """The source itself, and the nodes that any edge already joins to it."""
    source, zero = question.source, np.float32(0)
    credit(plan, scratch, source, LOOP, (np.float32(3), zero, zero), recording)
    for at in range(index.starts[source], index.starts[source + 1]):
        node = index.adjacency.targets[index.edges[at]]
        is_own = node == question.hidden or is_left_out(question, scratch.reached, node)
        if node == source or (is_own and is_asked_arc(index, question, index.arcs[at])):
            continue
        touch(scratch.tally, node)
        scratch.tally.sums[node, 0] = 1
    for number in range(drain(scratch.tally)):
        credit(plan, scratch, take(scratch.tally, number)[0], LINKED, (np.float32(1), zero, zero), recording)


@inline
def _follow_rules(
    index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch, recording: bool
) -> None:
    """Credit every term but the priors."""
    scratch.evidence.size[0] = 0
    if not plan.counts_only:
        _credit_links(index, plan, question, scratch, recording)
    draw_analogies(index, plan, question, scratch, recording)
    follow_chains(index, plan, question, scratch, recording)


@inline
def _record_degrees(index: WalkIndex, question: Question, node: int, place: int, evidence: Evidence) -> None:
    degree = index.starts[node + 1] - index.starts[node]
    if question.hidden >= 0:
        degree -= int(node == question.source) + int(node == question.hidden)
    degree = max(degree, 1)
    record(evidence, place, DEGREE, (log(degree), 1.0 / degree, 0.0))
    taken = steps(index, question, question.arc ^ 1, node)[1]
    if taken:
        record(evidence, place, TAKEN, (2.0, 2.0 * log(taken), 2.0 / taken))


@inline
def _record_has(evidence: Evidence, place: int, term: int, edges: int) -> None:
    if edges:
        record(evidence, place, term, (0.5, 0.5 * log(edges) if edges > 1 else 0.0, 0.0))


@subroutine
def _record_priors(
    index: WalkIndex, plan: WalkPlan, question: Question, node: int, place: int, evidence: Evidence
) -> None:
    """Append the terms that depend on the answer alone."""
    if plan.counts_only:
        return
    _record_degrees(index, question, node, place, evidence)
    for row in range(len(plan.priors)):
        edges = steps(index, question, plan.priors[row, TERM_ARC], node)[1]
        _record_has(evidence, place, plan.priors[row, TERM], edges)


@inline
def question_for(question: Question, reached: Reached, node: int) -> Question:
    """The question whose priors a node has."""
    hidden = node if is_left_out(question, reached, node) else question.hidden
    return Question(question.arc, question.source, hidden)


@inline
def file_evidence(
    index: WalkIndex,
    plan: WalkPlan,
    question: Question,
    scratch: WalkScratch,
    candidates: Ints,
    filed: Evidence,
) -> None:
    """Move the recorded evidence of some distinct nodes, with their priors, to the end of `filed`.

    That may be `scratch.evidence` itself.
    """
    found, places, rows = scratch.evidence, scratch.places, scratch.evidence.size[0]
    for place in range(len(candidates)):
        places[candidates[place]] = place
    found.size[0] = 0
    for row in range(rows):
        place = places[unsigned(found.nodes[row])]
        if place >= 0:
            record(
                filed,
                place,
                found.terms[row],
                (found.values[row, 0], found.values[row, 1], found.values[row, 2]),
            )
    for place in range(len(candidates)):
        node = candidates[place]
        _record_priors(index, plan, question_for(question, scratch.reached, node), node, place, filed)
        places[candidates[place]] = -1


@inline
def _spend(evidence: Evidence, first: int, plan: WalkPlan) -> float:
    """What the rows of evidence from `first` on add to a score. They are removed."""
    total = 0.0
    for row in range(first, evidence.size[0]):
        weights, values = plan.factors.terms[evidence.terms[row]], evidence.values[row]
        total += weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
    evidence.size[0] = first
    return total


@inline
def prior_of(index: WalkIndex, plan: WalkPlan, question: Question, node: int, scratch: WalkScratch) -> float:
    first = scratch.evidence.size[0]
    _record_priors(index, plan, question, node, 0, scratch.evidence)
    return _spend(scratch.evidence, first, plan)


@kernel
def add_priors(index: WalkIndex, plan: WalkPlan, evidence: Evidence, priors: Floats) -> None:
    """Add `prior_of` for every node. Going arc by arc spares a search for each node and arc."""
    question = Question(plan.arc, NOBODY, NOBODY)
    evidence.size[0] = 0
    for node in range(0 if plan.counts_only else len(priors)):
        _record_degrees(index, question, node, 0, evidence)
        priors[node] += _spend(evidence, 0, plan)
    spans, sources = index.adjacency.spans, index.adjacency.sources
    for row in range(len(plan.priors)):
        arc = plan.priors[row, TERM_ARC]
        if arc < len(spans):
            first, end = spans[arc, BEGIN], spans[arc, END]
            for at in range(first + 1, end + 1):
                if at == end or sources[at] != sources[first]:
                    _record_has(evidence, 0, plan.priors[row, TERM], at - first)
                    priors[sources[first]] += _spend(evidence, 0, plan)
                    first = at


def all_priors(index: WalkIndex, plan: WalkPlan, scratch: WalkScratch) -> Singles:
    """The score of each node when no rule reaches it."""
    priors = np.zeros(len(index.starts) - 1)
    add_priors(index, plan, scratch.evidence, priors)
    return priors.astype(np.float32)


@subroutine
def score_reached(
    index: WalkIndex,
    plan: WalkPlan,
    question: Question,
    priors: Singles,
    scratch: WalkScratch,
    recording: bool,
) -> None:
    """Fill `scratch.reached`, which the caller must `forget`. It always has the source and every answer.

    If `recording`, `scratch.evidence` gets a row for each rule and node.
    """
    reached, known = scratch.reached, steps(index, question, question.arc, question.source)
    reach(reached, question.source, REACHED)
    reach(reached, question.source if question.hidden < 0 else question.hidden, REACHED)
    ends = reached.size[0]
    for number in range(known[1]):
        reach(reached, index.adjacency.targets[edge_at(known, number)], KNOWN)
    _follow_rules(index, plan, question, scratch, recording)
    for number in range(reached.size[0]):
        node, later = unsigned(reached.nodes[number]), soon(reached.nodes, number)
        prefetch(reached.sums, LANES * later)
        prefetch(reached.scores, later)
        prefetch(priors, later)
        prior, sums = priors[node], load_lanes(reached.sums[node])
        if number < ends and prior > -inf:  # Hiding the fact changes their degrees.
            prior = np.float32(prior_of(index, plan, question, reached.nodes[number], scratch))
        reached.scores[node] = prior + lane_sum(lane_scores(sums, pool_measures(sums), plan.factors.pools))
        store_lanes(reached.sums[node], as_lanes((0, 0, 0, 0, 0, 0, 0, 0)))
