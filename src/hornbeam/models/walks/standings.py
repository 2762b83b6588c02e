"""The kernel that tells where given answers stand among all the answers to their questions."""

from math import exp, log

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.standing import ABOVE, PRIOR, RIVAL, RIVAL_SCORE, SCORE, TOTAL
from hornbeam.models.walks.evidence import prior_of, question_for, score_reached
from hornbeam.models.walks.layout import KNOWN, REACHED, UNREACHED, Priors, Reached, WalkPlan, WalkScratch
from hornbeam.models.walks.steps import forget, is_left_out, question_at, soon, unsigned
from hornbeam.runtime.arrays import Floats2D, Ints2D, Singles
from hornbeam.runtime.intrinsics import prefetch
from hornbeam.runtime.kernels import inline, kernel


@inline
def _list_rivals(reached: Reached, priors: Priors, rivals: Singles) -> tuple[int, float]:
    """Copy out the scores of the new answers that rules reach. Return their number, and the log of the sum
    of all new answers' exponentials."""
    size, highest, unreached = 0, np.float32(priors.highest), priors.total_odds
    for number in range(reached.size[0]):
        node = unsigned(reached.nodes[number])
        prefetch(priors.odds, soon(reached.nodes, number))
        unreached -= priors.odds[node]
        if priors.scores[node] == -np.inf:
            reached.states[node] = KNOWN
        elif reached.states[node] == REACHED:
            rivals[size], highest = reached.scores[node], max(highest, reached.scores[node])
            size += 1
    total = max(unreached, 0.0) * exp(priors.highest - highest)
    for score in rivals[:size]:
        total += exp(score - highest)
    return size, float(highest) + log(total + 1e-30)


@inline
def _best_other(reached: Reached, priors: Priors, skipped: int) -> tuple[float, int]:
    """The score and node of the best new answer but one. Of equals, the lowest id."""
    best, rival = np.float32(-np.inf), -1
    for node in priors.order:
        if reached.states[node] == UNREACHED and node != skipped:
            best, rival = priors.scores[node], node
            break
    for node in reached.nodes[: reached.size[0]]:
        score = reached.scores[node]
        if (
            score >= best
            and (score > best or node < rival)
            and reached.states[node] == REACHED
            and node != skipped
        ):
            best, rival = score, node
    return best, rival  # type: ignore[return-value]


@kernel
def find_standings(
    index: WalkIndex, plan: WalkPlan, priors: Priors, scratch: WalkScratch, asked: Ints2D, out: Floats2D
) -> None:
    """`asked` has rows (source, hidden answer, answer), and a run of equal questions shares one walk."""
    reached, rivals, row = scratch.reached, scratch.rivals, 0
    while row < len(asked):
        question = question_at(plan.arc, asked, row)
        score_reached(index, plan, question, priors.scores, scratch, False)
        size, total = _list_rivals(reached, priors, rivals)
        first = _best_other(reached, priors, -1)
        while row < len(asked) and asked[row, 0] == question.source and asked[row, 1] == question.hidden:
            answer, above = asked[row, 2], 0
            prior, own_total = priors.scores[answer], total
            score = prior if reached.states[answer] == UNREACHED else reached.scores[answer]
            own = question_for(question, reached, answer)
            if answer == own.hidden and prior > -np.inf:
                shown, prior = prior, np.float32(prior_of(index, plan, own, answer, scratch))
                if is_left_out(question, reached, answer):
                    score += prior - shown
                    own_total = max(total, score) + log(1 + exp(-abs(total - score)))
            for rival in range(size):
                above += rivals[rival] > score
            best = _best_other(reached, priors, answer) if first[1] == answer else first
            out[row, SCORE], out[row, TOTAL], out[row, ABOVE], out[row, PRIOR] = (
                score,
                own_total,
                above,
                prior,
            )
            out[row, RIVAL_SCORE], out[row, RIVAL] = best
            row += 1
        forget(reached)
