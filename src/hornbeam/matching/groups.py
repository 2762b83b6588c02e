"""Listing the violations of keys and functional dependencies without enumerating every pair.

Such a rule joins two sides through something shared: two nodes with one code, or two cities for one
postcode. Each side is matched by itself, and the rows are paired within groups. A small group gives all
its pairs, and a large one enough to cover and connect all its members.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.graph.ordering import INSTANT, PLACE, SCALE
from hornbeam.matching.matches import all_matches, has_match
from hornbeam.matching.operations import HashJoin, IndexJoin
from hornbeam.matching.pairing import connecting_pairs
from hornbeam.matching.pattern import DIFFERENT, UNEQUAL, Link, Pattern, Test, variables_in
from hornbeam.matching.search import find_targets
from hornbeam.runtime.arrays import Ints, rows_of, run_starts
from hornbeam.runtime.sorted_keys import pair_keys
from hornbeam.storage.fact_base import FactBase

_Marks = Callable[[Ints, Ints], tuple[Ints, Ints] | None]
"""Maps the compared ids of both sides to marks. Two rows form a match if their marks differ."""


class Sides(NamedTuple):
    """A pattern's variables, by which of two compared variables they are nearer to. Ties are `shared`."""

    left: list[int]
    right: list[int]
    shared: list[int]
    compares_values: bool = True
    """False if the two sides only have to be different nodes, as a key's do."""


class Paired(NamedTuple):
    rows: Ints
    """(0, *terms), as `all_matches` gives them."""
    sides: Sides


def differing_pairs(base: FactBase, pattern: Pattern, terms: Sequence[int]) -> Paired | None:
    """The matches of a pattern with a `!=` between two sides. `None` if it has no such form."""
    if pattern.operations:
        return _differing_by_formula(base, pattern, terms)
    for operator, left, right in sorted(pattern.tests, key=lambda test: test.operator != UNEQUAL):
        if operator not in (UNEQUAL, DIFFERENT):
            continue
        crossing = (Test(operator, left, right), Test(operator, right, left))
        rest = pattern._replace(tests=tuple(test for test in pattern.tests if test not in crossing))
        if (sides := _sides(rest, left, right)) is None:
            continue
        if operator == UNEQUAL:
            return _paired(base, rest, sides, terms, lambda *values: _places(base, *values))
        sides = sides._replace(compares_values=False)
        if not has_match(base, pattern):  # Far quicker than grouping, and the usual case.
            return Paired(np.empty((0, 1 + len(terms)), np.int32), sides)
        return _paired(base, rest, sides, terms, lambda *nodes: nodes)
    return None


def _differing_by_formula(base: FactBase, pattern: Pattern, terms: Sequence[int]) -> Paired | None:
    """For a key such as `lower(?x.mail) = lower(?y.mail)`, which ends in a join and the `!=` of its sides."""
    match pattern.operations:
        case (*earlier, HashJoin() as join, IndexJoin(body=Pattern((), (Test(operator, one, other),)))):
            left, right = (other, one) if one in join.binds else (one, other)
            if operator == DIFFERENT and left < 0 and left not in join.binds and right in join.binds:
                sparse = replace(join, reads=(*join.reads, left), apart=(left, right))
                batches = all_matches(base, pattern._replace(operations=(*earlier, sparse)), terms)
                rows = np.concatenate([np.empty((0, 1 + len(terms)), np.int32), *batches])
                return Paired(rows, Sides([left], [right], [], compares_values=False))
    return None


def disagreeing_pairs(
    base: FactBase, body: Pattern, ends: Sequence[Link], terms: Sequence[int]
) -> Paired | None:
    """The matches of a body under which two attributes share no value. `None` if it has no two sides."""
    if (sides := _sides(body, ends[0].source, ends[1].source)) is None:
        return None
    left, right = sides.left[0], sides.right[0]
    are_apart = Test(DIFFERENT, left, right) in body.tests or Test(DIFFERENT, right, left) in body.tests

    def values(*nodes: Ints) -> tuple[Ints, Ints] | None:
        marks = []
        for side, (end, ids) in enumerate(zip(ends, nodes, strict=True)):
            # An absent attribute agrees with nothing, not even with itself unless the nodes must differ.
            marks.append(-1 - ids if are_apart else np.full(len(ids), -1 - side, np.int32))
            rows, found = find_targets(base, end.arc, ids).T
            if not run_starts(rows).all():
                return None
            marks[-1][rows] = found
        return marks[0], marks[1]

    return _paired(base, body, sides, terms, values)


