import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.runtime.hashing import mix
from hornbeam.runtime.kernels import kernel


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    for user in ("kernels", "speedups.cache"):
        monkeypatch.setattr(f"hornbeam.runtime.{user}.cache_folder", lambda module: tmp_path)
    return kernel


def test_the_hash_wraps_as_unsigned_arithmetic_does(compiled):
    def is_negative(word):
        return mix(word), mix(word) < 0

    hashed = compiled(is_negative)

    @given(st.integers(-(2**63), 2**63 - 1))
    def check(word):
        product = word * 0x2545F4914F6CDD1D % 2**64
        expected = (product ^ product >> 32) * 0x1E3779B97F4A7C15 % 2**64
        assert hashed(word) == (expected - (expected >> 63 << 64), expected >= 2**63)

    check()


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="bounds are not checked in this run")
def test_an_index_out_of_bounds_is_caught(compiled):
    def third(cells):
        return cells[2]

    with pytest.raises(IndexError):
        compiled(third)(np.zeros(2))
