"""Comparing query vectors with every node's vector. BLAS would sum in an order that depends on threads."""

from math import sqrt
from typing import Annotated

from hornbeam.runtime.arrays import Singles, Singles2D
from hornbeam.runtime.kernels import inline, kernel

PRODUCT, SQUARES, ABSOLUTES, MODULI = range(4)
BLOCK = 128


@inline
def _compare(query: Singles, block: Singles, form: int, sums: Singles) -> None:
    half = len(query) // 2
    for axis in range(half if form == MODULI else len(query)):
        value, row = query[axis], block[axis]
        if form == PRODUCT:
            for node in range(BLOCK):
                sums[node] += value * row[node]
        elif form == SQUARES:
            for node in range(BLOCK):
                sums[node] += (value - row[node]) * (value - row[node])
        elif form == ABSOLUTES:
            for node in range(BLOCK):
                sums[node] += abs(value - row[node])
        else:
            imaginary, other = query[half + axis], block[half + axis]
            for node in range(BLOCK):
                across, up = value - row[node], imaginary - other[node]
                sums[node] += sqrt(across * across + up * up)


@kernel
def compare_all(
    queries: Singles2D, blocks: Annotated[Singles, 3], form: int, sums: Annotated[Singles, 3]
) -> None:
    """Add to `sums` (queries, blocks, BLOCK). `blocks` is (blocks, axes, BLOCK), to stay in the cache."""
    for block in range(len(blocks)):
        for query in range(len(queries)):
            _compare(queries[query], blocks[block], form, sums[query, block])
