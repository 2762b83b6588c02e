"""Join plans as integer arrays, which the one matching kernel interprets.

A plan starts from a *seed*, a row (group, term, term, ...) of partial bindings, and every plan of that
group runs on it. Each step then binds one register to the ids that satisfy all of the step's links, or
checks an id that is already known. An operand is an id, or `~register`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.runtime.arrays import Ints, offsets_of

# Registers: the two rank limits, then the seed, then what the steps bind.
EARLIER_REGISTER, SO_FAR_REGISTER, SEED_REGISTER = range(3)

# Columns of `Program.plans`, `.steps` and `.links`.
FIRST_STEP, END_STEP, RESUME, FIRST_OUTPUT, END_OUTPUT = range(5)
OPERAND, BINDS, BACK, FIRST_LINK, END_LINK, FIRST_TEST, END_TEST = range(7)
LINK_LABEL, LINK_INVERSE, LINK_SOURCE, LINK_LIMIT, LINK_SENSE = range(5)

NOWHERE = -1
"""The step to go back to when a plan is exhausted."""


class Step(NamedTuple):
    operand: int
    binds: bool
    links: Sequence[tuple[int, int, int, int, int]]
    tests: Sequence[tuple[int, int, int]]
    once: bool
    """Nothing later depends on which id this step finds, so its first is enough."""


class Plan(NamedTuple):
    steps: Sequence[Step]
    needed: int
    """How many steps decide the outputs. The rest only look for one witness."""
    outputs: Sequence[Sequence[int]]
    registers: int
    cost: float
    """The expected number of partial matches for one seed."""


class Program(NamedTuple):
    groups: Ints
    """The plans of group `g` are those from `groups[g]` to `groups[g + 1]`."""
    plans: Ints
    steps: Ints
    links: Ints
    tests: Ints
    outputs: Ints
    registers: int
    depth: int
    """The most steps in one plan."""


def assemble(groups: Sequence[Sequence[Plan]]) -> Program:
    """Lay plans out as arrays. Shorter output rows are padded with zeros."""
    plans: list[Sequence[int]] = []
    steps: list[Sequence[int]] = []
    links: list[Sequence[int]] = []
    tests: list[Sequence[int]] = []
    outputs: list[Sequence[int]] = []
    registers = SEED_REGISTER + 1
    for plan in (plan for group in groups for plan in group):
        first, back, resume = len(steps), NOWHERE, NOWHERE
        for position, step in enumerate(plan.steps):
            ranges = len(links), len(links) + len(step.links), len(tests), len(tests) + len(step.tests)
            steps.append((step.operand, step.binds, back, *ranges))
            links += step.links
            tests += step.tests
            back = back if step.once else len(steps) - 1
            resume = back if position < plan.needed else resume
        plans.append((first, len(steps), resume, len(outputs), len(outputs) + len(plan.outputs)))
        outputs += plan.outputs
        registers = max(registers, plan.registers)
    width = max(map(len, outputs), default=1)
    return Program(
        offsets_of(np.array([len(group) for group in groups], np.int64)).astype(np.int32),
        _table(plans, 5),
        _table(steps, 7),
        _table(links, 5),
        _table(tests, 3),
        _table([(*output, *[0] * (width - len(output))) for output in outputs], width),
        registers,
        max((plan[END_STEP] - plan[FIRST_STEP] for plan in plans), default=0),
    )


def _table(rows: Sequence[Sequence[int]], width: int) -> Ints:
    return np.array(rows, np.int32).reshape(len(rows), width)
