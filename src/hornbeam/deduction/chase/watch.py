"""Where a chase may have conflicts, so that a search after an update costs what the update changed.

A denial that had no match can gain one only through a new fact, or through a change to what it negates or
aggregates. A cell can begin to clash only if it gains a value, or a head begins to enforce `=` on it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hornbeam.deduction.chase.cells import Cells
from hornbeam.deduction.chase.classes import ENFORCED, SIZE
from hornbeam.deduction.program.logic import LogicProgram
from hornbeam.graph.rows import ARC, NO_ROWS, RANK, SOURCE, TARGET, where
from hornbeam.graph.vocabulary import ATTRIBUTE
from hornbeam.matching.matches import has_match, matches_from
from hornbeam.matching.pattern import POSITIVE, Link, Pattern
from hornbeam.runtime.arrays import Ints
from hornbeam.runtime.sorted_keys import groups_of

_MOST_UPDATES, _MOST_FACTS = 1000, 1 << 22
"""Past so many that nobody checked, they are no longer kept, and the next search covers everything."""


def arcs_in(parts: list[Ints]) -> set[int]:
    return set(np.flatnonzero(np.bincount(np.concatenate([rows[:, ARC] for rows in parts]))).tolist())


def _other_arcs(pattern: Pattern, is_nested: bool = False) -> Iterator[int]:
    """The arcs that a pattern reads other than by its own positive links."""
    yield from (link.arc for link in pattern.links if is_nested or link.sense != POSITIVE)
    for operation in pattern.operations:
        yield from _other_arcs(getattr(operation, "body", Pattern(())), is_nested=True)


def _fitting(link: Link, rows: Ints) -> Ints:
    for column, end in zip((SOURCE, TARGET), link.ends, strict=True):
        rows = where(rows, rows[:, column] == end) if end >= 0 else rows
    return rows[:, SOURCE:RANK]


class ConflictWatch:
    """It starts out knowing nothing. Denials go by their position in `LogicProgram.denials`."""

    def __init__(self, logic: LogicProgram, cells: Callable[[], Cells]) -> None:
        self._logic, self._base, self._cells = logic, logic.base, cells
        self.forget()

    def forget(self) -> None:
        self._matched: dict[int, bool] = {}
        """Whether each denial has a match, where that is known."""
        self._enforced: Ints | None = None
        """The `ENFORCED` column when clashes were last looked for. It is 0 for a cell that may clash."""
        self._gained: list[Ints] = []
        self._touched: set[int] = set()

    def note_update(self, gained: list[Ints], lost: list[Ints]) -> None:
        """The searches that an update calls for wait until someone asks."""
        self._matched = {number: False for number, has_one in self._matched.items() if not has_one}
        if not self._matched and self._enforced is None:
            return
        self._gained.append(np.concatenate(gained))
        self._touched |= arcs_in([*gained, *lost])
        if len(self._gained) > _MOST_UPDATES or sum(map(len, self._gained)) > _MOST_FACTS:
            self.forget()

    def _catch_up(self) -> None:
        if not self._gained:
            return
        gained = np.concatenate(self._gained)
        by_arc = {int(gained[group[0], ARC]): gained[group] for group in groups_of(gained[:, ARC])}
        for number in list(self._matched):
            body = self._logic.denials[number].clause.body
            if not self._touched.isdisjoint(_other_arcs(body)):
                del self._matched[number]
            elif any(self._is_met(body, k, by_arc[k.arc]) for k in body.links if k.arc in by_arc):
                self._matched[number] = True
        if self._enforced is not None:
            values = where(gained, self._base.vocabulary.are_of(gained, ATTRIBUTE))
            found = self._cells().find(values[:, ARC], values[:, SOURCE])
            self._enforced[found[(found >= 0) & (found < len(self._enforced))]] = 0
        self._gained, self._touched = [], set()

    def _is_met(self, body: Pattern, link: Link, rows: Ints) -> bool:
        seeds = _fitting(link, rows)
        return len(seeds) > 0 and any(map(len, matches_from(self._base, body, link.ends, seeds, [])))

    def build_indexes(self) -> None:
        """Those that the searches after an update would otherwise build."""
        for clause, *_ in self._logic.denials:
            for link in clause.body.links:
                if link.sense == POSITIVE:
                    matches_from(self._base, clause.body, link.ends, NO_ROWS[:, SOURCE:RANK], [])

    def may_match(self, number: int) -> bool:
        self._catch_up()
        return self._matched.get(number, True)

    def matches(self, number: int) -> bool:
        if self.may_match(number) and number not in self._matched:
            self.note_denial(number, has_match(self._base, self._logic.denials[number].clause.body))
        return self._matched[number]

    def note_denial(self, number: int, has_one: bool) -> None:
        self._matched[number] = has_one

    def doubtful_cells(self) -> Ints:
        """Those that a head enforced `=` on, less some that are known not to clash."""
        self._catch_up()
        bits = self._cells().table[:, ENFORCED].copy()
        if self._enforced is not None:
            bits[: len(self._enforced)] *= self._enforced == 0
        found = np.flatnonzero(bits).astype(np.int32)
        return found[self._cells().table[found, SIZE] > 0]  # type: ignore[no-any-return]

    def note_clashes(self, clashing: Ints) -> None:
        """These are all the cells that clash."""
        self._enforced = self._cells().table[:, ENFORCED].copy()
        self._enforced[clashing] = 0
