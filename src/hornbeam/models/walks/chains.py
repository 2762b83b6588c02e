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
from hornbeam.models.walks.steps import drain, edge_at, record, steps, take, touch, unsigned
from hornbeam.prediction.query_graph import NOBODY
from hornbeam.runtime.kernels import inline, subroutine

# The slack absorbs rounding, and is too small to admit the next whole number of choices.
LEAST_CHANCE = 1 / (MAX_BRANCHING + 0.5)
_LOG1P = np.log1p(np.arange(MAX_BRANCHING + 8, dtype=np.float32))


@inline
def _mark(node: int) -> int:
    return 1 << (node & 63)


@inline
def _visits(trail: Trail, depth: int, path: int, node: int) -> bool:
    """Whether a path of the trail passes through a node."""
    for level in range(depth, -1, -1):
        if trail.nodes[level, path] == node:
            return True
        path = trail.parents[level, path]
    return False


@inline
def _extend(index: WalkIndex, question: Question, arc: int, depth: int, trail: Trail, counting: bool) -> int:
    """Fill the trail's row `depth` from the row before. Their chances sum to at most 1, so the paths fit."""
    nodes, parents, marks = trail.nodes[depth], trail.parents[depth], trail.marks[depth]
    forward, backward = trail.forward[depth], trail.backward[depth]
    hidden = question.hidden if index.leading[arc] == index.leading[question.arc] else NOBODY
    size = 0
    for path in range(trail.sizes[depth - 1]):
        span = steps(index, question, arc, trail.nodes[depth - 1, path])
        if span[1] == 0 or trail.forward[depth - 1, path] < LEAST_CHANCE * span[1]:
            continue
        chance, behind = trail.forward[depth - 1, path] / np.float32(span[1]), trail.backward[depth - 1, path]
        seen = trail.marks[depth - 1, path]
        for number in range(span[1]):
            edge, at = unsigned(edge_at(span, number)), unsigned(size)
            target = index.adjacency.targets[edge]
            if seen & _mark(target) and _visits(trail, depth - 1, path, target):
                continue
            nodes[at], parents[at], marks[at], forward[at] = target, path, seen | _mark(target), chance
            if counting:
                backward[at] = behind + (index.strengths[edge] if len(index.strengths) else np.float32(1))
            else:
                backward[at] = behind / max(
                    index.arrivals[edge] - np.float32(target == hidden), np.float32(1)
                )
            size += 1
    trail.sizes[depth] = size
    return size


@inline
def _record_ends(scratch: WalkScratch, depth: int, term: int, counting: bool) -> None:
    trail, tally = scratch.trail, scratch.tally
    nodes, forward, backward = trail.nodes[depth], trail.forward[depth], trail.backward[depth]
    for path in range(trail.sizes[depth]):
        node = unsigned(nodes[path])
        touch(tally, node)
        tally.sums[node, 0] += np.float32(1)
        tally.sums[node, 1] += forward[path]
        tally.sums[node, 2] += backward[path]
    for number in range(drain(tally)):
        node, count, ahead, behind = take(tally, number)
        if counting:
            record(scratch.evidence, node, term, (behind / depth, 0.0, 0.0))
        else:
            record(scratch.evidence, node, term, (_LOG1P[unsigned(count)], sqrt(ahead), sqrt(behind)))


@subroutine
def follow_chains(index: WalkIndex, plan: WalkPlan, question: Question, scratch: WalkScratch) -> None:
    """Record each chain's evidence. The trail is left holding the paths of the last prefix."""
    trie, trail, counting = plan.trie, scratch.trail, plan.counts_only
    trail.sizes[0], trail.nodes[0, 0], trail.marks[0, 0] = 1, question.source, _mark(question.source)
    trail.forward[0, 0], trail.backward[0, 0] = 1, 0 if counting else 1
    row = 0
    while row < len(trie):
        depth, term = trie[row, DEPTH], trie[row, TERM]
        size = _extend(index, question, trie[row, TERM_ARC], depth, trail, counting)
        if term >= 0:
            scratch.work[term] += trail.sizes[depth - 1] + size
            _record_ends(scratch, depth, term, counting)
        row = row + 1 if size else trie[row, AFTER]
