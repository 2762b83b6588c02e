"""The support of every body of one shape for one head, in one pass over the head's facts.

For each fact, the kernel binds the shape's other variables in all possible ways, without regard to
relations. Each atom then has a list of *items*, the arcs or features that it could stand for, and each
choice of one item for every atom is a body that proves the fact.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hornbeam.graph.lookup import lower_bound, position_of
from hornbeam.mining.neighbourhoods import Neighbourhoods
from hornbeam.mining.shapes import CONSTANT, RuleShape
from hornbeam.mining.tally import MOST_ITEMS, SupportTable, count_fact, drain_frequent
from hornbeam.runtime.arrays import Ints, Ints2D, Longs, Longs2D
from hornbeam.runtime.intrinsics import stopped
from hornbeam.runtime.kernels import inline, kernel, subroutine

TABLE_FULL = -1
_MOST_VARIABLES = MOST_ITEMS + 1
_SEARCH_COST = 6

# Columns of `Route.atoms`, `Walk.variables` and `Walk.items`.
_NEAR, _FAR, _INVERT, _FOLLOWS_TWIN = range(4)
_NODE, _MARKED, _SEARCHES, _LISTED, _FEATURES, _DRIVER, _POSITION = range(7)
_LOW, _HIGH, _CHOSEN = range(3)


class Route(NamedTuple):
    """A shape with its variables numbered in an order in which each is adjacent to an earlier one."""

    atoms: Annotated[Longs, 3]
    """Two routes: one sets out from the fact's subject, and the other from its object."""
    variables: int


class Head(NamedTuple):
    subjects: Ints
    objects: Ints
    least_support: int
    stop: Longs


class Walk(NamedTuple):
    """One thread's working memory."""

    variables: Longs2D
    items: Longs2D
    marks: Ints2D
    """For each variable, where each neighbour of its `_MARKED` node begins in that node's neighbourhood."""
    features: Ints2D
    """For each variable, the features of its `_LISTED` node that are frequent enough."""
    weights: Ints2D
    """For the subject and the object, how many of the head's facts have each feature there."""


def route_of(shape: RuleShape) -> Route:
    atoms = np.zeros((2, len(shape.atoms), 4), np.int64)
    for origin in range(2):
        order = [0, 1]
        while len(order) < shape.variables:
            anchors = [origin, *order[2:], 1 - origin]
            adjacent = (v for a in anchors for atom in shape.atoms if a in atom for v in atom)
            order.append(next(v for v in adjacent if v not in (*order, CONSTANT)))
        for position, atom in enumerate(shape.atoms):
            start, end = (CONSTANT if variable == CONSTANT else order.index(variable) for variable in atom)
            has_twin = position > 0 and atom == shape.atoms[position - 1]
            atoms[origin, position] = min(start, end), max(start, end), start > end, has_twin
    return Route(atoms, shape.variables)


def new_walk(around: Neighbourhoods) -> Walk:
    widest = int(np.diff(around.starts).max(initial=0)) if len(around.features) else 0
    return Walk(
        np.full((_MOST_VARIABLES + 2, 7), -1, np.int64),
        np.zeros((MOST_ITEMS + 4, 3), np.int64),
        np.zeros((_MOST_VARIABLES, len(around.starts)), np.int32),
        np.empty((_MOST_VARIABLES, widest), np.int32),
        np.zeros((2, len(around.features)), np.int32),
    )


@inline
def _degree(around: Neighbourhoods, node: int) -> int:
    return int(around.starts[node + 1] - around.starts[node])


@inline
def _expect_searches(around: Neighbourhoods, walk: Walk, variable: int, searches: int) -> None:
    """Mark a node's neighbours once searching among them has cost as much as marking would."""
    state = walk.variables[variable]
    node = state[_NODE]
    if state[_MARKED] != node:
        state[_SEARCHES] += _SEARCH_COST * searches
        if state[_SEARCHES] >= _degree(around, node):
            state[_MARKED], marks = node, walk.marks[variable]
            for position in range(around.starts[node + 1] - 1, around.starts[node] - 1, -1):
                marks[around.nodes[position]] = position


@inline
def _set_node(walk: Walk, variable: int, node: int) -> None:
    if walk.variables[variable, _NODE] != node:
        walk.variables[variable, _NODE], walk.variables[variable, _SEARCHES] = node, 0


