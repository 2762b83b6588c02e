"""The kernel decorators.

A kernel does not allocate: its caller passes scratch arrays. Only a constant index may count from the end.
`NUMBA_BOUNDSCHECK=1` checks every index, and `HORNBEAM_PLAIN_NUMBA=1` leaves `speedups` out.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from hornbeam.runtime.cache_folder import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_USES_SPEEDUPS = numba.__version__.startswith("0.68.") and not os.environ.get("HORNBEAM_PLAIN_NUMBA")


def kernel(function: F) -> F:
    """Compile a function that only Python calls. It releases the GIL, and is cached on disk."""
    return _compiled(function, is_kernel=True, nogil=True)


def inline(function: F) -> F:
    """Compile a helper that only kernels call. LLVM folds it into each caller."""
    return _compiled(function, is_kernel=False, forceinline=True)


def subroutine(function: F) -> F:
    """Compile a helper that only kernels call, and that is too large or too rare to fold into them."""
    return _compiled(function, is_kernel=False)


def _compiled(function: F, is_kernel: bool, **options: Any) -> F:
    options |= {"error_model": "numpy", "boundscheck": bool(numba.config.BOUNDSCHECK)}
    if _USES_SPEEDUPS:
        from hornbeam.runtime.speedups.dispatchers import dispatcher

        return cast(F, dispatcher(function, is_kernel, options))
    # Numba's cache misses edits in other files, so it gets a folder that is named by them all.
    users, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder(function.__module__))
    try:
        return cast(F, numba.njit(function, cache=is_kernel, **options))
    finally:
        numba.config.CACHE_DIR = users
