"""The kernel that tells where given answers stand among all the answers to their questions."""

from math import exp, log

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.standing import ABOVE, PRIOR, RIVAL, RIVAL_SCORE, SCORE, TOTAL
from hornbeam.models.walks.answers import KNOWN, mark_known
from hornbeam.models.walks.evidence import prior_of, score_reached
from hornbeam.models.walks.layout import WalkPlan, WalkScratch
from hornbeam.models.walks.steps import clear, question_at
from hornbeam.runtime.arrays import Floats2D, Ints, Ints2D, Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel


@inline
def _list_rivals(scratch: WalkScratch, priors: Singles, mass: float, rivals: Singles) -> tuple[int, float]:
    """Copy out the scores of the new answers that rules reach. Return their number, and the log of the sum
    of all new answers' exponentials. `mass` is that log for the priors of all nodes."""
    scores, size, highest, unreached = scratch.votes, 0, mass, 1.0
    for node in scores.touched[: scores.size[0]]:
        unreached -= exp(priors[node] - mass)
        if priors[node] == -np.inf:
            scores.sums[node, 0] = KNOWN
        elif scores.sums[node, 0] != KNOWN:
            rivals[size], highest = scores.sums[node, 1], max(highest, scores.sums[node, 1])
            size += 1
    total = max(unreached, 0.0) * exp(mass - highest)
    for score in rivals[:size]:
        total += exp(np.float32(score - highest))
    return size, highest + log(total + 1e-30)


@inline
def _best_other(scratch: WalkScratch, priors: Singles, by_prior: Ints, skipped: int) -> tuple[float, int]:
    """The score and node of the best new answer but one. Of equals, the lowest id."""
    scores, best, rival = scratch.votes, -np.inf, -1
    for node in by_prior:
        if scores.sums[node, 0] == 0 and node != skipped:
            best, rival = priors[node], node
            break
    for node in scores.touched[: scores.size[0]]:
        score = scores.sums[node, 1]
        is_better = score > best or (score == best and node < rival)
        if is_better and scores.sums[node, 0] != KNOWN and node != skipped:
            best, rival = score, node
    return best, rival


@kernel
def find_standings(
    index: WalkIndex,
    plan: WalkPlan,
    model: tuple[Singles2D, Singles, Ints, float],
    scratch: WalkScratch,
    asked: Ints2D,
    most_edges: int,
    out: Floats2D,
) -> None:
    """`asked` has rows (source, hidden answer, answer), and a run of equal questions shares one walk.

    `model` is the weights, the priors, the nodes by falling prior, and the log of the priors' summed
    exponentials. No walk starts from a source with over `most_edges`, so there only priors count.
    """
    weights, priors, by_prior, mass = model
    scores, rivals, row = scratch.votes, scratch.rivals, 0
    while row < len(asked):
        question = question_at(plan.arc, asked, row)
        if index.starts[question.source + 1] - index.starts[question.source] <= most_edges:
            score_reached(index, plan, question, weights, priors, scratch)
            mark_known(index, question, scratch)
        size, total = _list_rivals(scratch, priors, mass, rivals)
        first = _best_other(scratch, priors, by_prior, -1)
        while row < len(asked) and asked[row, 0] == question.source and asked[row, 1] == question.hidden:
            answer, above = asked[row, 2], 0
            prior = np.float32(priors[answer])
            if answer == question.hidden:
                prior = np.float32(prior_of(index, plan, question, answer, weights, scratch))
            score = scores.sums[answer, 1] if scores.sums[answer, 0] else prior
            for rival in range(size):
                above += rivals[rival] > score
            best = _best_other(scratch, priors, by_prior, answer) if first[1] == answer else first
            out[row, SCORE], out[row, TOTAL], out[row, ABOVE], out[row, PRIOR] = score, total, above, prior
            out[row, RIVAL_SCORE], out[row, RIVAL] = best
            row += 1
        clear(scores)
