"""The shapes that a closed, connected rule can have, before relations and nodes are filled in.

Variable 0 is the head's subject. Variable 1 is its object, unless the head has a constant: then variable 0
is the head's other end, and no atom uses 1. A rule of a shape is a row of ids: the head's arc and any
constant, then each atom's arc and any constant.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np

from hornbeam.matching.pattern import Link, Pattern
from hornbeam.measures.family import Family
from hornbeam.runtime.arrays import Flags, Ints

CONSTANT = 9
"""Stands for a node at an atom's second end, and sorts after every variable."""

FREE, CONSTANT_OBJECT, CONSTANT_SUBJECT = range(3)

Atom = tuple[int, int]
SubBodyColumns = tuple[tuple[int, ...], tuple[int, ...]]
"""A way to turn one row into another: the columns to take, and which of them to invert."""


@dataclass(frozen=True)
class RuleShape:
    head: int
    """`FREE`, `CONSTANT_OBJECT` or `CONSTANT_SUBJECT`."""
    atoms: tuple[Atom, ...]
    """Sorted, and each runs from its lower end to its higher."""

    @cached_property
    def variables(self) -> int:
        return max(2, 1 + max(end for atom in self.atoms for end in atom if end != CONSTANT))

    @cached_property
    def columns(self) -> list[int]:
        """Where each atom's arc stands in a row, and then the row's width."""
        columns = [1 if self.head == FREE else 2]
        for _, end in self.atoms:
            columns.append(columns[-1] + 1 + (end == CONSTANT))
        return columns

    @cached_property
    def family(self) -> Family:
        width = self.columns[-1]
        links = tuple(
            Link(~column, ~(width + start), ~(column + 1 if end == CONSTANT else width + end))
            for (start, end), column in zip(self.atoms, self.columns, strict=False)
        )
        ends = ~width, ~(width + 1) if self.head == FREE else ~1
        subject, target = ends[::-1] if self.head == CONSTANT_SUBJECT else ends
        return Family(Link(~0, subject, target), Pattern(links), width)

    def readings(self, chosen: Sequence[int]) -> Iterator[tuple["RuleShape", SubBodyColumns]]:
        """Every way to read some of the atoms as a whole body, by numbering their variables anew."""
        extras = sorted({end for atom in chosen for end in self.atoms[atom]} - {0, 1, CONSTANT})
        for numbers in permutations(range(2, 2 + len(extras))):
            renumber = {0: 0, 1: 1, CONSTANT: CONSTANT, **dict(zip(extras, numbers, strict=True))}
            ends = {atom: (renumber[self.atoms[atom][0]], renumber[self.atoms[atom][1]]) for atom in chosen}
            for order in permutations(chosen):
                atoms = [(min(ends[atom]), max(ends[atom])) for atom in order]
                if atoms != sorted(atoms):
                    continue
                columns = [(column, 0) for column in range(self.columns[0])]
                for atom in order:
                    columns.append((self.columns[atom], ends[atom][0] > ends[atom][1]))
                    if CONSTANT in ends[atom]:
                        columns.append((self.columns[atom] + 1, 0))
                taken, inverted = zip(*columns, strict=True)
                yield RuleShape(self.head, tuple(atoms)), (taken, inverted)

    @cached_property
    def symmetries(self) -> list[SubBodyColumns]:
        """The readings of the whole body as this same shape."""
        return [reading for shape, reading in self.readings(range(len(self.atoms))) if shape == self]

    @cached_property
    def sub_bodies(self) -> list[tuple["RuleShape", SubBodyColumns]]:
        """The readings of each proper subset of the body that is itself a shape."""
        positions = range(len(self.atoms))
        subsets = (chosen for size in positions[1:] for chosen in combinations(positions, size))
        return [
            (shape, how) for chosen in subsets for shape, how in self.readings(chosen) if shape._is_proper()
        ]

    def _is_proper(self) -> bool:
        """Whether the shape is closed, connected, and canonical: the least under renumbering."""
        reached = {0, 1} if self.head == FREE else {0}
        uses = Counter([*reached, *(end for atom in self.atoms for end in atom if end != CONSTANT)])
        for _ in self.atoms:
            reached |= {end for atom in self.atoms if reached.intersection(atom) for end in atom} - {CONSTANT}
        if min(uses.values()) < 2 or reached != set(uses):
            return False
        return self.atoms == min(shape.atoms for shape, _ in self.readings(range(len(self.atoms))))

    def are_rules(self, rows: Ints, most_uses: int) -> Flags:
        """Which rows are rules of the language, and canonical under the shape's symmetries."""
        keep = np.ones(len(rows), np.bool_)
        # Support counting orders an atom with a constant by its inverse arc, so this order does too.
        ordered = rows.copy()
        for (_, end), column in zip(self.atoms, self.columns, strict=False):
            if end == CONSTANT:
                ordered[:, column] ^= 1
        for reading in self.symmetries:
            difference = sub_body_rows(ordered, reading) - ordered
            keep &= difference[np.arange(len(rows)), (difference != 0).argmax(axis=1)] >= 0
        head_arc = rows[:, 0] ^ (self.head == CONSTANT_SUBJECT)
        for atom, column in zip(self.atoms, self.columns, strict=False):
            if atom == (0, 1):
                keep &= rows[:, column] != head_arc
            elif atom == (0, CONSTANT) and self.head != FREE:
                keep &= (rows[:, column] != head_arc) | (rows[:, column + 1] != rows[:, 1])
        relations = rows[:, [0, *self.columns[:-1]]] >> 1
        for column in range(relations.shape[1] - most_uses):
            keep &= (relations == relations[:, [column]]).sum(axis=1) <= most_uses
        return keep


def sub_body_rows(rows: Ints, reading: SubBodyColumns) -> Ints:
    return rows[:, reading[0]] ^ np.array(reading[1], np.int32)


@cache
def shapes(body_atoms: int, constants: bool) -> list[RuleShape]:
    """Every shape with this many atoms in its body. Those without constants come first."""
    found = []
    kinds = product((FREE, CONSTANT_OBJECT, CONSTANT_SUBJECT), (False, True))
    for head, with_constants in kinds if constants else [(FREE, False)]:
        ends = [variable for variable in range(body_atoms + 1) if variable != 1 or head == FREE]
        possible = combinations([*ends, CONSTANT] if with_constants else ends, 2)
        for atoms in combinations_with_replacement(possible, body_atoms):
            if (
                any(CONSTANT in atom for atom in atoms) == with_constants
                and RuleShape(head, atoms)._is_proper()
            ):
                found.append(RuleShape(head, atoms))
    return found
