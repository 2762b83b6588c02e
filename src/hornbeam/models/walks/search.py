"""Finding the relation paths that join the two ends of facts, by growing a tree from each end."""

from math import sqrt
from typing import NamedTuple

from hornbeam.graph.walk_index import WalkIndex
from hornbeam.models.walks.chains import least_chance, mark_of
from hornbeam.models.walks.layout import MAX_BRANCHING, Question
from hornbeam.models.walks.steps import hidden_target, question_at, steps, steps_along, way_along
from hornbeam.runtime.arrays import Floats, Floats2D, Ints, Ints2D, Longs
from hornbeam.runtime.hashing import mix
from hornbeam.runtime.kernels import inline, kernel, subroutine

# Columns of `SearchTrees.branches`. NEXT_AT_NODE links the answer's branches that end at one node.
BRANCH_NODE, BRANCH_PARENT, BRANCH_ARC, LENGTH, NEXT_AT_NODE = range(5)
# Columns of `Catalogue.statistics`.
SUPPORT, MERIT, LAST_FACT, LAST_CHANCE = range(4)

BRANCHES = 8192
_MEETINGS = 8192


class SearchTrees(NamedTuple):
    """The paths from a fact's answer, and then those from its source."""

    branches: Ints2D
    chances: Floats
    """The chance that a random walk towards the answer takes the branch."""
    codes: Longs
    """A hash of the branch's arcs, and of which tree it is in."""
    marks: Longs
    """As those of a `Trail`."""
    first_at: Ints
    """For each node, a branch from the answer that ends there, or -1."""


class Catalogue(NamedTuple):
    """A hash table of relation paths, padded with -1. Once half full, it takes no new ones."""

    keys: Longs
    """A 63-bit hash tells paths apart. An empty slot has 0."""
    paths: Ints2D
    statistics: Floats2D
    size: Longs


@inline
def _passes(trees: SearchTrees, branch: int, node: int) -> bool:
    mark = mark_of(node)
    if trees.marks[branch] & mark != mark:
        return False
    while branch >= 0 and trees.branches[branch, BRANCH_NODE] != node:
        branch = trees.branches[branch, BRANCH_PARENT]
    return branch >= 0


@inline
def _run_length(arcs: Ints, first: int, end: int) -> int:
    at = first + 1
    while at < end and arcs[at] == arcs[first]:
        at += 1
    return at - first


