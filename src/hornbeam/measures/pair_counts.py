"""Counting the distinct pairs of any body, with the matcher."""

from typing import NamedTuple

from hornbeam.graph.lookup import has_neighbours
from hornbeam.matching.cursor import FINISHED, Cursor, rewind
from hornbeam.matching.matcher import find_matches
from hornbeam.matching.program import Program
from hornbeam.runtime.arrays import Ints2D, Longs, Longs2D
from hornbeam.runtime.intrinsics import stopped
from hornbeam.runtime.kernels import kernel
from hornbeam.storage.facts import FactArrays

# Columns of a table of counts. A pair's first end is "old" if it is already a source of the head's arc,
# and its second end if it is already a target.
PAIRS, FIRSTS, OLD_FIRSTS, SECONDS, OLD_SECONDS = range(5)


class CountingJob(NamedTuple):
    seeds: Ints2D
    """A row (0, the head's forward arc, the other parameters...) for each rule."""
    backwards: int
    """1 if the first end of a pair is the head's object."""
    limits: Longs
    """Counting stops once a rule has more pairs than this."""
    counts: Longs2D
    stop: Longs


@kernel
def count_matches(
    facts: FactArrays, program: Program, cursor: Cursor, job: CountingJob, seen: Longs, out: Ints2D
) -> None:
    """Count the outputs (first, second) of a plan that groups them by the first.

    `seen` has a timestamp for each id, and then the clock, so it never needs clearing.
    """
    clock = seen[-1]
    for rule in range(len(job.seeds)):
        head, counts = job.seeds[rule, 1] ^ job.backwards, job.counts[rule]
        rule_began, first, pairs = clock, -1, 0
        rewind(cursor)
        while not cursor.place[FINISHED] and pairs <= job.limits[rule] and not stopped(job.stop):
            for row in range(find_matches(facts, program, job.seeds[rule : rule + 1], cursor, out)):
                if out[row, 0] != first:
                    first, clock = out[row, 0], clock + 1
                    counts[FIRSTS] += 1
                    counts[OLD_FIRSTS] += has_neighbours(facts.adjacency, head, first)
                second = out[row, 1]
                if seen[second] <= rule_began:
                    counts[SECONDS] += 1
                    counts[OLD_SECONDS] += has_neighbours(facts.adjacency, head ^ 1, second)
                pairs += seen[second] != clock
                seen[second] = clock
        counts[PAIRS] = pairs
    seen[-1] = clock
