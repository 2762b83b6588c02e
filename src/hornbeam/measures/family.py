"""Rules that differ only in their names share one join plan, and are rows of one table."""

from typing import NamedTuple

import numpy as np

from hornbeam.matching.pattern import NO_LIMIT, POSITIVE, Link, Pattern
from hornbeam.runtime.arrays import Ints

HEAD_ARC = ~0
"""Every family's first parameter."""


class Family(NamedTuple):
    """`head :- body`, where the variables `~0` to `~(parameters - 1)` stand for one rule's arcs and ids."""

    head: Link
    body: Pattern
    parameters: int

    @property
    def seed(self) -> list[int]:
        return [~number for number in range(self.parameters)]

    def is_parameter(self, term: int) -> bool:
        return term >= -self.parameters

    def chain_from(self, start: int, end: int) -> Ints | None:
        """If the body is a plain path from `start` to `end`, a row (parameter, inverse) for each hop."""
        pending, hops, visited = list(self.body.links), [], [start]
        while pending:
            onward = [link for link in pending if visited[-1] in link.ends]
            if len(onward) != 1 or onward[0].sense != POSITIVE or onward[0].limit != NO_LIMIT:
                return None
            pending.remove(onward[0])
            link = onward[0] if onward[0].source == visited[-1] else onward[0].turned()
            hops.append((~link.arc, link.inverse))
            visited.append(link.target)
        is_path = visited[-1] == end and len(set(visited)) == len(visited) and not self.body.tests
        return np.array(hops, np.int32) if is_path and not any(map(self.is_parameter, visited)) else None
