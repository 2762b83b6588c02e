"""Starting a local cluster, or joining the user's."""

import atexit
import gc
import logging
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from hornbeam.cluster.team import MAX_MEMBERS
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.machine import available_threads

if TYPE_CHECKING:
    from distributed import Client

    from hornbeam.cluster.actors import DaskTeam

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Cluster:
    """Where a job runs. It is falsy for a job in this process."""

    workers: int | None = None
    scheduler: Any = None
    """An address, or a `Client`."""

    def __post_init__(self) -> None:
        require(None in (self.workers, self.scheduler), "Give `workers=` or `scheduler=`, not both.")
        require(
            self.workers is None or 1 <= self.workers <= MAX_MEMBERS,
            f"`workers=` must be from 1 to {MAX_MEMBERS}.",
        )
        require(
            not self or find_spec("distributed") is not None,
            'A cluster needs Dask. Install it with: pip install "dask[distributed]" cryptography',
        )
        require(
            self.workers is None or find_spec("cryptography") is not None,
            "Local workers are secured with keys. Install what makes them with: pip install cryptography",
        )

    def __bool__(self) -> bool:
        return self.workers is not None or self.scheduler is not None

    @contextmanager
    def team(self) -> Iterator["DaskTeam"]:
        """The workers. Whatever this starts ends with the block, and the user's own client stays open."""
        from distributed import Client

        from hornbeam.cluster.actors import DaskTeam

        with ExitStack() as stack:
            if self.workers is not None:
                with _polars_settings(self.workers):
                    cluster = stack.enter_context(_local_cluster(self.workers))
                client = stack.enter_context(Client(cluster, set_as_default=False, direct_to_workers=True))
                client.run(_prepare_local_worker)
            elif isinstance(self.scheduler, Client):
                client = self.scheduler
            else:
                client = stack.enter_context(_joined(self.scheduler))
            yield stack.enter_context(closing(DaskTeam(client)))


@contextmanager
def _polars_settings(workers: int) -> Iterator[None]:
    """New workers inherit these. Dask's `env` comes too late if the user's script imports Polars."""
    before = dict(os.environ)
    os.environ["POLARS_MAX_THREADS"] = str(max(available_threads() // workers, 1))
    try:
        yield
    finally:
        for added in os.environ.keys() - before.keys():
            del os.environ[added]
        os.environ.update(before)


@contextmanager
def _local_cluster(workers: int) -> Iterator[Any]:
    import dask
    from distributed import LocalCluster

    # Dask's status pages ask for no credentials.
    no_pages = {f"distributed.{server}.http.routes": () for server in ("scheduler", "worker")}
    # Nobody reads these measurements, and an idle worker would wake 150 times a second to take them.
    unwatched = {
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.interval": "500ms",
        "distributed.admin.system-monitor.interval": "5s",
        "distributed.admin.system-monitor.gil.enabled": False,
    }
    # With Dask's threshold, every large array would get fresh pages, and a fault for each.
    reuse_memory = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
    with ExitStack() as stack:
        # Workers import from their scratch folder, so it is private.
        scratch = stack.enter_context(TemporaryDirectory(prefix="hornbeam-", ignore_cleanup_errors=True))
        with dask.config.set(no_pages | unwatched | reuse_memory):
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=0,  # Dask would kill a worker at its even share, though others leave room.
                silence_logs=logging.CRITICAL,
                local_directory=scratch,
                # Whoever can connect can run code, so both ends must show a key that only this job has.
                security=True,
                protocol="tls://",
                # Without each of these, Dask listens on every interface or looks up a public route.
                host="127.0.0.1",
                processes=True,
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
        yield stack.enter_context(cluster)


def _prepare_local_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal signals the workers too, and each would print.
    gc.set_threshold(500_000)  # Imports make many objects, and hardly any cycles to collect.
    atexit.register(gc.freeze)  # Nor at the end.


def _joined(address: Any) -> "Client":
    from distributed import Client

    # Given no address, Dask would start a cluster of its own with the default dashboard.
    require(
        isinstance(address, str) and bool(address.strip()),
        "`scheduler=` takes an address such as tcp://10.0.0.5:8786, or from Python a dask Client.",
    )
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HornbeamError(
            f"No Dask scheduler answers at {address} ({error}). Use the address that `dask scheduler` prints."
        ) from None
