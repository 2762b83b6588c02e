"""Kernels through Numba's public interface alone, which is all that their results need."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba

from hornbeam.runtime.helpers import Helper, bound, digest, fingerprint
from hornbeam.runtime.machine import cache_folder


def dispatcher(function: Callable[..., Any]) -> Any:
    # Numba's cache misses edits in other files, and its debug flag, so it gets a folder named by them.
    folder = cache_folder() / digest(fingerprint(function), numba.config.BOUNDSCHECK)
    users, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return _jitted(function, nogil=True, cache=True)
    finally:
        numba.config.CACHE_DIR = users


@cache
def _helper(helper: Helper) -> Any:
    return _jitted(helper.function, forceinline=helper.is_inline)


def _jitted(function: Callable[..., Any], **options: bool) -> Any:
    return numba.njit(bound(function, _helper), error_model="numpy", **options)
