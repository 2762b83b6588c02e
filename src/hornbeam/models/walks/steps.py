"""The moves that every walking kernel shares.

`steps_along` hides one scored fact. A walk for `EACH` sees them all, and rules ask `is_left_out` instead.
"""

from typing import Any

import numpy as np

from hornbeam.graph.lookup import buckets_of, neighbours_in, position_of
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import (
    EACH,
    KNOWN,
    PREFETCHED,
    REACHED,
    UNREACHED,
    Evidence,
    NodeSums,
    Question,
    Reached,
    WalkPlan,
    WalkScratch,
)
from hornbeam.models.walks.pools import value_lanes
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.intrinsics import LANES, prefetch
from hornbeam.runtime.kernels import inline
from hornbeam.runtime.lanes import add_lanes, load_lanes

Values = tuple[Any, Any, Any]
"""A term's values at an answer, as floats of either width."""
Way = tuple[tuple[int, int, int, int], int, int]
"""An arc's buckets, and the target that it hides from a question's source and from its answer, or -1."""


@inline
def unsigned(position: float) -> int:
    """As an index, this spares the test for a negative one, which is much of a tight loop."""
    return np.uint32(position)  # type: ignore[return-value]


@inline
def question_at(arc: int, batch: Ints, number: int) -> Question:
    return Question(arc, np.int64(batch[number, 0]), np.int64(batch[number, 1]))  # type: ignore[arg-type]


@inline
def way_along(index: WalkIndex, question: Question, arc: int) -> Way:
    """What a loop of steps along one arc needs to work out only once. Twins are hidden too."""
    from_source = question.hidden if is_asked_arc(index, question, arc) else -1
    from_answer = question.source if is_asked_arc(index, question, arc ^ 1) else -1
    return buckets_of(index.adjacency, arc), from_source, from_answer


@inline
def hidden_target(question: Question, way: Way, node: int) -> int:
    """The target that a node must not reach, or a negative number."""
    return max(way[1] if node == question.source else -1, way[2] if node == question.hidden else -1)


@inline
def steps(index: WalkIndex, question: Question, arc: int, node: int) -> tuple[int, int, int]:
    return steps_along(index, question, way_along(index, question, arc), node)


@inline
def steps_along(index: WalkIndex, question: Question, way: Way, node: int) -> tuple[int, int, int]:
    """A node's visible edges of an arc: the first position, their number, and the position to skip."""
    low, high = neighbours_in(index.adjacency, way[0], node)
    target = hidden_target(question, way, node)
    if target >= 0:
        gap = position_of(index.adjacency.targets, low, high, target)
        if gap >= 0:
            return low, high - low - 1, gap
    return low, high - low, high


@inline
def edge_at(span: tuple[int, int, int], number: int) -> int:
    """The position of one of the edges that `steps` found."""
    at = span[0] + number
    return at + 1 if at >= span[2] else at


@inline
def sampled_target(index: WalkIndex, span: tuple[int, int, int], number: int, limit: int) -> int:
    """The target of one of at most `limit` evenly spaced edges."""
    return int(index.adjacency.targets[unsigned(edge_at(span, number * max(span[1], limit) // limit))])


@inline
def is_sampled(index: WalkIndex, span: tuple[int, int, int], target: int, limit: int) -> bool:
    """Whether `sampled_target` gives one of the targets of a span that hides none."""
    if span[1] <= limit:
        return True
    place = position_of(index.adjacency.targets, span[0], span[0] + span[1], target) - span[0]
    return -(-place * limit // span[1]) * span[1] // limit == place


@inline
def touch(tally: NodeSums, node: int) -> None:
    """Call this before adding something positive to a node's first sum."""
    size = tally.size[0]
    tally.touched[unsigned(size)] = node  # Written without a branch, which would be mispredicted often.
    tally.size[0] = size + (tally.sums[unsigned(node), 0] == 0)


@inline
def take(tally: NodeSums, number: int) -> tuple[int, float, float, float]:
    """One of the touched nodes and its sums, which are reset."""
    node = unsigned(tally.touched[number])
    first, second, third = tally.sums[node, 0], tally.sums[node, 1], tally.sums[node, 2]
    tally.sums[node, 0] = tally.sums[node, 1] = tally.sums[node, 2] = 0
    return node, first, second, third


@inline
def soon(nodes: Ints, number: int) -> int:
    """The node that a loop over these will be at when a prefetch arrives. Past their end, it is any id."""
    return unsigned(nodes[unsigned(number + PREFETCHED)])


@inline
def prefetch_credit(scratch: WalkScratch, number: int) -> None:
    """For a loop that credits each node of the tally. In a large graph, their sums are not in the cache."""
    node = soon(scratch.tally.touched, number)
    prefetch(scratch.tally.sums, 4 * node)
    prefetch(scratch.reached.sums, LANES * node)
    prefetch(scratch.reached.states, node)


@inline
def drain(tally: NodeSums) -> int:
    """How many nodes were touched. The caller must `take` each."""
    size = int(tally.size[0])
    tally.size[0] = 0
    return size


@inline
def clear(tally: NodeSums) -> None:
    for number in range(drain(tally)):
        take(tally, number)


@inline
def record(evidence: Evidence, node: int, term: int, values: Values) -> None:
    row = unsigned(evidence.size[0])
    if row < len(evidence.nodes):
        evidence.nodes[row], evidence.terms[row] = node, term
        evidence.values[row, 0], evidence.values[row, 1], evidence.values[row, 2] = values
        evidence.size[0] = row + 1


@inline
def reach(reached: Reached, node: int, state: int) -> None:
    size = reached.size[0]
    reached.nodes[unsigned(size)] = node  # Without a branch, as in `touch`.
    reached.size[0] = size + (reached.states[unsigned(node)] == UNREACHED)
    reached.states[unsigned(node)] = max(state, reached.states[unsigned(node)])


@inline
def is_left_out(question: Question, reached: Reached, node: int) -> bool:
    """Whether a node is a known answer that must be scored without its own fact, which the walk can see."""
    return question.hidden == EACH and reached.states[unsigned(node)] == KNOWN


@inline
def is_asked_arc(index: WalkIndex, question: Question, arc: int) -> bool:
    """Whether an arc is the question's, or a twin of it."""
    return bool(index.leading[arc] == index.leading[question.arc])


@inline
def forget(reached: Reached) -> None:
    for number in range(reached.size[0]):
        reached.states[unsigned(reached.nodes[number])] = UNREACHED
    reached.size[0] = 0


@inline
def credit(
    plan: WalkPlan, scratch: WalkScratch, node: int, term: int, values: Values, recording: bool
) -> None:
    """Add a term's values to a node's sums, and to the evidence if that is being recorded."""
    reach(scratch.reached, node, REACHED)
    lanes = value_lanes(values[0], values[1], values[2]) * load_lanes(plan.factors.terms[unsigned(term)])
    add_lanes(scratch.reached.sums[unsigned(node)], lanes)
    if recording:
        record(scratch.evidence, node, term, values)