@subroutine
def _grow(index: WalkIndex, question: Question, trees: SearchTrees, root: int, length: int) -> int:
    """Grow a tree breadth first from the branch `root`, and return where it ends. Hubs are not expanded."""
    branches, from_source = trees.branches, root > 0
    branches[root, BRANCH_NODE] = question.source if from_source else question.hidden
    branches[root, BRANCH_PARENT], branches[root, LENGTH], trees.chances[root] = -1, 0, 1
    trees.codes[root], trees.marks[root] = mix(root + 1), mark_of(branches[root, BRANCH_NODE])
    far_end = question.hidden if from_source else question.source
    branch, end = root, root + 1
    while branch < end and branches[branch, LENGTH] < length:
        node = branches[branch, BRANCH_NODE]
        low, high = index.starts[node], index.starts[node + 1]
        room = root + BRANCHES - end
        if node != far_end and (branch == root or high - low <= room // 4):
            arc, choices, hidden = -1, 1, -1
            for at in range(low, high, 1 + (high - low) // room):
                edge, step = index.edges[at], index.arcs[at]
                target = index.adjacency.targets[edge]
                if step != arc:
                    arc, choices, hidden = step, _run_length(index.arcs, at, high), -1
                    if branch == root:  # No other branch touches the hidden fact, or skips edges.
                        way = way_along(index, question, step)
                        choices = steps_along(index, question, way, node)[1]
                        hidden = hidden_target(question, way, node)
                if target == hidden or _passes(trees, branch, target):
                    continue
                chance = trees.chances[branch] / (choices if from_source else index.arrivals[edge])
                if chance >= least_chance(MAX_BRANCHING) and end < root + BRANCHES:
                    branches[end, BRANCH_NODE], branches[end, BRANCH_PARENT] = target, branch
                    branches[end, BRANCH_ARC] = step if from_source else index.leading[step ^ 1]
                    branches[end, LENGTH], trees.chances[end] = branches[branch, LENGTH] + 1, chance
                    trees.codes[end] = mix(trees.codes[branch] ^ branches[end, BRANCH_ARC])
                    trees.marks[end] = trees.marks[branch] | mark_of(target)
                    end += 1
        branch += 1
    return end


@inline
def _cross(trees: SearchTrees, near: int, far: int) -> bool:
    """Whether two branches that meet share another node."""
    far = trees.branches[far, BRANCH_PARENT]
    while far >= 0 and not _passes(trees, near, trees.branches[far, BRANCH_NODE]):
        far = trees.branches[far, BRANCH_PARENT]
    return bool(far >= 0)


@inline
def _spell(branches: Ints2D, near: int, far: int, path: Ints) -> None:
    """Write the arcs of two branches that meet."""
    for at in range(branches[near, LENGTH], len(path)):
        path[at] = -1
        if branches[far, BRANCH_PARENT] >= 0:
            path[at], far = branches[far, BRANCH_ARC], branches[far, BRANCH_PARENT]
    while branches[near, BRANCH_PARENT] >= 0:
        path[branches[near, LENGTH] - 1], near = branches[near, BRANCH_ARC], branches[near, BRANCH_PARENT]


@inline
def _slot(catalogue: Catalogue, trees: SearchTrees, near: int, far: int) -> int:
    """The row of the path through two branches, which is claimed if it is new; -1 if there is no room."""
    key, mask = (trees.codes[near] ^ trees.codes[far]) | 1, len(catalogue.keys) - 1
    slot = key >> 32 & mask
    while catalogue.keys[slot] != key:
        if catalogue.keys[slot]:
            slot = (slot + 1) & mask
        elif 2 * catalogue.size[0] > mask:
            return -1
        else:
            catalogue.keys[slot], catalogue.size[0] = key, catalogue.size[0] + 1
            _spell(trees.branches, near, far, catalogue.paths[slot])
    return slot  # type: ignore[no-any-return]


@inline
def _credit(statistics: Floats2D, slot: int, fact: int, chance: float) -> None:
    """A path's merit sums, over facts, the root of the chance that a walk along it finds the answer."""
    if statistics[slot, LAST_FACT] != fact:
        statistics[slot, LAST_FACT], statistics[slot, LAST_CHANCE] = fact, 0
        statistics[slot, SUPPORT] += 1
    before = statistics[slot, LAST_CHANCE]
    statistics[slot, LAST_CHANCE] = min(before + chance, 1.0)
    statistics[slot, MERIT] += sqrt(statistics[slot, LAST_CHANCE]) - sqrt(before)


@inline
def _meet(trees: SearchTrees, end: int, catalogue: Catalogue, fact: int, answers: int) -> None:
    """Credit each path once: where its first half, or the longer half, ends."""
    branches, meetings = trees.branches, 0
    for near in range(BRANCHES + 1, end):
        far = trees.first_at[branches[near, BRANCH_NODE]]
        while far >= 0 and branches[far, LENGTH] <= branches[near, LENGTH] and meetings < _MEETINGS:
            chance = trees.chances[near] * trees.chances[far]
            if branches[far, LENGTH] >= branches[near, LENGTH] - 1 and chance >= least_chance(MAX_BRANCHING):
                meetings += 1
                slot = -1 if _cross(trees, near, far) else _slot(catalogue, trees, near, far)
                if slot >= 0:
                    _credit(catalogue.statistics, slot, fact, chance * answers)
            far = branches[far, NEXT_AT_NODE]


@kernel
def search_paths(
    index: WalkIndex, arc: int, facts: Ints2D, first: int, trees: SearchTrees, catalogue: Catalogue
) -> None:
    """Add the paths between the ends of each fact to the catalogue. `first` numbers the facts, from 1."""
    branches, length = trees.branches, catalogue.paths.shape[1]
    for number in range(len(facts)):
        question = question_at(arc, facts, number)
        if question.source == question.hidden:
            continue
        far_branches = _grow(index, question, trees, 0, length // 2)
        for far in range(far_branches - 1, -1, -1):
            branches[far, NEXT_AT_NODE] = trees.first_at[branches[far, BRANCH_NODE]]
            trees.first_at[branches[far, BRANCH_NODE]] = far
        end = _grow(index, question, trees, BRANCHES, length - length // 2)
        _meet(trees, end, catalogue, first + number, steps(index, question, arc, question.source)[1] + 1)
        for far in range(far_branches):
            trees.first_at[branches[far, BRANCH_NODE]] = -1
