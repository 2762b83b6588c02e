"""Notices and progress bars. Both go to standard error, never into a result."""

import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("hornbeam")

_SECONDS_BEFORE_BAR = 0.7
_screen = threading.Lock()
_kept = ContextVar[list[str] | None]("kept notices", default=None)


def notice(message: str) -> None:
    """Tell the user something about their input or result, through the `hornbeam` logger."""
    log.warning("%s", message)
    if (kept := _kept.get()) is not None:
        kept.append(message)


@contextmanager
def notices_kept() -> Iterator[list[str]]:
    """Also gather this thread's notices in a list, which is that of an enclosing block if there is one."""
    outer = _kept.get()
    token = _kept.set(kept := [] if outer is None else outer)
    try:
        yield kept
    finally:
        _kept.reset(token)


@contextmanager
def notices_muted() -> Iterator[None]:
    """For looking into a file that is no input, so that its reader has nothing to tell the user."""
    thread = threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(is_from_elsewhere)
    token = _kept.set(None)
    try:
        yield
    finally:
        _kept.reset(token)
        log.removeFilter(is_from_elsewhere)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 rule`, `1,200 rules`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a thread-safe `advance(amount)`. A terminal shows a bar for the outermost long work."""
    if not (sys.stderr.isatty() and _screen.acquire(blocking=False)):
        yield lambda amount: None
        return
    started, done, lock = monotonic(), 0.0, threading.Lock()
    bar: Progress | None = None

    def advance(amount: float) -> None:
        nonlocal bar, done
        with lock:
            done += amount
            if bar is None and monotonic() - started > _SECONDS_BEFORE_BAR:
                bar = _start_bar(description, total)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
        _screen.release()


def _start_bar(description: str, total: float | None) -> "Progress":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(escape(description), total=total)
    bar.start()
    return bar


def listing(heading: str, lines: Iterable[str], total: int, most: int = 10) -> str:
    """The heading, the first lines indented below it, and how many more there are."""
    shown = list(islice(lines, most))
    more = [f"and {total - len(shown):,} more"] if total > len(shown) else []
    return "\n  ".join([heading, *shown, *more])
