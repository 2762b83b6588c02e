"""Rules whose only support comes from matches in which a body atom is the head's own fact.

`bornIn(?a, ?b) :- bornIn(?a, ?c), borders(?c, ?d), borders(?b, ?d)` is right wherever ?c is ?b. If it is
right nowhere else, its confidence says nothing about any new fact.
"""

from functools import cache
from itertools import product

import numpy as np

from hornbeam.matching.pattern import DIFFERENT, Test
from hornbeam.matching.program import Program
from hornbeam.matching.search import query, search_all
from hornbeam.mining.shapes import RuleShape
from hornbeam.runtime.arrays import Flags, Ints, rows_of
from hornbeam.runtime.sorted_keys import groups_of
from hornbeam.storage.fact_base import FactBase

_OTHER_RELATION = 2


class CircularRules:
    def __init__(self, base: FactBase) -> None:
        self._base, self._programs = base, cache(self._plan)

    def among(self, shape: RuleShape, rows: Ints) -> Flags:
        """Which of these rules are circular. Each must have some support."""
        # For each atom, whether it has the head's relation, and which way round.
        ways = (rows[:, shape.columns[:-1]] ^ rows[:, :1]).clip(max=_OTHER_RELATION)
        is_circular: Flags = (ways != _OTHER_RELATION).any(axis=1)
        for group in groups_of(ways @ 3 ** np.arange(ways.shape[1])):
            for program in self._programs(shape, tuple(ways[group[0]].tolist())):
                open_rows = group[is_circular[group]]
                seeds = rows_of(0, open_rows, *rows[open_rows].T)
                is_circular[search_all(self._base, program, seeds)[:, 0]] = False
        return is_circular

    def _plan(self, shape: RuleShape, ways: tuple[int, ...]) -> list[Program]:
        """Queries for a supporting match in which each atom differs from the head at some end."""
        head, body, width = shape.family
        choices = [
            [
                Test(DIFFERENT, *ends)
                for ends in zip((link.turned() if way else link).ends, head.ends, strict=True)
                if ends[0] != ends[1]
            ]
            for link, way in zip(body.links, ways, strict=True)
            if way != _OTHER_RELATION
        ]
        if not choices:
            return []
        number, proven = ~(width + shape.variables), body.with_links(head)
        seed = [number, *shape.family.seed]
        return [query(self._base, proven._replace(tests=t), seed, [number]) for t in product(*choices)]
