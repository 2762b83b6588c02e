"""The programs that run clauses backwards, from a head to the matches that give it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from hornbeam.deduction.program.clauses import Clause, Effect, LogicProgram, Output
from hornbeam.matching.pattern import fresh_variable
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc

LIMIT, SEED_NUMBER, _EITHER = fresh_variable(), fresh_variable(), fresh_variable()
"""A seed's rank limit for the premises, and a number by which its caller knows it."""

Way = tuple[int, int, int, list[int]]
"""The terms (arc, source, target) that a seed binds, and the row to write for each match of the body."""


def plan_backward(
    logic: LogicProgram, ways: Callable[[int, Clause, Output, Effect | None], Iterable[Way]]
) -> Program:
    """For seeds (arc, source, target, limit, number). `ways` is asked about each of `logic.heads()`."""
    base, groups = logic.base, defaultdict[int, list[Plan]](list)
    for number, clause, output, effect in logic.heads():
        for arc, source, target, row in ways(number, clause, output, effect):
            seed, body = [source, target, LIMIT, SEED_NUMBER], clause.body.below(LIMIT)
            groups[arc].append(plan(body, seed, [row], base.fanout, one_way=base.costly_to_mirror))
    return prepare_by_arc(base, groups)


def goals_of(output: Output, effect: Effect | None) -> list[Output]:
    """What asks for a head: its fact, or for a cell (inverse arc, node, whether `=` must be enforced)."""
    if effect is None:
        return [output]
    return [(arc | 1, node, _EITHER if effect.enforces else 0) for arc, node in effect.cells(*output[1:])]
