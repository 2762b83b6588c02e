"""The moves that every walking kernel shares. `steps` is the one place where the scored fact is hidden."""

import numpy as np

from hornbeam.graph.lookup import neighbours, position_of
from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.layout import Evidence, NodeSums, Question
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.kernels import inline


@inline
def unsigned(position: float) -> int:
    """As an index, this spares the test for a negative one, which is much of a tight loop."""
    return np.uint32(position)  # type: ignore[return-value]


@inline
def question_at(arc: int, batch: Ints, number: int) -> Question:
    return Question(arc, np.int64(batch[number, 0]), np.int64(batch[number, 1]))  # type: ignore[arg-type]


@inline
def hidden_target(index: WalkIndex, question: Question, arc: int, node: int) -> int:
    """The target that a node must not reach by an arc, or a negative number. Twins are hidden too."""
    if node == question.source and index.leading[arc] == index.leading[question.arc]:
        return question.hidden
    is_back = node == question.hidden and index.leading[arc] == index.leading[question.arc ^ 1]
    return question.source if is_back else -1


@inline
def steps(index: WalkIndex, question: Question, arc: int, node: int) -> tuple[int, int, int]:
    """A node's visible edges of an arc: the first position, their number, and the position to skip."""
    low, high = neighbours(index.adjacency, arc, node)
    target = hidden_target(index, question, arc, node)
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
    if span[1] > limit:
        number = number * span[1] // limit
    return int(index.adjacency.targets[unsigned(edge_at(span, number))])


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
def record(evidence: Evidence, node: int, term: int, values: tuple[float, float, float]) -> None:
    row = unsigned(evidence.size[0])
    if row < len(evidence.nodes):
        evidence.nodes[row], evidence.terms[row] = node, term
        evidence.values[row, 0], evidence.values[row, 1], evidence.values[row, 2] = values
        evidence.size[0] = row + 1
