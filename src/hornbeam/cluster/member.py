"""One member of a team: it runs a program from one exchange to the next."""

import pickle
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from hornbeam.cluster.team import Exchanges, Seat


class Finished(NamedTuple):
    result: Any


class Order(NamedTuple):
    """A program to begin. The first builds the member's state, which later ones receive."""

    program: Callable[..., Any]
    arguments: tuple[Any, ...]


class Member:
    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self._kept: Any = None
        self._running: Exchanges[Any] | None = None
        self._own_parcel: Any = None

    def begin(self, order: Order) -> Finished | dict[int, bytes]:
        """Run up to the first exchange, and return the parcels for the other members."""
        outcome = order.program(self.seat if self._kept is None else self._kept, *order.arguments)
        if not isinstance(outcome, Generator):
            return Finished(outcome)
        self._running = outcome
        return self._advance(None)

    def resume(self, mail: dict[int, bytes]) -> Finished | dict[int, bytes]:
        received = [pickle.loads(mail.pop(sender)) for sender in sorted(mail)]
        received.insert(self.seat.number, self._own_parcel)
        self._own_parcel = None
        return self._advance(received)

    def _advance(self, received: Any) -> Finished | dict[int, bytes]:
        assert self._running is not None
        try:
            parcels = self._running.send(received)
        except StopIteration as stop:
            if self._kept is not None:
                return Finished(stop.value)
            self._kept = stop.value
            return Finished(None)
        self._own_parcel = parcels[self.seat.number]
        return {to: pickle.dumps(parcel, 5) for to, parcel in enumerate(parcels) if to != self.seat.number}
