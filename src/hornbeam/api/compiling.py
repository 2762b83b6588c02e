"""`compile`."""

import os

from hornbeam.rules.parser import cache_parsers
from hornbeam.runtime.errors import require
from hornbeam.runtime.kernels import USES_SPEEDUPS
from hornbeam.runtime.machine import cache_folder
from hornbeam.runtime.speedups.ahead import all_kernels, compile_together, fits_numba, lacking, taking_turn
from hornbeam.runtime.workers import Workers


def compile(*, threads: int | None = None) -> int:
    """Fill the cache with every kernel, so that no later job compiles. Returns how many it lacked.

    The cache is `$HORNBEAM_CACHE`, or else in the user's cache folder. It may be read-only afterwards.
    """
    require(
        USES_SPEEDUPS and fits_numba(),
        "Compiling ahead needs Numba 0.68, with neither HORNBEAM_PLAIN_NUMBA nor NUMBA_BOUNDSCHECK set.",
    )
    unwritable = f"Cannot write to {cache_folder()}. Set HORNBEAM_CACHE to another folder."
    with Workers(threads) as workers, taking_turn():
        kernels = lacking(all_kernels())
        require(not kernels or os.access(cache_folder(), os.W_OK), unwritable)
        compile_together(kernels, workers.threads)
    require(not lacking(kernels), unwritable)
    cache_parsers()
    return len(kernels)
