"""The one kernel that runs join plans. It can stop at any point, and go on later from its cursor."""

from hornbeam.matching.cursor import (
    CALL,
    END_FOUND,
    END_PLAN,
    END_SEED,
    FINISHED,
    NEXT,
    PLAN,
    SEED,
    STEP,
    Cursor,
    value_of,
)
from hornbeam.matching.program import (
    BACK,
    BINDS,
    END_OUTPUT,
    END_STEP,
    FIRST_ENTRY,
    FIRST_OUTPUT,
    FIRST_PLAN,
    FIRST_STEP,
    NOWHERE,
    OPERAND,
    RESUME,
    SEED_REGISTER,
    Program,
)
from hornbeam.matching.steps import open_step, refill
from hornbeam.runtime.arrays import Ints, Ints2D
from hornbeam.runtime.intrinsics import fetch_add
from hornbeam.runtime.kernels import inline, kernel, subroutine
from hornbeam.storage.facts import FactArrays, prefetch_source

_STEPS_PER_CALL = 1 << 22
_SEEDS_AHEAD = 3


@inline
def _prefetch_seed(facts: FactArrays, program: Program, seed: Ints) -> None:
    if seed[0] + 1 < len(program.groups):
        for entry in range(program.groups[seed[0], FIRST_ENTRY], program.groups[seed[0] + 1, FIRST_ENTRY]):
            prefetch_source(facts, program.entries[entry, 0], seed[program.entries[entry, 1]])


@inline
def _next_plan(facts: FactArrays, program: Program, seeds: Ints, cursor: Cursor) -> bool:
    """Move to the seed's next plan, or to the next seed that has one. False when the seeds are used up."""
    place = cursor.place
    place[PLAN] += 1
    while place[PLAN] >= place[END_PLAN]:
        place[SEED] += 1
        if place[SEED] >= place[END_SEED]:
            place[SEED] = fetch_add(cursor.claims, cursor.claims[1])
            place[END_SEED] = min(place[SEED] + cursor.claims[1], len(seeds))
            if place[SEED] >= len(seeds):
                place[FINISHED] = 1
                return False
        if len(program.entries) and place[SEED] + _SEEDS_AHEAD < place[END_SEED]:
            _prefetch_seed(facts, program, seeds[place[SEED] + _SEEDS_AHEAD])
        group = seeds[place[SEED], 0]
        if group + 1 < len(program.groups):
            place[PLAN] = program.groups[group, FIRST_PLAN]
            place[END_PLAN] = program.groups[group + 1, FIRST_PLAN]
            if group == program.split_group:
                split = min(max(seeds[place[SEED], 2], 0), len(program.splits) - 2)
                place[PLAN], place[END_PLAN] = program.splits[split], program.splits[split + 1]
            for column in range(min(seeds.shape[1], len(cursor.registers) - SEED_REGISTER)):
                cursor.registers[SEED_REGISTER + column] = seeds[place[SEED], column]
    return True


@subroutine
def find_matches(facts: FactArrays, program: Program, seeds: Ints, cursor: Cursor, out: Ints) -> int:
    """Write output rows until the seeds, `out` or the call's work budget runs out; return how many.

    It stops between plans if it can, since the cursor then points into no hash table.
    """
    place, registers = cursor.place, cursor.registers
    step, filled = place[STEP], 0
    place[CALL] += 1  # Invalidates cached lookups, since facts may have changed between calls.
    for work in range(2 * _STEPS_PER_CALL):
        if step == NOWHERE:
            should_pause = 2 * filled > len(out) or work > _STEPS_PER_CALL
            if should_pause or not _next_plan(facts, program, seeds, cursor):
                break
            plan = program.plans[place[PLAN]]
            following = 0 + plan[FIRST_STEP]
        else:
            plan, current = program.plans[place[PLAN]], program.steps[step]
            walk = cursor.walks[step - plan[FIRST_STEP]]
            if walk[NEXT] == walk[END_FOUND] and not refill(facts, program, cursor, current, walk):
                step = current[BACK]
                continue
            if current[BINDS]:
                registers[~current[OPERAND]] = walk[walk[NEXT]]
            walk[NEXT] += 1
            following = step + 1
        if following < plan[END_STEP]:
            current, walk = program.steps[following], cursor.walks[following - plan[FIRST_STEP]]
            step = following if open_step(facts, program, cursor, current, walk) else current[BACK]
            continue
        for output in range(plan[FIRST_OUTPUT], plan[END_OUTPUT]):
            for column in range(program.outputs.shape[1]):
                out[filled, column] = value_of(registers, program.outputs[output, column])
            filled += 1
        step = plan[RESUME]
        if filled + plan[END_OUTPUT] - plan[FIRST_OUTPUT] > len(out):
            break
    place[STEP] = step
    return filled


@kernel
def match(facts: FactArrays, program: Program, seeds: Ints2D, cursor: Cursor, out: Ints2D) -> int:
    return find_matches(facts, program, seeds, cursor, out)
