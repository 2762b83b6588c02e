"""The thread pool that runs kernels, with the time limit and Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import TracebackType
from typing import Self, TypeVar
from weakref import WeakSet

import numpy as np

from hornbeam.runtime.errors import require
from hornbeam.runtime.machine import available_threads

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 1024
_SECONDS_PER_WAIT = 0.1
_MOST_AHEAD = 8
_pools: "WeakSet[Workers]" = WeakSet()


class Workers:
    """A pool for one job on one graph, used as a context manager.

    The calling thread does no long work, so Ctrl-C reaches it at once. Long kernels poll `stop` with
    `intrinsics.stopped` and return early; it is raised by the time limit, and when the job ends for any
    reason. What a kernel wrote is incomplete if `cut_short` is true after it returns.
    """

    def __init__(self, threads: int | None = None, time_limit: float | None = None) -> None:
        require(
            threads is None or 1 <= threads <= MAX_THREADS, f"`threads=` must be from 1 to {MAX_THREADS}."
        )
        require(time_limit is None or time_limit > 0, "`time_limit=` must be above 0 seconds.")
        self.threads = threads or available_threads()
        self.stop = np.zeros(1, np.int64)
        self._pool = ThreadPoolExecutor(self.threads, thread_name_prefix="hornbeam")
        self._local = threading.local()
        self._timer = None
        _pools.add(self)
        if time_limit is not None:
            self._timer = threading.Timer(min(time_limit, threading.TIMEOUT_MAX), self.stop.fill, [1])
            self._timer.daemon = True
            self._timer.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.stop[0] = 1
        if self._timer is not None:
            self._timer.cancel()
        # After an error, a thread may be deep in the compiler; it ends by itself.
        self._pool.shutdown(wait=error is None, cancel_futures=True)

    @property
    def cut_short(self) -> bool:
        return bool(self.stop[0])

    def map(self, work: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
        """Run `work` on each task, and return the results in the tasks' order."""
        futures = [self._pool.submit(work, task) for task in tasks]
        for future in futures:
            # Polars' signal handler restarts waits, so a wait without a timeout would miss Ctrl-C.
            while not future.done():
                wait([future], _SECONDS_PER_WAIT)
            future.result()
        return [future.result() for future in futures]

    def share(self, work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        """Like `map` for a few short tasks. The caller runs one itself, which saves waking a thread."""
        if self.threads == 1:
            return list(map(work, tasks))
        others = [self._pool.submit(work, task) for task in tasks[1:]]
        return [*map(work, tasks[:1]), *(future.result() for future in others)]

    def start(self, work: Callable[[], R]) -> Callable[[], R]:
        """Begin a short task beside the caller's own work, and return what waits for its result."""
        return self._pool.submit(work).result if self.threads > 1 else work

    def stream(self, work: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Like `map`, but only a few tasks ahead of the caller, so that few results are held at once."""
        ahead: deque[Future[R]] = deque()
        for task in tasks:
            ahead.append(self._pool.submit(work, task))
            if len(ahead) > min(self.threads, _MOST_AHEAD):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def scratch(self, key: str, make: Callable[[], T]) -> T:
        """The current thread's own copy of some working memory, made on first use."""
        if not hasattr(self._local, key):
            setattr(self._local, key, make())
        return getattr(self._local, key)  # type: ignore[no-any-return]


def allowed_threads() -> int:
    """The cores for work on the side: no more than any running job was given, or Polars by `--threads`."""
    asked = os.environ.get("POLARS_MAX_THREADS", "")
    limits = [pool.threads for pool in _pools.copy() if not pool.cut_short]
    return min([available_threads(), *limits, *([int(asked)] if asked.isdigit() else [])])
