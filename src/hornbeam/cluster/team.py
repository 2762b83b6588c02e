"""Bulk-synchronous (BSP) programs, which run on every member of a team at once.

A program is a generator. Each `yield` is an all-to-all exchange: it sends a parcel to each member, and
receives one from each. All members must therefore yield equally often.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

MAX_MEMBERS = 256
"""A member's number fits in a byte."""

Exchanges = Generator[list[Any], list[Any], T]


class Seat(NamedTuple):
    number: int
    size: int

    def gather(self, parcel: T) -> Exchanges[list[T]]:
        """All-gather: send one parcel to every member, and return each member's."""
        return (yield [parcel] * self.size)

    def jobs(self, costs: Sequence[float]) -> set[int]:
        """This member's jobs, by longest-processing-time-first scheduling."""
        loads, own = [0.0] * self.size, set()
        for job in sorted(range(len(costs)), key=lambda job: -costs[job]):
            taker = loads.index(min(loads))
            loads[taker] += costs[job]
            if taker == self.number:
                own.add(job)
        return own


class Team(Protocol):
    """Members that each keep one object between programs."""

    @property
    def size(self) -> int: ...

    def start(self, make: Callable[..., Exchanges[Any]], arguments: Sequence[tuple[Any, ...]]) -> None:
        """Have each member keep what the program `make(seat, *its arguments)` returns."""

    def run(self, program: Callable[..., Any], *arguments: Any) -> list[Any]:
        """What `program(kept object, *arguments)` returns on each member.

        It may be a plain function. Before `start`, it is given the seat in place of a kept object.
        """

    def close(self) -> None:
        """Free what the members keep."""
