"""Following a trie of relation paths from a question's source, by paths that repeat no node."""

from math import sqrt

import numpy as np

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    AFTER,
    DEPTH,
    MAX_BRANCHING,
    TERM,
    TERM_ARC,
    Question,
    Trail,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.steps import (
    Values,
    Way,
    credit,
    drain,
    is_asked_arc,
    is_left_out,
    prefetch_credit,
    steps,
    steps_along,
    take,
    touch,
    unsigned,
    way_along,
)
from hornbeam.runtime.intrinsics import prefetch
from hornbeam.runtime.kernels import inline, subroutine

_LOG1P = np.log1p(np.arange(MAX_BRANCHING + 8, dtype=np.float32))


@inline
def least_chance(branching: int) -> float:
    """The slack absorbs rounding, and is too small to admit the next whole number of choices."""
    return 1 / (branching + 0.5)


@inline
def mark_of(node: int) -> int:
    """Two bits. A node is on a path only if the path's marks have both."""
    return 1 << (node & 31) | 1 << (31 + (node >> 5 & 31))


@inline
def _visits(trail: Trail, depth: int, path: int, node: int) -> bool:
    """Whether a path of the trail passes through a node."""
    for level in range(depth, -1, -1):
        if trail.nodes[level, path] == node:
            return True
        path = trail.parents[level, path]
    return False


@inline
def _find_onward(
    index: WalkIndex, question: Question, way: Way, trail: Trail, depth: int, least: float
) -> int:
    """List the paths of a length that can take a step, and return their number.

    Without branches, the processor waits for the memory of many paths at once.
    """
    count, nodes, forward = 0, trail.nodes[depth], trail.forward[depth]
    for path in range(trail.sizes[depth]):
        first, choices, gap = steps_along(index, question, way, nodes[path])
        found = trail.onward[unsigned(count)]
        found[0], found[1], found[2], found[3] = path, first, choices, gap
        goes_on = (choices > 0) & (forward[path] >= least * choices)
        prefetch(index.adjacency.targets, first * goes_on)
        prefetch(index.arrivals, first * goes_on)
        count += goes_on
    return count


@inline
def _extend(index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch, row: int) -> int:
    """Take the step of a row of the trie, and return the work. Paths that end a chain go to the tally.

    Paths that may go on fill a row of the trail. Their chances sum to at most 1, so they fit.
    """
    trail, tally, counting = scratch.trail, scratch.tally, plan.counts_only
    depth, is_chain = plan.trie[row, DEPTH], plan.trie[row, TERM] >= 0
    is_prefix = not is_chain or plan.trie[row, AFTER] > row + 1
    nodes, parents, marks = trail.nodes[depth], trail.parents[depth], trail.marks[depth]
    forward, backward = trail.forward[depth], trail.backward[depth]
    way, size, work = way_along(index, question, plan.trie[row, TERM_ARC]), 0, trail.sizes[depth - 1]
    for number in range(_find_onward(index, question, way, trail, depth - 1, least_chance(plan.branching))):
        found = trail.onward[number]
        path, first, choices, gap = found[0], found[1], found[2], found[3]
        chance, behind = trail.forward[depth - 1, path] / np.float32(choices), trail.backward[depth - 1, path]
        seen, work = trail.marks[depth - 1, path], work + choices
        for position in range(first, first + choices + (gap < first + choices)):
            edge = unsigned(position)
            target = index.adjacency.targets[edge]
            mark = mark_of(target)
            if position == gap or (seen & mark == mark and _visits(trail, depth - 1, path, target)):
                continue
            if counting:
                back = behind + (index.strengths[edge] if len(index.strengths) else np.float32(1))
            else:
                back = behind / max(index.arrivals[edge] - np.float32(target == way[1]), np.float32(1))
            if is_prefix:
                at, size = unsigned(size), size + 1
                nodes[at], parents[at], marks[at] = target, path, seen | mark
                forward[at], backward[at] = chance, back
            if is_chain:
                touch(tally, target)
                sums = tally.sums[unsigned(target)]
                sums[0], sums[1], sums[2] = sums[0] + np.float32(1), sums[1] + chance, sums[2] + back
    trail.sizes[depth] = size
    return work  # type: ignore[no-any-return]


@inline
def _without_own_fact(index: WalkIndex, question: Question, arc: int, node: int) -> float:
    """How much likelier a step along an arc is, once the fact that is left out is not one of its choices."""
    choices = steps(index, question, arc, node)[1]
    return np.float32(choices / max(choices - 1, 1))  # type: ignore[return-value]


@subroutine
def follow_chains(
    index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch, recording: bool
) -> None:
    """Credit each chain's answers. The trail is left holding the paths of the last bare prefix."""
    trie, trail, counting = plan.trie, scratch.trail, plan.counts_only
    trail.sizes[0], trail.nodes[0, 0], trail.marks[0, 0] = 1, question.source, mark_of(question.source)
    trail.forward[0, 0], trail.backward[0, 0] = 1, 0 if counting else 1
    row, starts_as_asked = 0, False
    while row < len(trie):
        depth, term, arc = trie[row, DEPTH], trie[row, TERM], trie[row, TERM_ARC]
        share, is_asked = np.float32(1 / depth), is_asked_arc(index, question, arc)
        if depth == 1:
            starts_as_asked = is_asked
        work = _extend(index, plan, question, scratch, row)
        if term >= 0:
            scratch.work[term] += work
        for number in range(drain(scratch.tally)):
            prefetch_credit(scratch, number)
            node, count, ahead, behind = take(scratch.tally, number)
            # No path to an answer passes through it, so only the path of one step takes its fact.
            if (starts_as_asked or is_asked) and is_left_out(question, scratch.reached, node):
                if depth == 1:
                    continue
                if starts_as_asked:
                    ahead *= _without_own_fact(index, question, question.arc, question.source)
                if is_asked:
                    behind *= _without_own_fact(index, question, arc ^ 1, node)
            values: Values = _LOG1P[unsigned(count)], sqrt(ahead), sqrt(behind)
            if counting:
                values = behind * share, np.float32(0), np.float32(0)
            credit(plan, scratch, node, term, values, recording)
        row = row + 1 if trail.sizes[depth] else trie[row, AFTER]
