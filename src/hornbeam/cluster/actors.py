"""A team on Dask: an actor on each worker. Parcels go from worker to worker, and never through the client."""

import asyncio
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from uuid import uuid4

from distributed import Actor, Client, get_worker, wait
from distributed.protocol.serialize import to_serialize

from hornbeam.cluster.member import Finished, Member, Order
from hornbeam.cluster.team import MAX_MEMBERS, Exchanges, Seat
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, progress

_SECONDS_BETWEEN_CHECKS = 0.2


class _Actor:
    """Its methods run on the worker's event loop, so parcels can arrive while the member computes."""

    def __init__(self, number: int, peers: list[tuple[str, str]]) -> None:
        self._member, self._peers = Member(Seat(number, len(peers))), peers
        self._mail: dict[int, dict[int, bytes]] = defaultdict(dict)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="hornbeam-member")

    async def receive(self, exchange: int, sender: int, parcel: bytes) -> None:
        self._mail[exchange][sender] = parcel

    async def advance(self, exchange: int, order: bytes | None) -> bytes | None:
        """Run to the next exchange and deliver its parcels, or return the program's result."""
        outcome = await asyncio.wrap_future(self._thread.submit(self._compute, exchange, order))
        if isinstance(outcome, bytes):
            return outcome
        await asyncio.gather(*(self._send(exchange + 1, to, parcel) for to, parcel in outcome.items()))
        return None

    def _compute(self, exchange: int, order: bytes | None) -> bytes | dict[int, bytes]:
        mail = self._mail.pop(exchange, {})
        outcome = self._member.resume(mail) if order is None else self._member.begin(pickle.loads(order))
        return pickle.dumps(outcome.result, 5) if isinstance(outcome, Finished) else outcome

    async def _send(self, exchange: int, to: int, parcel: bytes) -> None:
        # A peer's `Actor` handle would keep it alive on the user's cluster after our client had died.
        address, key = self._peers[to]
        arguments = [exchange, self._member.seat.number, to_serialize(parcel)]
        reply = await get_worker().rpc(address).actor_execute(actor=key, function="receive", args=arguments)
        if reply["status"] != "OK":
            raise reply["exception"]


class DaskTeam:
    """The workers that a cluster has now. Dask does not restore a lost actor, so a loss ends the team."""

    def __init__(self, client: Client) -> None:
        self._threads = dict(sorted(client.nthreads().items()))
        self._addresses = list(self._threads)
        require(bool(self._addresses), "The cluster has no workers. Start some with `dask worker ADDRESS`.")
        require(self.size <= MAX_MEMBERS, f"The cluster has {self.size} workers; the limit is {MAX_MEMBERS}.")
        peers = [(address, f"hornbeam-member-{uuid4().hex}") for address in self._addresses]
        self._futures = [
            client.submit(_Actor, number, peers, key=key, workers=[address], actor=True)
            for number, (address, key) in enumerate(peers)
        ]
        self._client, self._exchange = client, 0
        while any(future.status == "pending" for future in self._futures):
            with suppress(TimeoutError), client.as_current():
                wait(self._futures, _SECONDS_BETWEEN_CHECKS)
            if not set(self._addresses) <= set(client.nthreads()):
                raise self._loss()
        require(
            all(future.status != "error" for future in self._futures),
            "A worker could not start its part. Install this version of Hornbeam on every worker.",
        )
        with client.as_current():  # Otherwise a handle binds to the default client, which may be another.
            self._actors = [Actor(_Actor, address, key) for address, key in peers]

    @property
    def size(self) -> int:
        return len(self._addresses)

    def threads(self, chosen: int | None) -> list[int]:
        """How many threads each member may use: as many as were chosen, or as its worker has."""
        return [own if chosen is None else chosen for own in self._threads.values()]

    def start(self, make: Callable[..., Exchanges[Any]], arguments: Sequence[tuple[Any, ...]]) -> None:
        self._drive([pickle.dumps(Order(make, own), 5) for own in arguments])

    def run(self, program: Callable[..., Any], *arguments: Any) -> list[Any]:
        return self._drive([pickle.dumps(Order(program, arguments), 5)] * self.size)

    def close(self) -> None:
        if self._futures and self._client.status == "running":
            # Handles may linger in tracebacks, so releasing these would not free the actors.
            self._client.cancel(self._futures)
        self._futures, self._actors = [], []

    def _drive(self, orders: Sequence[bytes | None]) -> list[Any]:
        require(bool(self._actors), "The workers no longer hold this result. Deduce it again.")
        try:
            with progress("Working on the cluster", None) as self._advance_bar:
                while (results := self._step(orders))[0] is None:
                    orders = [None] * self.size
        except BaseException:
            self.close()  # The members stopped at different places.
            raise
        return [pickle.loads(result) for result in results]

    def _step(self, orders: Sequence[bytes | None]) -> list[Any]:
        """Run every member to its next exchange: one BSP superstep."""
        self._exchange += 1
        self._check()
        calls = [
            actor.advance(self._exchange, order) for actor, order in zip(self._actors, orders, strict=True)
        ]
        return [self._awaited(call) for call in calls]

    def _awaited(self, call: Any) -> Any:
        while not call.done():
            with suppress(OSError):  # Includes time-outs. Any other error is raised again below.
                call.result(_SECONDS_BETWEEN_CHECKS)
            self._check()
        try:
            return call.result()
        except OSError as error:
            raise self._loss() if error.filename is None else error from None

    def _check(self) -> None:
        self._advance_bar(0)
        if self._client.status != "running" or any(future.status != "finished" for future in self._futures):
            raise self._loss()

    def _loss(self) -> HornbeamError:
        return HornbeamError(
            f"Lost touch with the cluster of {counted(self.size, 'worker')}, so there is no result. "
            "A worker may have run out of memory: see its log, and run the job again."
        )