def _places(base: FactBase, left: Ints, right: Ints) -> tuple[Ints, Ints] | None:
    """Marks for values, if every two of them can be compared."""
    ordering, values = base.facts.ordering, np.concatenate([left, right])
    if values.max(initial=0) >= len(ordering) or len(np.unique(ordering[values, SCALE])) > 1:
        return None
    column = next((column for column in (PLACE, INSTANT) if (ordering[values, column] >= 0).all()), None)
    return None if column is None else (ordering[left, column], ordering[right, column])


def _distances(pattern: Pattern, start: int) -> dict[int, int]:
    distances, reached = {start: 0}, [start]
    for variable in reached:
        for link in pattern.links:
            for other in variables_in(link.ends) if variable in link.ends else ():
                if other not in distances:
                    distances[other] = distances[variable] + 1
                    reached.append(other)
    return distances


def _sides(pattern: Pattern, left: int, right: int) -> Sides | None:
    """Each side starts with its compared variable. Only `!=` between nodes may join the two directly."""
    if left == right or pattern.operations or not {left, right} <= set(pattern.variables):
        return None
    from_left, from_right, far = _distances(pattern, left), _distances(pattern, right), len(pattern.links) + 1
    variables = variables_in([left, right, *pattern.variables])
    lean = {v: np.sign(from_left.get(v, far) - from_right.get(v, far)) for v in variables}
    left_side, right_side, shared = ([v for v in variables if lean[v] == way] for way in (-1, 1, 0))
    sides = Sides(left_side, right_side, shared)
    tests = tuple(test for test in pattern.tests if test.operator != DIFFERENT)
    return None if any(_crosses(sides, part.ends) for part in pattern.links + tests) else sides


def _crosses(sides: Sides, ends: Sequence[int]) -> bool:
    return not (set(ends).isdisjoint(sides.left) or set(ends).isdisjoint(sides.right))


def _side_rows(base: FactBase, pattern: Pattern, other: list[int], wanted: list[int]) -> pl.DataFrame:
    """The distinct matches of one side, with a column for each of its `wanted` variables."""
    links = tuple(link for link in pattern.links if set(link.ends).isdisjoint(other))
    tests = tuple(test for test in pattern.tests if set(test.ends).isdisjoint(other))
    variables = [variable for variable in wanted if variable not in other]
    schema = dict.fromkeys(map(str, variables), pl.Int32)
    batches = all_matches(base, Pattern(links, tests), variables)
    frames = (pl.DataFrame(rows[:, 1:].copy(), schema, orient="row") for rows in batches)
    return pl.concat(frames).unique().sort(list(schema))


def _paired(
    base: FactBase, pattern: Pattern, sides: Sides, terms: Sequence[int], marks_of: _Marks
) -> Paired | None:
    crossing = [test for test in pattern.tests if _crosses(sides, test.ends)]
    tested = (term for test in crossing for term in test.ends)
    wanted = variables_in([*sides.shared, sides.left[0], sides.right[0], *terms, *tested])
    left = _side_rows(base, pattern, sides.right, wanted)
    right = _side_rows(base, pattern, sides.left, wanted)
    if left.is_empty() or right.is_empty():
        return Paired(np.empty((0, 1 + len(terms)), np.int32), sides)
    marks = marks_of(left[str(sides.left[0])].to_numpy(), right[str(sides.right[0])].to_numpy())
    if marks is None or not all(_is_implied(test, left, right, marks) for test in crossing):
        return None
    shared = list(map(str, sides.shared))
    groups = np.zeros(len(left) + len(right), np.int64)
    if shared:
        both = pl.concat([left[shared], right[shared]])
        groups = both.select(pl.struct(shared).rank("dense")).to_series().to_numpy()
    keys = pair_keys(groups, np.unique(np.concatenate(marks), return_inverse=True)[1])
    lefts, rights = connecting_pairs(keys[: len(left)], keys[len(left) :])

    def column(term: int) -> Ints | int:
        frame, rows = (right, rights) if term in sides.right else (left, lefts)
        return term if term >= 0 else frame[str(term)].to_numpy()[rows]

    return Paired(rows_of(np.zeros(len(lefts), np.int32), *map(column, terms)), sides)


def _is_implied(different: Test, left: pl.DataFrame, right: pl.DataFrame, marks: tuple[Ints, Ints]) -> bool:
    """Whether rows with different marks always have different nodes for a `!=`: each node has one mark."""
    names = [str(term) for term in different.ends]
    nodes = [frame[name].alias("") for frame in (left, right) for name in names if name in frame.columns]
    marked = pl.DataFrame({"node": pl.concat(nodes[:2]), "mark": np.concatenate(marks)})
    return marked.n_unique() == marked["node"].n_unique()
