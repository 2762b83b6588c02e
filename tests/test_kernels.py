"""How functions become kernels: their arguments, their results, and what names them in the cache."""

import math
import os
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.runtime.arrays import Flags, Floats, Ints2D, Longs, frozen
from hornbeam.runtime.hashing import mix
from hornbeam.runtime.helpers import fingerprint
from hornbeam.runtime.kernels import USES_SPEEDUPS, inline, kernel, subroutine


@kernel
def hashed(word: int):
    return mix(word), mix(word) < 0


@given(st.integers(-(2**63), 2**63 - 1))
def test_the_hash_wraps_as_unsigned_arithmetic_does(word):
    product = word * 0x2545F4914F6CDD1D % 2**64
    expected = (product ^ product >> 32) * 0x1E3779B97F4A7C15 % 2**64

    assert hashed(word) == (expected - (expected >> 63 << 64), expected >= 2**63)


class Inner(NamedTuple):
    is_doubled: bool
    rows: Ints2D


class Outer(NamedTuple):
    scale: float
    inner: Inner
    chosen: Flags


def row_sum(inner, row, start=1):
    is_doubled, rows = inner
    low, high = 0, 1
    for cell in rows[row][start:]:
        low, high = high, low + cell  # Each turn reads what the last one left in the other variable.
    return (low - high + rows[-1, -1]) * (2 if is_doubled else 1)


def mixture(outer: Outer, span: tuple[int, int], out: Floats) -> float:
    for row in range(span[1] - 1, span[0] - 1, -1):
        if outer.chosen[row]:
            out[row] = max(row_sum(outer.inner, row), -3, outer.scale) ** 2
        else:
            out[row] = int(outer.scale * row) + math.sqrt(abs(row_sum(outer.inner, row, start=0)))
        outer.chosen[row] = min(row, 1) == 1
    return out[-1]


compiled_mixture = kernel(type(mixture)(mixture.__code__, globals() | {"row_sum": subroutine(row_sum)}))
compiled_mixture.function.__annotations__ = mixture.__annotations__


@given(st.integers(0, 2**32), st.booleans(), st.integers(1, 5), st.integers(1, 4))
def test_a_kernel_does_what_its_python_does(seed, is_doubled, length, width):
    def outcome(function):
        random = np.random.default_rng(seed)
        inner = Inner(is_doubled, frozen(random.integers(-9, 9, (length, width), np.int32)))
        outer, out = Outer(random.normal(), inner, random.random(length) < 0.5), np.zeros(length)
        return function(outer, (0, np.int32(length)), out), out.tolist(), outer.chosen.tolist()

    assert outcome(compiled_mixture) == outcome(mixture)


@kernel
def third(cells: Longs) -> int:
    return cells[2]


def test_an_array_of_another_kind_is_never_read_as_the_declared_one():
    cells = np.arange(10, 20)

    found = [third(cells), third(cells.astype(np.int32)), third(cells[::2]), third(cells / 4), third(cells)]

    assert found == [12, 12, 14, 3.0, 12]


@pytest.mark.skipif(not USES_SPEEDUPS, reason="Numba compiles for whatever it is given")
def test_a_fraction_is_refused_for_an_integer():
    with pytest.raises(TypeError):
        hashed(0.5)


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="bounds are not checked in this run")
def test_an_index_out_of_bounds_is_caught():
    with pytest.raises(IndexError):
        third(np.zeros(2, np.int64))


def test_a_fingerprint_follows_the_helpers_and_constants_that_are_used():
    def of(helper="x + STEP", step=1, unused=0):
        names = {"inline": inline, "STEP": step, "UNUSED": unused}
        exec("\n" * unused + f"@inline\ndef helper(x): return {helper}\ndef top(x): return helper(x)", names)
        return fingerprint(names["top"])

    assert of() == of(unused=3)
    assert len({of(), of(helper="x - STEP"), of(step=2), of(step=1.0)}) == 4
