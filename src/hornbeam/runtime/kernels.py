"""The kernel decorators.

A kernel does not allocate: its caller passes scratch arrays. Only a constant index may count from the end.
`HORNBEAM_PLAIN_NUMBA=1` leaves `speedups` out, and so does `NUMBA_BOUNDSCHECK=1`, which checks every index.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from hornbeam.runtime.helpers import Helper
from hornbeam.runtime.signatures import Kind, given_signature

F = TypeVar("F", bound=Callable[..., Any])
Entry = Callable[[tuple[Any, ...]], Any]
"""Runs a kernel on a tuple of arguments. It returns `NotImplemented` if they are not of its signature."""

USES_SPEEDUPS = all(
    os.environ.get(name, "") in ("", "0") for name in ("HORNBEAM_PLAIN_NUMBA", "NUMBA_BOUNDSCHECK")
)


class Kernel:
    """A function that is loaded or compiled when it is first called."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.entries: dict[Kind, Entry] = {}
        self._loading = threading.Lock()
        self._latest: Entry = lambda _: NotImplemented

    def __call__(self, *arguments: Any) -> Any:
        result = self._latest(arguments)
        if result is NotImplemented:
            signature = given_signature(self.function, arguments)
            with self._loading:  # A job's threads come at once, and each would link the code again.
                if signature not in self.entries:
                    self.entries[signature] = _entry(self.function, signature)
            self._latest = entry = self.entries[signature]
            if (result := entry(arguments)) is NotImplemented:
                raise TypeError(f"{self.function.__name__} was given a number that is not as it declares.")
        return result


def _entry(function: Callable[..., Any], signature: Kind) -> Entry:
    if USES_SPEEDUPS:
        from hornbeam.runtime.speedups.cache import read_code
        from hornbeam.runtime.speedups.loading import linked

        if code := read_code(function, signature):
            return linked(code)
        from hornbeam.runtime.speedups.ahead import code_on_miss, fits_numba

        if fits_numba():
            return linked(code_on_miss(function, signature))
    from hornbeam.runtime.plain import dispatcher

    compiled = dispatcher(function)
    return lambda arguments: compiled(*arguments)


def kernel(function: F) -> F:
    """Compile a function that only Python calls. It releases the GIL, and is cached on disk."""
    return cast(F, Kernel(function))


def inline(function: F) -> F:
    """Compile a helper that only kernels call. LLVM folds it into each caller."""
    return cast(F, Helper(function, is_inline=True))


def subroutine(function: F) -> F:
    """Compile a helper that only kernels call, and that is too large or too rare to fold into them."""
    return cast(F, Helper(function, is_inline=False))
