"""Plans that run clauses backwards, from a head to the matches that derive it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hornbeam.deduction.program.clauses import LogicProgram, Output
from hornbeam.matching.pattern import fresh_variable
from hornbeam.matching.planner import plan
from hornbeam.matching.program import Plan, Program
from hornbeam.matching.search import prepare_by_arc

_LIMIT, SEED_NUMBER, _EITHER = fresh_variable(), fresh_variable(), fresh_variable()


def plan_backward(logic: LogicProgram, ways: Iterable[tuple[int, Output, list[int]]]) -> Program:
    """A plan for each (clause's position, goal, output row). A seed is (*goal, rank limit, `SEED_NUMBER`)."""
    base, groups = logic.base, defaultdict[int, list[Plan]](list)
    for number, (arc, source, target), row in ways:
        seed, body = [source, target, _LIMIT, SEED_NUMBER], logic.deriving[number].body.below(_LIMIT)
        groups[arc].append(plan(body, seed, [row], base.fanout, one_way=base.costly_to_mirror))
    return prepare_by_arc(base, groups)


def head_goals(logic: LogicProgram) -> Iterator[tuple[int, Output, Output]]:
    """(clause's position, head, goal). A goal is a fact, or (inverse arc, node, needs `=`) for a cell."""
    for number, head, effect in logic.heads():
        if effect is None:
            yield number, head, head
        else:
            for arc, node in effect.cells(*head[1:]):
                yield number, head, (arc | 1, node, _EITHER if effect.enforces else 0)
