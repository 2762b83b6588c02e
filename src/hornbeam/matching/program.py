"""Join plans as integer arrays, which the one matching kernel interprets.

A plan starts from a *seed*, a row (group, term, term, ...) of partial bindings, and every plan of that
group runs on it. Each step then binds one register to the ids that satisfy all of the step's links, or
checks an id that is already known. An operand is an id, or `~register`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.matching.pattern import NEGATED, POSITIVE, SAME
from hornbeam.runtime.arrays import Bytes, Ints, Ints2D, offsets_of, rows_of

# Registers: the two rank limits, then the seed, then what the steps bind.
EARLIER_REGISTER, SO_FAR_REGISTER, SEED_REGISTER = range(3)

# Columns of `Program.groups`, `.plans`, `.steps` and `.links`.
FIRST_PLAN, FIRST_ENTRY = range(2)
FIRST_STEP, END_STEP, RESUME, FIRST_OUTPUT, END_OUTPUT = range(5)
OPERAND, BINDS, BACK, FIRST_LINK, END_LINK, FIRST_TEST, END_TEST = range(7)
LINK_ARC, LINK_INVERSE, LINK_SOURCE, LINK_LIMIT, LINK_SENSE = range(5)

NOWHERE = -1
"""The step to go back to when a plan is exhausted."""

_WORTH_FETCHING = 3
"""With fewer lookups for a seed, the processor overlaps those of successive seeds by itself."""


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
    seed_terms: int

    @property
    def target(self) -> int | None:
        """The id that a seed's second term must be, if only one will do."""
        tests = self.steps[0].tests if self.steps else ()
        return next((k for *test, k in tests if test == [SAME, ~(SEED_REGISTER + 2)] and k >= 0), None)

    def entries(self, *senses: int) -> list[tuple[int, int]]:
        """(arc, column of the seed) for each link of these senses that starts from the seed."""
        return [
            (arc ^ inverse, ~source - SEED_REGISTER)
            for step in self.steps
            for arc, inverse, source, _, sense in step.links
            if arc >= 0 and sense in senses and 0 < ~source - SEED_REGISTER <= self.seed_terms
        ]


class Program(NamedTuple):
    groups: Ints2D
    """For each group, and once more at the end, where its plans and its entries start."""
    plans: Ints2D
    steps: Ints2D
    links: Ints2D
    tests: Ints2D
    outputs: Ints2D
    entries: Ints2D
    """Rows (arc, column of the seed) that a group's plans look up, to be prefetched a few seeds ahead."""
    registers: int
    depth: int
    """The most steps in one plan."""
    effort: int
    """The most links in one group's plans, as a measure of a seed's work."""
    split_group: int
    """The group whose seeds get their plans by their second term, or -1."""
    splits: Ints
    """For each id of that term, where its plans start. The last range serves all higher ids."""
    holdings: Bytes
    """By node, how much of its facts a cluster's member holds. Only plans that test this need it."""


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
    entries = [_entries(group) for group in groups]
    return Program(
        rows_of(*(offsets_of(np.array(list(map(len, parts)), np.int64)) for parts in (groups, entries))),
        _table(plans, 5),
        _table(steps, 7),
        _table(links, 5),
        _table(tests, 3),
        _table([(*output, *[0] * (width - len(output))) for output in outputs], width),
        _table([entry for group in entries for entry in group], 2),
        registers,
        max((plan[END_STEP] - plan[FIRST_STEP] for plan in plans), default=0),
        max((sum(len(step.links) for plan in group for step in plan.steps) for group in groups), default=0),
        -1,
        np.zeros(0, np.int32),
        np.zeros(0, np.uint8),
    )


def split_by_target(program: Program, group: int, targets: Sequence[int | None]) -> Program:
    """Spare a group's seeds the plans that ask for another second term. `None` asks for none."""
    asked = np.array([-1 if target is None else target for target in targets], np.int64)
    ids, [general], [special] = asked.max() + 2, np.nonzero(asked < 0), np.nonzero(asked >= 0)
    owners = np.concatenate([np.arange(ids).repeat(len(general)), asked[special]])
    plans = np.concatenate([np.tile(general, ids), special])
    copies = program.plans[program.groups[group, FIRST_PLAN] + plans[np.lexsort((plans, owners))]]
    starts = (len(program.plans) + offsets_of(np.bincount(owners, minlength=ids))).astype(np.int32)
    return program._replace(plans=np.concatenate([program.plans, copies]), split_group=group, splits=starts)


def _entries(plans: Sequence[Plan]) -> list[tuple[int, int]]:
    entries = {entry for plan in plans for entry in plan.entries(POSITIVE, NEGATED)}
    return sorted(entries) if len(entries) >= _WORTH_FETCHING else []


def _table(rows: Sequence[Sequence[int]], width: int) -> Ints:
    return np.array(rows, np.int32).reshape(len(rows), width)
