"""Hashing inside kernels. It works in `uint64`, since Numba lets LLVM assume that signed sums never wrap."""

import numpy as np

from hornbeam.runtime.kernels import inline


@inline
def mix(word: int) -> int:
    """One round of multiply-xorshift. The high 32 bits are the best mixed."""
    product = np.uint64(word) * np.uint64(0x2545F4914F6CDD1D)
    return np.int64((product ^ product >> np.uint64(32)) * np.uint64(0x1E3779B97F4A7C15))  # type: ignore[return-value]