@inline
def _set_arcs(around: Neighbourhoods, walk: Walk, atom: int, position: int, end: int) -> int:
    """Give an atom the arcs of the neighbour at `position`, and return where the next neighbour begins."""
    following = position + 1
    while following < end and around.nodes[following] == around.nodes[position]:
        following += 1
    walk.items[atom, _LOW], walk.items[atom, _HIGH] = position, following
    return following


@inline
def _link(around: Neighbourhoods, walk: Walk, atom: int, near: int, neighbour: int) -> bool:
    """Give an atom the arcs between a variable's node and another, if there are any."""
    node = walk.variables[near, _NODE]
    low, high = around.starts[node], around.starts[node + 1]
    if walk.variables[near, _MARKED] == node:
        position = walk.marks[near, neighbour]  # A stale mark points into another neighbourhood.
        position = position if low <= position < high and around.nodes[position] == neighbour else -1
    else:
        position = position_of(around.nodes, low, high, neighbour)
    if position >= 0:
        _set_arcs(around, walk, atom, position, high)
    return bool(position >= 0)


@subroutine
def _list_features(around: Neighbourhoods, walk: Walk, variable: int, least_support: int) -> int:
    state = walk.variables[variable]
    if state[_LISTED] != state[_NODE]:
        state[_LISTED], state[_FEATURES] = state[_NODE], 0
        for position in range(around.starts[state[_NODE]], around.starts[state[_NODE] + 1]):
            feature = around.features[position]
            if variable >= 2 or walk.weights[variable, feature] >= least_support:
                walk.features[variable, state[_FEATURES]] = feature
                state[_FEATURES] += 1
    return int(state[_FEATURES])


@inline
def _has_features(
    around: Neighbourhoods, walk: Walk, atoms: Longs, variable: int, least_support: int
) -> bool:
    for atom in range(len(atoms)):
        if atoms[atom, _FAR] == CONSTANT and atoms[atom, _NEAR] == variable:
            walk.items[atom, _LOW] = 0
            walk.items[atom, _HIGH] = _list_features(around, walk, variable, least_support)
            if not walk.items[atom, _HIGH]:
                return False
    return True


@inline
def _open(around: Neighbourhoods, walk: Walk, atoms: Longs, variable: int) -> None:
    """Prepare to bind a variable by walking the smallest neighbourhood that it must lie in."""
    driver, fewest = 0, 1 << 62
    for atom in range(len(atoms)):
        if atoms[atom, _FAR] == variable:
            degree = _degree(around, walk.variables[atoms[atom, _NEAR], _NODE])
            if degree < fewest:
                driver, fewest = atom, degree
    for atom in range(len(atoms)):
        if atoms[atom, _FAR] == variable and atoms[atom, _NEAR] != atoms[driver, _NEAR]:
            _expect_searches(around, walk, atoms[atom, _NEAR], fewest)
    walk.variables[variable, _DRIVER] = driver
    walk.variables[variable, _POSITION] = around.starts[walk.variables[atoms[driver, _NEAR], _NODE]]


@inline
def _skip_unlinked(
    around: Neighbourhoods, walk: Walk, atoms: Longs, variable: int, position: int, end: int
) -> int:
    """Skip the positions whose node is not adjacent to a marked node. This is the hottest loop."""
    near = atoms[walk.variables[variable, _DRIVER], _NEAR]
    for atom in range(len(atoms)):
        other = atoms[atom, _NEAR]
        node = walk.variables[other, _NODE]
        if atoms[atom, _FAR] == variable and other != near and walk.variables[other, _MARKED] == node:
            marks, low, degree = walk.marks[other], around.starts[node], np.uint64(_degree(around, node))
            while position < end and np.uint64(marks[around.nodes[position]] - low) >= degree:
                position += 1
            break
    return position


@inline
def _bind_next(around: Neighbourhoods, walk: Walk, atoms: Longs, variable: int) -> bool:
    driver, position = walk.variables[variable, _DRIVER], walk.variables[variable, _POSITION]
    near = atoms[driver, _NEAR]
    end = around.starts[walk.variables[near, _NODE] + 1]
    while True:
        begin = _skip_unlinked(around, walk, atoms, variable, position, end)
        if begin >= end:
            return False
        position = _set_arcs(around, walk, driver, begin, end)
        linked = True
        for atom in range(len(atoms)):
            if linked and atom != driver and atoms[atom, _FAR] == variable:
                if atoms[atom, _NEAR] == near:
                    walk.items[atom, _LOW], walk.items[atom, _HIGH] = begin, position
                else:
                    linked = _link(around, walk, atom, atoms[atom, _NEAR], around.nodes[begin])
        if linked:
            walk.variables[variable, _POSITION] = position
            _set_node(walk, variable, around.nodes[begin])
            return True


