"""Patterns: a rule's body as integers, where edges, labels and attributes are all links.

A term is an int. One that is 0 or more is an id; the variable numbered `k` is `~k`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

from hornbeam.storage.facts import ABSENT_RANK

# What a link asks for.
POSITIVE, NEGATED, IS_SOURCE = range(3)

# What a test asks for. The first three compare ids, and the others compare known values of one kind.
SAME, DIFFERENT, BELOW, UNEQUAL, LESS, AT_MOST = range(6)
HELD, NOT_HELD = 6, 7
"""On a cluster, whether a node's entry in `Program.holdings` reaches a number."""
OR_UNDECIDED = 8
"""Added to a test of values, which then also passes two that cannot be compared."""

NO_LIMIT = ABSENT_RANK
# The two rank limits of semi-naive evaluation, as variables that the caller of the matcher binds.
EARLIER, SO_FAR = -(2**30), -(2**30) - 1


_FRESH = count(-(2**29), -1)


def fresh_variable() -> int:
    """A variable that no rule has, and that no other call gives. Seeds use these for their own columns."""
    return next(_FRESH)


class Link(NamedTuple):
    """The fact (arc, source, target), with a rank below `limit`. Any of the four may be a variable.

    `IS_SOURCE` asks only that the source has some target, and `inverse` reads the arc backwards.
    """

    arc: int
    source: int
    target: int
    limit: int = NO_LIMIT
    sense: int = POSITIVE
    inverse: bool = False

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target

    def below(self, limit: int) -> "Link":
        """A negated link takes no limit: a fact that is absent must be absent at every rank."""
        return self if self.sense == NEGATED else self._replace(limit=limit)

    def turned(self) -> "Link":
        """The same fact, from its other end."""
        return Link(self.arc, self.target, self.source, self.limit, self.sense, not self.inverse)


class Test(NamedTuple):
    operator: int
    left: int
    right: int

    @property
    def ends(self) -> tuple[int, int]:
        return self.left, self.right


def is_source(arc: int, node: int, inverse: bool = False) -> Link:
    return Link(arc, node, node, sense=IS_SOURCE, inverse=inverse)


@dataclass(frozen=True, eq=False)
class Operation:
    """What the kernel cannot do for a match, and `evaluation` does for batches of them."""

    reads: tuple[int, ...]
    binds: tuple[int, ...]

    @property
    def links(self) -> tuple[Link, ...]:
        """The facts that it adds to a match."""
        return ()


class Pattern(NamedTuple):
    """The kernel matches the links and tests. The operations then run in order."""

    links: tuple[Link, ...]
    tests: tuple[Test, ...] = ()
    operations: tuple[Operation, ...] = ()

    @property
    def bare(self) -> "Pattern":
        return Pattern(self.links, self.tests)

    @property
    def computed(self) -> list[int]:
        """The variables that the operations bind."""
        return [term for operation in self.operations for term in operation.binds]

    @property
    def all_links(self) -> tuple[Link, ...]:
        return self.links + tuple(link for operation in self.operations for link in operation.links)

    def inputs(self, wanted: Iterable[int]) -> list[int]:
        """What the kernel must give the operations, for them to give these terms."""
        read, computed = (term for operation in self.operations for term in operation.reads), self.computed
        return [term for term in variables_in([*wanted, *read]) if term not in computed]

    def with_links(self, *links: Link) -> Self:
        return self._replace(links=self.links + links)

    def below(self, limit: int) -> Self:
        """The pattern over the facts whose rank is below `limit`."""
        return self._replace(links=tuple(link.below(limit) for link in self.links))

    def renamed(self, rename: Callable[[int], int]) -> "Pattern":
        assert not self.operations
        links = (Link(rename(k.arc), rename(k.source), rename(k.target), *k[3:]) for k in self.links)
        return Pattern(tuple(links), tuple(Test(op, rename(a), rename(b)) for op, a, b in self.tests))

    @property
    def variables(self) -> list[int]:
        """The variables at the ends of links, in order of first use."""
        return variables_in(term for link in self.links for term in (link.source, link.target))


def variables_in(terms: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(term for term in terms if term < 0))
