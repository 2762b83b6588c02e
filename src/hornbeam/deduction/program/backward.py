"""Plans that run clauses backwards, from a head to the matches that derive it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from hornbeam.deduction.program.clauses import Output
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.graph.rows import ARC, RANK, SOURCE
from hornbeam.matching.matches import matches_from
from hornbeam.matching.pattern import POSITIVE, Pattern, fresh_variable
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc
from hornbeam.runtime.arrays import Ints, rows_of
from hornbeam.storage.fact_base import FactBase

_LIMIT, SEED_NUMBER, _EITHER = fresh_variable(), fresh_variable(), fresh_variable()


Way = tuple[int, Output, list[int]]


def plan_backward(logic: LogicProgram, ways: Iterable[Way]) -> Program:
    """A plan for each (clause's position, goal, output row). A seed is (*goal, rank limit, `SEED_NUMBER`).

    Clauses with operations are left to `computed_ways`.
    """
    base, groups = logic.base, defaultdict[int, list[Plan]](list)
    for number, (arc, source, target), row in ways:
        if logic.deriving[number].body.operations:
            continue
        seed, body = [source, target, _LIMIT, SEED_NUMBER], logic.deriving[number].body.below(_LIMIT)
        groups[arc].append(plan(body, seed, [row], base.fanout, one_way=base.costly_to_mirror))
    return prepare_by_arc(base, groups)


def variable_row(body: Pattern, given: Iterable[int] = ()) -> list[int]:
    """An output row with variable `k` in column `k`."""
    variables = {*body.variables, *body.computed, *given}
    return [~number if ~number in variables else 0 for number in range(-min(variables, default=0))]


def depths_of(base: FactBase, body: Pattern, bindings: Ints) -> Ints:
    """The highest rank among the facts of each match. `bindings` holds their `variable_row`s."""
    depths = np.zeros(len(bindings), np.int32)
    for link in body.all_links:
        if link.sense == POSITIVE and link.arc >= 0 and len(bindings):
            ends = (bindings[:, ~end] if end < 0 else end for end in link.ends)
            np.maximum(depths, base.ranks(rows_of(np.full(len(bindings), link.arc), *ends)), out=depths)
    return depths


def computed_ways(logic: LogicProgram, ways: Iterable[Way], seeds: Ints) -> Iterator[Ints]:
    """What `plan_backward` leaves out. Each row starts with `SEED_NUMBER`, and ends in a `variable_row`."""
    for number, (arc, source, target), row in ways:
        body = logic.deriving[number].body
        if body.operations and len(own := seeds[seeds[:, ARC] == arc]):
            for found in matches_from(logic.base, body, [source, target], own[:, SOURCE:RANK], row[1:]):
                limits, found[:, 0] = own[found[:, 0], RANK:].T
                bindings = found[:, len(row) - len(variable_row(body)) :]
                yield found[depths_of(logic.base, body, bindings) < limits]


def head_goals(logic: LogicProgram) -> Iterator[tuple[int, Output, Output]]:
    """(clause's position, head, goal). A goal is a fact, or (inverse arc, node, needs `=`) for a cell."""
    for number, head, effect in logic.heads():
        if effect is None:
            yield number, head, head
        else:
            for arc, node in effect.cells(*head[1:]):
                yield number, head, (arc | 1, node, _EITHER if effect.enforces else 0)