@inline
def _item(around: Neighbourhoods, walk: Walk, atom: Longs, position: int) -> int:
    if atom[_FAR] == CONSTANT:
        return int(0 + walk.features[atom[_NEAR], position])
    return int(around.arcs[position] ^ atom[_INVERT])


@inline
def _packed(key: int, more_key: int, atom: int, item: int) -> tuple[int, int]:
    shifted = item << 32 * (atom & 1)
    return (key | shifted, more_key) if atom < 2 else (key, more_key | shifted)


@inline
def _count_bodies(around: Neighbourhoods, walk: Walk, atoms: Longs, table: SupportTable, fact: int) -> bool:
    """Count the fact for each choice of items. Twin atoms take rising items, so no body repeats."""
    items, last = walk.items, len(atoms) - 1
    for atom in range(last):
        items[atom, _CHOSEN] = items[atom, _LOW]
    while True:
        key, more_key, previous, is_ordered = 0, 0, 0, True
        for atom in range(last):
            item = _item(around, walk, atoms[atom], items[atom, _CHOSEN])
            is_ordered &= item > previous or not atoms[atom, _FOLLOWS_TWIN]
            (key, more_key), previous = _packed(key, more_key, atom, item), item
        floor = previous if atoms[last, _FOLLOWS_TWIN] else -1
        for position in range(items[last, _LOW], items[last, _HIGH] if is_ordered else 0):
            item = _item(around, walk, atoms[last], position)
            whole = _packed(key, more_key, last, item)
            if item > floor and not count_fact(table, whole[0], whole[1], fact):
                return False
        atom = last - 1
        while atom >= 0 and items[atom, _CHOSEN] + 1 == items[atom, _HIGH]:
            items[atom, _CHOSEN] = items[atom, _LOW]
            atom -= 1
        if atom < 0:
            return True
        items[atom, _CHOSEN] += 1


@inline
def _prove(
    around: Neighbourhoods, walk: Walk, route: Route, head: Head, table: SupportTable, fact: int
) -> bool:
    """Count one fact for every body that proves it. False if the table is full."""
    subject, target = head.subjects[fact], head.objects[fact]
    _set_node(walk, 0, subject)
    _set_node(walk, 1, target)
    atoms = route.atoms[1 if _degree(around, target) < _degree(around, subject) else 0]
    for atom in range(len(atoms)):
        if atoms[atom, _FAR] == 1 and not _link(around, walk, atom, 0, target):
            return True
    if not _has_features(around, walk, atoms, 0, head.least_support):
        return True
    variable = 1
    while True:
        if _has_features(around, walk, atoms, variable, head.least_support):
            if variable + 1 < route.variables:
                variable += 1
                _open(around, walk, atoms, variable)
            elif not _count_bodies(around, walk, atoms, table, fact):
                return False
        while variable > 1 and not _bind_next(around, walk, atoms, variable):
            variable -= 1
        if variable == 1 or stopped(head.stop):
            return True


@kernel
def count_support(around: Neighbourhoods, route: Route, head: Head, walk: Walk, table: SupportTable) -> int:
    """Fill `table.frequent`, and return its number of rows, or `TABLE_FULL`."""
    for variable in range(_MOST_VARIABLES):
        walk.variables[variable, _LISTED] = -1
    for fact in range(len(head.subjects)):
        if not _prove(around, walk, route, head, table, fact):
            return TABLE_FULL
        if stopped(head.stop):
            break
    return drain_frequent(table, head.least_support)


@kernel
def weigh_features(around: Neighbourhoods, ordered: Ints, weights: Ints, sign: int) -> None:
    """Add to each feature's weight `sign` times the number of nodes in `ordered` that have it."""
    begin = 0
    while begin < len(ordered):
        node = ordered[begin]
        end = lower_bound(ordered, begin, len(ordered), node + 1)
        for position in range(around.starts[node], around.starts[node + 1]):
            weights[around.features[position]] += sign * (end - begin)
        begin = end
